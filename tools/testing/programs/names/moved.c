// SPDX-License-Identifier: GPL-2.0
/*
 * moved MODE [wait]: replaces the pages of its function relocated() with other
 * memory, as servers do to get huge pages. MODE is "anon" or "memfd" for a true
 * copy, or "other" for different code. With "wait", it prints a line and runs
 * on for a minute.
 */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define SIZE 65536
#define MOVED WHOLE __attribute__((section("moved"), aligned(SIZE)))

#ifdef __aarch64__
/* 1: subs x0, x0, #1; b.ne 1b; ret */
static const unsigned int loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
/* 1: dec %rdi; jnz 1b; ret */
static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#endif

MOVED void relocated(long turns)
{
	while (turns--)
		__asm__ volatile("");
}

/* Pads the section, so that no other code shares its pages. */
MOVED void padding(void)
{
}

WHOLE void work(long ms)
{
	FOR_MS(ms)
	relocated(300000);
}

int main(int argc, char **argv)
{
	int fd = strcmp(argv[1], "memfd") ? -1 : memfd_create("text", 0);
	char *text = (char *)relocated, *copy;

	if (fd >= 0 && ftruncate(fd, SIZE))
		err(1, "ftruncate");
	copy = mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
		    fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
	if (strcmp(argv[1], "other"))
		memcpy(copy, text, SIZE);
	else
		memcpy(copy, loop, sizeof(loop));
	if (mremap(copy, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, text) !=
		    text ||
	    mprotect(text, SIZE, PROT_READ | PROT_EXEC))
		err(1, "moving the code");
	__builtin___clear_cache(text, text + SIZE);
	if (argc > 2)
		dprintf(STDOUT_FILENO, "moved\n");
	work(argc > 2 ? 60000 : 100);
	return 0;
}
