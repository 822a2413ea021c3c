// SPDX-License-Identifier: GPL-2.0
#include "object/cache_scale.h"

#define RATE_OF_A_STEP 16000
#define SCALE_MAX 8

static u32 scale = 1;

u32 urs_cache_scale(void)
{
	return __atomic_load_n(&scale, __ATOMIC_RELAXED);
}

void urs_cache_scale_for_rate(u64 rate)
{
	u32 wanted = urs_min(1 + rate / RATE_OF_A_STEP, SCALE_MAX);

	if (wanted > urs_cache_scale())
		__atomic_store_n(&scale, wanted, __ATOMIC_RELAXED);
}
