/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_JIT_GROWTH_H
#define URS_SYMBOLS_JIT_GROWTH_H

#include <sys/stat.h>

#include "base/types.h"

/*
 * The lines of a perf map have no times. This records how the file grew, which
 * tells between which two times each line was written.
 */
struct urs_growth;

/* How long the record reaches back; samples are named sooner than that. */
#define URS_GROWTH_HISTORY (60 * 1000000000ULL)

/* @fd must stay open until the record is freed. */
struct urs_growth *urs_growth_new(int fd);
void urs_growth_free(struct urs_growth *growth);

/* Calls fstat(), and records the size. */
int urs_growth_stat(struct urs_growth *growth, struct stat *status);
/* The file has been written anew: forgets all but its present size. */
void urs_growth_restart(struct urs_growth *growth);
/* Has a thread record the size every few milliseconds, for a while. */
void urs_growth_watch(struct urs_growth *growth);
/* At @time the file had at least *@least bytes and at most *@most. */
void urs_growth_size_at(struct urs_growth *growth, u64 time, u64 *least,
			u64 *most);

#endif
