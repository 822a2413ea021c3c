// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "../stacks/stacks.h"

void opaque(void (*function)(void));

static FRAME void spin(void)
{
	for (int i = 0; i < 1000000; i++)
		stay();
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 20)
		opaque(spin);
	return 0;
}
