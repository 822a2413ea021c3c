// SPDX-License-Identifier: GPL-2.0
/* Spends most of its time in page faults, all within one call of faults(). */
#include <sys/mman.h>
#include <time.h>

#include "../stacks/stacks.h"

#define SIZE (1 << 20)

static FRAME void faults(void)
{
	static char pages[SIZE] __attribute__((aligned(1 << 16)));

	while (clock() < CLOCKS_PER_SEC / 2) {
		for (int at = 0; at < SIZE; at += 4096)
			pages[at] = 1;
		madvise(pages, SIZE, MADV_DONTNEED);
	}
}

int main(void)
{
	faults();
	return 0;
}
