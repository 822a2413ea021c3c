/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sampling by bytes. A block is sampled with a chance of size / period, or for
 * certain if that is more than 1, and weighs its size divided by that chance.
 * Each block has a random number of its own, so no pattern of calls can bias it.
 */
#ifndef URS_CHANCE_H
#define URS_CHANCE_H

#include "../base/portable.h"

/*
 * An empty block has the chance of one byte. What is sampled at a multiple of
 * @period is also sampled at @period, with the same @random.
 */
static inline bool urs_chance_hits(u64 random, u64 size, u64 period)
{
	return random % period < max_t(u64, size, 1);
}

/* The bytes that a sampled block stands for. */
static inline u64 urs_chance_weight(u64 size, u64 period)
{
	return size ? max_t(u64, size, period) : 0;
}

#endif /* URS_CHANCE_H */
