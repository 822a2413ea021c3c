/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPIN_H
#define SPIN_H

#include <time.h>

/* Keeps a function out of line, and its calls as they are written. */
#ifdef __clang__
#define WHOLE __attribute__((noinline, disable_tail_calls))
#else
#define WHOLE __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

/* Repeats the next statement for some milliseconds of CPU time. */
#define FOR_MS(ms)                                                   \
	for (clock_t end = clock() + (ms) * (CLOCKS_PER_SEC / 1000); \
	     clock() < end;)

#define SPIN_MS(ms)                               \
	FOR_MS(ms)                                \
	for (int turn = 0; turn < 300000; turn++) \
	__asm__ volatile("")

#endif
