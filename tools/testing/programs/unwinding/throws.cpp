// SPDX-License-Identifier: GPL-2.0
// Throws through a destructor, over and over.
#include <ctime>

#include "../stacks/stacks.h"

struct guard {
	~guard()
	{
		stay();
	}
};

extern "C" FRAME void thrower()
{
	throw 1;
}

extern "C" FRAME void cleans_up()
{
	guard unused;
	char frame[300];

	escape(frame);
	thrower();
}

extern "C" FRAME void catcher()
{
	try {
		cleans_up();
	} catch (int) {
	}
}

int main()
{
	while (std::clock() < CLOCKS_PER_SEC / 3)
		for (int i = 0; i < 100; i++)
			catcher();
}
