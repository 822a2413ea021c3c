// SPDX-License-Identifier: GPL-2.0
/*
 * jit_reuse map|dump|none: compiles two functions to one address in turn, and
 * announces each in a perf map, in a jitdump or not at all. Prints its pid.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#ifdef __aarch64__
/* 1: subs x0, x0, #1; b.ne 1b; ret */
static const unsigned int loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
/* 1: dec %rdi; jnz 1b; ret */
static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#endif

static char *code;
static int map = -1, dump = -1;

static int announce(const char name[8])
{
	struct {
		uint32_t type, size;
		uint64_t time, ids, vma, start, length, index;
		char name[8];
	} load = { 0, sizeof(load), .start = (uintptr_t)code,
		   .length = sizeof(loop) };
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	load.time = now.tv_sec * 1000000000ULL + now.tv_nsec;
	memcpy(load.name, name, sizeof(load.name));
	dprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof(loop), name);
	return write(dump, &load, sizeof(load));
}

WHOLE void run_odd(void)
{
	announce("jit_odd");
	FOR_MS(30)
	((void (*)(long))code)(300000);
}

WHOLE void run_even(void)
{
	announce("jit_two");
	FOR_MS(30)
	((void (*)(long))code)(300000);
}

int main(int argc, char **argv)
{
	static const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	char path[64];

	code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	if (!strcmp(argv[1], "map")) {
		snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
		map = creat(path, 0600);
	} else if (!strcmp(argv[1], "dump")) {
		snprintf(path, sizeof(path), "jit-%d.dump", getpid());
		dump = open(path, O_RDWR | O_CREAT, 0600);
		if (write(dump, header, sizeof(header)) < 0 ||
		    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump,
			 0) == MAP_FAILED)
			return 1;
	}
	for (int round = 0; round < (map < 0 ? 2 : 12); round++) {
		run_odd();
		run_even();
	}
	printf("%d\n", getpid());
	return 0;
}
