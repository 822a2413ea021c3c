// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: interruptions FREQUENCY
 *
 * Reads the clock in a loop, and prints how many ns a profiler's interrupt takes
 * from it: the median of the longest gaps, one for each sample. The stack is of
 * the size of a compiler's, and as much of it changes between two samples.
 */
#include <err.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/vec.h"

#define SECONDS 2
#define STACK_BYTES (12 * KIB)
#define CHANGING_BYTES (2 * KIB)
/* Far less than an emulated interrupt takes. */
#define GAP_MIN (5 * NSEC_PER_USEC)

static URS_VEC(u64) gaps;

static int longest_first(const void *left, const void *right)
{
	return urs_compare(*(const u64 *)right, *(const u64 *)left);
}

static void watch_clock(void)
{
	u64 last = urs_clock_now(), end = last + SECONDS * NSEC_PER_SEC;
	u8 stack[STACK_BYTES] = {};

	while (last < end) {
		u64 now = urs_clock_now();

		if (now - last >= GAP_MIN) {
			*urs_vec_push(&gaps) = now - last;
			memset(stack, (u8)gaps.count, CHANGING_BYTES);
			__asm__ volatile("" : : "r"(stack) : "memory");
			now = urs_clock_now();
		}
		last = now;
	}
}

int main(int argc, char **argv)
{
	size_t middle = argc == 2 ? SECONDS * strtoul(argv[1], NULL, 10) / 2 :
				    0;

	if (!middle)
		errx(2, "usage: interruptions FREQUENCY");
	watch_clock();
	if (gaps.count <= middle)
		errx(1, "only %zu interruptions", gaps.count);
	urs_vec_sort(&gaps, longest_first);
	printf("%llu\n", gaps.items[middle]);
	return 0;
}
