/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_CACHE_SCALE_H
#define URS_OBJECT_CACHE_SCALE_H

#include "base/types.h"

/*
 * The limits of our caches suit a few thousand samples a second. A large server
 * runs more code than they hold, and filling them again and again would take
 * whole CPUs, so each limit is multiplied by this number. Any thread may ask.
 */
u32 urs_cache_scale(void);

/* Raises the scale to suit this many samples a second. It never falls. */
void urs_cache_scale_for_rate(u64 rate);

#endif
