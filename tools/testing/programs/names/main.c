// SPDX-License-Identifier: GPL-2.0
/* With an argument it spins for so many ms; else it waits for its input. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "inlines.h"

int main(int argc, char **argv)
{
	char byte = '\n';

	if (argc < 2)
		return write(1, &byte, 1) < 0 || read(0, &byte, 1) < 0;
	while (clock() < strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000))
		for (int i = 0; i < 100000; i++)
			outer(argc);
	return 0;
}
