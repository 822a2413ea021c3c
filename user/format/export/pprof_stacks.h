/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_EXPORT_PPROF_STACKS_H
#define URS_FORMAT_EXPORT_PPROF_STACKS_H

#include "format/export/pprof_stream.h"
#include "profile/profile.h"

/* Writes the locations, functions and mappings that pprof samples refer to. */
struct urs_pprof_stacks;

struct urs_pprof_stacks *urs_pprof_stacks_new(const struct urs_profile *profile,
					      struct urs_pprof_stream *stream);
/* Sets the locations of @sample, which hold until the next call. */
void urs_pprof_stacks_fill(struct urs_pprof_stacks *stacks, u32 stack,
			   unsigned int end, Pprof__Sample *sample);
/* Writes the mappings, and frees @stacks. */
void urs_pprof_stacks_finish(struct urs_pprof_stacks *stacks);

#endif
