// SPDX-License-Identifier: GPL-2.0
/* Two functions with the same code, for a linker to fold. */
#include "spin.h"

WHOLE void add_row(void)
{
	SPIN_MS(40);
}

WHOLE void add_row_fast(void)
{
	SPIN_MS(40);
}

WHOLE void slow_user(void)
{
	add_row();
	__asm__ volatile("nop");
}

WHOLE void fast_user(void)
{
	add_row_fast();
}

WHOLE void indirect_user(void)
{
	void (*volatile function)(void) = add_row_fast;

	function();
}

int main(void)
{
	slow_user();
	fast_user();
	indirect_user();
	return 0;
}
