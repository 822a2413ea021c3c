/* SPDX-License-Identifier: GPL-2.0 */
/* Picks one event in every period, for the events that the module counts. */
#ifndef URS_GAPS_H
#define URS_GAPS_H

#include <linux/jhash.h>
#include <linux/math64.h>
#include <linux/random.h>

#include <uregsample.h>

/* The seed for a session's gaps: 0 stands for fixed ones. */
static inline u32 urs_gaps_seed(const struct uregsample_info *info)
{
	if (!(info->config_flags & UREGSAMPLE_CONFIG_RANDOM_GAPS))
		return 0;
	return get_random_u32() | 1;
}

/* A number below @limit that depends only on @index and @seed. Any context. */
static inline u64 urs_gaps_draw(u64 index, u64 limit, u32 seed)
{
	return mul_u64_u32_shr(limit, jhash_2words(index, index >> 32, seed),
			       32);
}

/*
 * Whether to sample the event with this @number, counted from 0. Each block of
 * @period events has exactly one such: its last, or with a @seed a random one.
 */
static inline bool urs_gaps_is_due(u64 number, u64 period, u32 seed)
{
	u64 due = seed ? urs_gaps_draw(number / period, period, seed) :
			 period - 1;

	return number % period == due;
}

#endif /* URS_GAPS_H */
