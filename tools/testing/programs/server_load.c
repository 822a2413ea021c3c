// SPDX-License-Identifier: GPL-2.0
/*
 * server_load MODE NUMBER
 *
 * Workloads that a busy or large machine has. See modes[] for the numbers.
 * Where there is a truth to compare with, it prints lines of a name and that.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define DISTINCT __attribute__((noipa))
#define KIB ((size_t)1024)
#define SLEEPERS 10
#define ALLOCATORS 8

static long number;
static pthread_barrier_t barrier;

static void keep(const void *memory)
{
	asm volatile("" : : "r"(memory) : "memory");
}

static long read_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static pthread_t start(void *(*run)(void *), long argument, size_t stack_size)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	if (pthread_attr_setstacksize(&attributes, stack_size) ||
	    pthread_create(&thread, &attributes, run, (void *)argument))
		exit(1);
	return thread;
}

static void run_threads(void *(*run)(void *), int count)
{
	pthread_t threads[count];

	for (int i = 0; i < count; i++)
		threads[i] = start(run, i, 2048 * KIB);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static DISTINCT void spin(long rounds)
{
	for (long i = 0; i != rounds; i++)
		keep(NULL);
}

static int pipes[2][2];

static void *play_ping_pong(void *side)
{
	char byte = 0;

	while (write(pipes[(long)side][1], &byte, 1) == 1 &&
	       read(pipes[!side][0], &byte, 1) == 1)
		;
	return NULL;
}

static DISTINCT void *sleep_through(void *index)
{
	char name[16];
	long since;

	snprintf(name, sizeof(name), "sleeper-%d", (int)(long)index);
	prctl(PR_SET_NAME, name);
	since = read_us(CLOCK_MONOTONIC);
	sleep(number);
	printf("%s %ld\n", name, read_us(CLOCK_MONOTONIC) - since);
	return NULL;
}

static void sleep_beside_a_pipe(void)
{
	if (pipe(pipes[0]) || pipe(pipes[1]))
		exit(1);
	start(play_ping_pong, 0, 256 * KIB);
	start(play_ping_pong, 1, 256 * KIB);
	sleep(1);
	run_threads(sleep_through, SLEEPERS);
}

/* Each call has a KiB of frame, which stays untouched from then on. */
static DISTINCT void descend(long depth, void (*at_bottom)(void))
{
	char frame[KIB];

	keep(memset(frame, (int)depth, sizeof(frame)));
	if (depth > 1)
		descend(depth - 1, at_bottom);
	else
		at_bottom();
	keep(frame);
}

static void sleep_for_ever(void)
{
	pthread_barrier_wait(&barrier);
	pause();
}

static void *sleep_below_frames(void *unused)
{
	descend(16, sleep_for_ever);
	return NULL;
}

static void keep_sleepers(void)
{
	pthread_barrier_init(&barrier, NULL, number + 1);
	for (long i = 0; i < number; i++)
		start(sleep_below_frames, 0, 256 * KIB);
	pthread_barrier_wait(&barrier);
	say_ready();
	pause();
}

static DISTINCT void *allocate(void *unused)
{
	for (long i = 0; i < number / ALLOCATORS; i++) {
		void *memory = malloc(64);

		keep(memory);
		free(memory);
	}
	return NULL;
}

static void allocate_in_threads(void)
{
	run_threads(allocate, ALLOCATORS);
}

static DISTINCT void called(void)
{
	keep(NULL);
}

static DISTINCT void every_fourth(void)
{
	called();
	keep(NULL);
}

static void call_in_a_loop(void)
{
	for (long i = 1; i <= number; i++)
		(i % 4 ? called : every_fourth)();
}

static DISTINCT void large_frame(long until)
{
	char frame[32 * KIB];

	for (int i = 0; read_us(CLOCK_THREAD_CPUTIME_ID) < until; i++)
		keep(memset(frame, i, sizeof(frame)));
}

static DISTINCT void small_frame(long until)
{
	while (read_us(CLOCK_THREAD_CPUTIME_ID) < until)
		spin(10000);
}

static void alternate_frames(void)
{
	long used[2] = {};

	say_ready();
	for (int i = 0; used[0] + used[1] < number * 1000000; i = !i) {
		long since = read_us(CLOCK_THREAD_CPUTIME_ID);

		(i ? small_frame : large_frame)(since + 7000);
		used[i] += read_us(CLOCK_THREAD_CPUTIME_ID) - since;
	}
	printf("large_frame %ld\nsmall_frame %ld\n", used[0], used[1]);
}

static char *heap;

static DISTINCT void in_fiber(void)
{
	say_ready();
	for (int i = 0;; i++)
		keep(memset(heap + 32 * KIB, i, 992 * KIB));
}

static void *switch_to_fiber(void *unused)
{
	ucontext_t fiber;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ heap, 0, 32 * KIB };
	makecontext(&fiber, in_fiber, 0);
	setcontext(&fiber);
	return NULL;
}

/* One mapping: the fiber's stack, a heap that changes, and the thread's stack. */
static void run_fiber_below_heap(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	heap = mmap(NULL, 2048 * KIB, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, heap + 1024 * KIB, 1024 * KIB);
	if (!pthread_create(&thread, &attributes, switch_to_fiber, NULL))
		pause();
}

static void spin_for_ever(void)
{
	say_ready();
	spin(-1);
}

static void *spin_below_frames(void *unused)
{
	descend(number, spin_for_ever);
	return NULL;
}

static void spin_in_a_deep_thread(void)
{
	run_threads(spin_below_frames, 1);
}

static const struct {
	const char *name;
	void (*run)(void);
} modes[] = {
	{ "sleep-beside-a-pipe", sleep_beside_a_pipe }, /* seconds */
	{ "sleepers", keep_sleepers }, /* threads */
	{ "malloc", allocate_in_threads }, /* calls */
	{ "every-fourth", call_in_a_loop }, /* calls */
	{ "frames", alternate_frames }, /* seconds */
	{ "fiber", run_fiber_below_heap },
	{ "deep", spin_in_a_deep_thread }, /* KiB of stack */
};

int main(int argc, char **argv)
{
	number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes);
	     i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
