/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_BUILDER_H
#define URS_COLLECT_BUILDER_H

#include "collect/batch.h"
#include "collect/namer.h"
#include "maps/cgroups.h"

/* Makes the samples of a profile from unwound samples. */
struct urs_builder;

/* @namer and @cgroups stay the caller's. */
struct urs_builder *urs_builder_new(const struct urs_source_info *info,
				    struct urs_namer *namer,
				    struct urs_cgroups *cgroups);
void urs_builder_free(struct urs_builder *builder);

/* Takes over @sample. Every call has the same @profile, until a restart. */
void urs_builder_add(struct urs_builder *builder, struct urs_profile *profile,
		     struct urs_unwound_sample *sample);
/* Adds the lost weight as a sample whose thread and only frame are "[lost]". */
void urs_builder_add_loss(struct urs_builder *builder,
			  struct urs_profile *profile,
			  const struct urs_loss_report *loss);
/* Starts a new profile with the source's name, host and events. */
void urs_builder_restart(struct urs_builder *builder,
			 struct urs_profile *profile);

#endif
