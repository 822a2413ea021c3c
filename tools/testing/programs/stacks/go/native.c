// SPDX-License-Identifier: GPL-2.0
#include "../stacks.h"

#ifdef __x86_64__
#define G_REGISTER "r14"
#else
#define G_REGISTER "x28"
#endif

void callback(void);
void in_c(void);
void calls_back(void);

/* This moves Go's own thread-local variable away from the thread pointer. */
static __thread long rounds;

/* The count replaces the goroutine in its register. */
static FRAME void c_spin(void)
{
	register long left __asm__(G_REGISTER) = 200000;

	do
		__asm__ volatile("" : "+r"(left));
	while (--left);
}

FRAME void in_c(void)
{
	c_spin();
	escape(&rounds);
}

FRAME void calls_back(void)
{
	callback();
	stay();
}
