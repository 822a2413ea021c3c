/* SPDX-License-Identifier: GPL-2.0 */
/* How much memory a session's rings and caches take. */
#ifndef URS_SIZING_H
#define URS_SIZING_H

#include "../base/portable.h"

#define URS_DEFAULT_RING_SIZE (4U << 20)
#define URS_DEFAULT_CACHE_SIZE (2U << 20)
/* This bounds how many samples a CPU may have to wait for, with interrupts off. */
#define URS_CPUS_FOR_A_RING 16U
/* A ring of the default size holds about a second of so many samples. */
#define URS_RATE_FOR_A_RING 1600U

/* The most rings that are of use to @cpus that each take @rate samples a second. */
static inline u32 urs_rings_for_rate(u32 cpus, u32 rate)
{
	return min_t(u64, cpus,
		     ((u64)cpus * rate + URS_RATE_FOR_A_RING - 1) /
			     URS_RATE_FOR_A_RING);
}

#endif /* URS_SIZING_H */
