// SPDX-License-Identifier: GPL-2.0
/* Allocates known amounts in functions of their own. test_heap.py has the sums. */
#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SITE static __attribute__((noipa)) void
#define KIB ((size_t)1024)
#define MIB (KIB * KIB)
#define HANDED_OVER 20

static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 2 - MIB;

static void *keep(void *block)
{
	if (!block || block == MAP_FAILED)
		abort();
	kept = block;
	return block;
}

SITE by_malloc(void)
{
	keep(malloc(1000));
	free(keep(malloc(500)));
	if (malloc(too_much))
		abort();
}

/* A block that has been used before takes another way out of calloc(). */
SITE by_calloc(void)
{
	free(memset(keep(calloc(30, 100)), 1, 3000));
	keep(calloc(30, 100));
	keep(calloc(2, 8));
}

SITE by_realloc(void)
{
	void *block = keep(realloc(NULL, 100));

	block = keep(realloc(block, 300000));
	block = keep(realloc(block, 3000));
	if (realloc(block, too_much))
		abort();
}

/* Some allocators answer with an empty block. */
SITE by_realloc_to_zero(void)
{
	kept = realloc(keep(malloc(50)), 0);
}

SITE by_aligned(void)
{
	void *block;

	if (posix_memalign(&block, 256, 4000) || !posix_memalign(&block, 3, 10))
		abort();
	keep(aligned_alloc(4096, 8192));
	keep(memalign(64, 5000));
	free(keep(valloc(6000)));
}

/* The allocator maps these itself. */
SITE by_large(void)
{
	free(keep(malloc(100 * MIB)));
	keep(realloc(keep(malloc(40 * MIB)), 50 * MIB));
}

SITE by_mmap(void)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *start = keep(mmap(NULL, 8 * MIB, PROT_WRITE, flags, -1, 0));

	munmap(start + MIB, 2 * MIB);
	keep(mremap(start + 4 * MIB, 4 * MIB, 5 * MIB, MREMAP_MAYMOVE));
	keep(mmap(NULL, 64 * MIB, PROT_NONE, flags, -1, 0));
}

static void *free_all_but_one(void *blocks)
{
	for (int i = 1; i < HANDED_OVER; i++)
		free(((void **)blocks)[i]);
	return NULL;
}

SITE by_two_threads(void)
{
	static void *blocks[HANDED_OVER];
	pthread_t thread;

	for (int i = 0; i < HANDED_OVER; i++)
		blocks[i] = keep(malloc(700));
	pthread_create(&thread, NULL, free_all_but_one, blocks);
	pthread_join(thread, NULL);
}

/* A child's free is not its parent's, and an exec leaves no leak. */
SITE by_children(void)
{
	void *block = keep(malloc(7000));

	for (int i = 0; i < 2; i++) {
		if (fork()) {
			wait(NULL);
			continue;
		}
		free(block);
		keep(malloc(i ? 800 : 90));
		if (i)
			execl("/bin/true", "true", NULL);
		_exit(0);
	}
}

static sigjmp_buf escape;

static void jump_out(int signal)
{
	siglongjmp(escape, 1);
}

/* The allocator faults as it stores the result, with no lock held. */
SITE by_longjmp(void)
{
	void **volatile nowhere = (void **)sizeof(void *);

	signal(SIGSEGV, jump_out);
	if (!sigsetjmp(escape, 1) && !posix_memalign(nowhere, 64, 64))
		abort();
	signal(SIGSEGV, SIG_DFL);
	keep(malloc(333));
}

SITE before_attach(void)
{
	keep(malloc(MIB));
}

SITE serve(void *old)
{
	char request;

	while (read(STDIN_FILENO, &request, 1) == 1) {
		free(old);
		old = keep(malloc(3 * MIB));
		keep(malloc(MIB));
		if (write(STDOUT_FILENO, &request, 1) != 1)
			abort();
	}
}

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Prints the CPU time of the pairs, and then computes for as long again. */
SITE pairs(long count)
{
	double start = cpu_seconds(), spent;

	while (count--)
		free(keep(malloc(100)));
	spent = cpu_seconds() - start;
	while (cpu_seconds() < start + 2 * spent)
		;
	printf("%f of %f\n", spent, cpu_seconds());
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "pairs")) {
		pairs(atol(argv[2]));
	} else if (argc == 2 && !strcmp(argv[1], "serve")) {
		before_attach();
		serve(kept);
	} else {
		by_malloc();
		by_calloc();
		by_realloc();
		by_realloc_to_zero();
		by_aligned();
		by_large();
		by_mmap();
		by_two_threads();
		by_children();
		by_longjmp();
	}
	return 0;
}
