// SPDX-License-Identifier: GPL-2.0
/*
 * shares [ROUNDS]
 *
 * Functions with very different shares of the time and of the page faults, in
 * two threads and a child. Most faults come in a short burst, so with a
 * frequency their samples have very different periods.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define DISTINCT __attribute__((noipa))
#define INLINE inline __attribute__((always_inline))
#define PAGE 4096L

static long rounds = 100;

static INLINE void count_to(long end)
{
	for (long i = 0; i < end; i++)
		asm volatile("");
}

static INLINE void touch(long pages, long pause)
{
	volatile char *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise((void *)memory, pages * PAGE, MADV_NOHUGEPAGE);
	for (long page = 0; page < pages; page++) {
		memory[page * PAGE] = 1;
		count_to(pause);
	}
	munmap((void *)memory, pages * PAGE);
}

static DISTINCT void fault_slowly(void)
{
	touch(2 * rounds, 200000);
}

static DISTINCT void fault_in_a_burst(void)
{
	touch(38 * rounds, 0);
}

static DISTINCT void *spin_in_a_thread(void *unused)
{
	touch(rounds, 200000);
	return NULL;
}

static DISTINCT void spin_in_a_child(void)
{
	touch(rounds, 100000);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 1)
		rounds = strtol(argv[1], NULL, 10);
	if (!fork()) {
		spin_in_a_child();
		_exit(0);
	}
	pthread_create(&thread, NULL, spin_in_a_thread, NULL);
	fault_slowly();
	pthread_join(thread, NULL);
	wait(NULL);
	fault_in_a_burst();
	return 0;
}
