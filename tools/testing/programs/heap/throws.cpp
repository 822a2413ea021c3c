// SPDX-License-Identifier: GPL-2.0
/* Exceptions that pass through operator new, and each form of new and delete. */
#include <cstdint>
#include <cstdlib>
#include <new>

#define SITE extern "C" __attribute__((noipa)) void

struct plain {
	char bytes[1000];
};

struct alignas(256) aligned {
	char bytes[2048];
};

struct gave_up {
};

static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 2 - (1 << 20);

template <typename T> static T *keep(T *block)
{
	kept = block;
	return block;
}

SITE by_new()
{
	delete keep(new plain);
	delete[] keep(new plain[3]);
	delete keep(new aligned);
	keep(new aligned);
	keep(new (std::nothrow) plain);
}

SITE by_handler()
{
	std::set_new_handler([] { throw gave_up(); });
	try {
		keep(new char[too_much]);
		abort();
	} catch (const gave_up &) {
		keep(new char[444]);
	}
	std::set_new_handler(nullptr);
}

SITE by_bad_alloc()
{
	try {
		keep(new char[too_much]);
		abort();
	} catch (const std::bad_alloc &) {
		keep(new char[555]);
	}
}

/* Debian's mimalloc is C, and aborts where it should throw. */
int main(int argc, char **)
{
	by_new();
	if (argc == 1) {
		by_handler();
		by_bad_alloc();
	}
	return 0;
}
