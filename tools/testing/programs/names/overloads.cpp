// SPDX-License-Identifier: GPL-2.0
/* With an argument, it runs only one of each pair of overloads. */
#include "spin.h"

#define INLINED inline __attribute__((always_inline))

struct Table {
	INLINED void scan()
	{
		SPIN_MS(40);
	}
	INLINED void scan() const
	{
		SPIN_MS(40);
	}
};

WHOLE void put(int)
{
	SPIN_MS(40);
}
WHOLE void put(double, char)
{
	SPIN_MS(40);
}
WHOLE void single(long)
{
	SPIN_MS(40);
}

int main(int argc, char **argv)
{
	Table table;
	const Table fixed = {};

	if (argc == 1 || argv[1][0] == 'a') {
		put(1);
		table.scan();
	}
	if (argc == 1 || argv[1][0] == 'b') {
		put(1.0, 'x');
		fixed.scan();
	}
	single(1);
}
