// SPDX-License-Identifier: GPL-2.0
/*
 * A JIT: it runs one function that its map tells of, prints the path of the
 * map and waits for its input. The code is in anonymous memory, or with an
 * argument in a "memfd" or over the second page of that file.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SIZE 4096

#ifdef __aarch64__
/* 1: subs x0, x0, #1; b.ne 1b; ret */
static const unsigned int count_down[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
/* 1: dec %rdi; jnz 1b; ret */
static const unsigned char count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#endif

static void run(FILE *map, char *code, const char *name)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 5;

	fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof(count_down),
		name);
	fflush(map);
	while (clock() < end)
		((void (*)(long))code)(1000000);
}

static char *map_code(const char *where)
{
	int all = PROT_READ | PROT_WRITE | PROT_EXEC, fd;

	if (!where)
		return mmap(NULL, SIZE, all, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			    0);
	if (strcmp(where, "memfd") != 0)
		return mmap(NULL, SIZE, all, MAP_PRIVATE, open(where, O_RDONLY),
			    SIZE);
	fd = memfd_create("jit", 0);
	return ftruncate(fd, SIZE) ? MAP_FAILED :
				     mmap(NULL, SIZE, all, MAP_SHARED, fd, 0);
}

int main(int argc, char **argv)
{
	char path[64], *code = map_code(argv[1]);
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (code == MAP_FAILED || !map)
		return 1;
	memcpy(code, count_down, sizeof(count_down));
	__builtin___clear_cache(code, code + SIZE);
	run(map, code, "count down (hot)");
	puts(path);
	fflush(stdout);
	getchar();
	return fclose(map);
}
