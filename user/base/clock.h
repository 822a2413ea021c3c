/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_CLOCK_H
#define URS_BASE_CLOCK_H

#include <time.h>

#include "base/types.h"

#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

static inline u64 urs_clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* The clock for deadlines. Samples are stamped with urs_host_now(). */
static inline u64 urs_clock_now(void)
{
	return urs_clock_read(CLOCK_MONOTONIC);
}

#endif
