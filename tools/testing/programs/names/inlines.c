// SPDX-License-Identifier: GPL-2.0
/* The label "probe" lies two inlined calls deep, in code of another file. */
#include "inlines.h"

INLINE int middle(int n)
{
	int result = innermost(n);

	/* A cold part gives the call more than one range. */
	if (result == 12345)
		__builtin_abort();
	return result + 1;
}

__attribute__((noinline, used)) int outer(int n)
{
	int result = middle(n);

	__asm__ volatile("nop" : "+r"(result));
	return result;
}
