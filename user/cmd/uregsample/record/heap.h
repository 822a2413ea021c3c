/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_RECORD_HEAP_H
#define URS_CMD_RECORD_HEAP_H

#include "cmd/common/session_options.h"
#include "heap/allocators.h"
#include "profile/summary.h"
#include "source/device/heap.h"

/* What --heap adds to a recording. Without it, these functions do nothing. */
struct urs_heap_recording {
	bool wanted;
	struct urs_allocators allocators;
	struct urs_heap_totals totals;
};

void urs_heap_recording_enable(struct urs_heap_recording *heap,
			       struct urs_session_options *options);
/* Ends the program if other options do not go with --heap. */
void urs_heap_recording_check(const struct urs_heap_recording *heap,
			      const struct urs_session_options *options);
/* Probes the targets' allocators, before the command runs and @source is read. */
void urs_heap_recording_begin(struct urs_heap_recording *heap,
			      const struct urs_session_options *options,
			      struct urs_source *source);
/* Once @source has ended. */
void urs_heap_recording_end(struct urs_heap_recording *heap,
			    const struct urs_source *source);
/* The lines that follow the summary. Takes a moment to measure a probe's cost. */
void urs_heap_recording_summarize(const struct urs_heap_recording *heap,
				  const struct urs_summary *summary);

#endif
