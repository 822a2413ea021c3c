/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_DEVICE_SOURCE_H
#define URS_SOURCE_DEVICE_SOURCE_H

#include "source/source.h"

/* Live samples from the module, with a session for each event. */
int urs_device_source_open(const struct urs_source_config *config,
			   struct urs_source **source);
/* The time that the module has spent on the samples of such a source. */
u64 urs_device_source_busy_ns(struct urs_source *source);

#endif
