// SPDX-License-Identifier: GPL-2.0
/*
 * stacks SHAPE [MILLISECONDS [DEPTH]]: burns CPU time under a known stack.
 * Without a time it does next to no work, and raises SIGWINCH before and after
 * the shape, so that a tracer can step through just that.
 */
#include <alloca.h>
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

#include "stacks.h"

#define ROUNDS 200000
#define BIG_FRAME (200 * 1024)

static long long deadline; /* in CPU time; 0 under a tracer */
static long depth = 3;
static jmp_buf way_back;

void check(int condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	exit(1);
}

static long long cpu_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

int is_time_left(void)
{
	return deadline && cpu_milliseconds() < deadline;
}

static FRAME void spin(int rounds)
{
	while (rounds--)
		stay();
}

FRAME void work(void)
{
	do
		spin(deadline ? ROUNDS : 1);
	while (is_time_left());
	stay();
}

static FRAME void inner(void)
{
	work();
	stay();
}

/* Linked into a segment of its own in one of the builds. */
static FRAME __attribute__((section("far_code"))) void outer(void)
{
	inner();
	stay();
}

static FRAME __attribute__((noreturn)) void never_returns(void)
{
	work();
	longjmp(way_back, 1);
}

static FRAME void ends_in_call(void)
{
	never_returns();
}

static FRAME void jumps_back(void)
{
	if (!setjmp(way_back))
		ends_in_call();
	stay();
}

static FRAME void takes_many(long a, long b, long c, long d, long e, long f,
			     long g, long h, long i)
{
	work();
	stay();
}

/* gcc gives such a function an expression for its CFA. */
static FRAME void realigns(void)
{
	char aligned[64] __attribute__((aligned(64)));

	escape(aligned);
	escape(alloca(depth));
	takes_many(1, 2, 3, 4, 5, 6, 7, 8, depth);
	stay();
}

static FRAME int compare(const void *a, const void *b)
{
	work();
	return *(const int *)a - *(const int *)b;
}

static FRAME void sorts(void)
{
	int numbers[] = { 2, 1 };

	qsort(numbers, 2, sizeof(*numbers), compare);
	escape(numbers);
}

static FRAME void reads_clock(void)
{
	struct timespec now;

	do
		for (int i = 0; i < (deadline ? 1000 : 1); i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
	while (is_time_left());
}

static FRAME void vforks(void)
{
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
	pid_t child = vfork();

	if (!child)
		_exit(0);
	check(waitpid(child, NULL, 0) == child, "vfork");
}

static FRAME void recurse(long left)
{
	if (left > 1)
		recurse(left - 1);
	else
		work();
	stay();
}

FRAME void deep(void)
{
	recurse(depth);
	stay();
}

static FRAME void has_big_frame(void)
{
	char untouched[BIG_FRAME];

	escape(untouched);
	work();
	stay();
}

static FRAME void *thread_main(void *function)
{
	((void (*)(void))function)();
	return NULL;
}

void in_thread(void (*function)(void), void *stack, unsigned long size)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	if (stack)
		pthread_attr_setstack(&attributes, stack, size);
	else
		pthread_attr_setstacksize(&attributes, size);
	check(!pthread_create(&thread, &attributes, thread_main,
			      (void *)function),
	      "pthread_create");
	pthread_join(thread, NULL);
}

static void deep_in_thread(void)
{
	in_thread(deep, NULL, 8 << 20);
}

/* One mapping of code becomes three. */
static FRAME void splits_mapping(void)
{
	long page = sysconf(_SC_PAGESIZE);
	char *code = (char *)inner;

	check(!mprotect(code - (uintptr_t)code % page, page,
			PROT_READ | PROT_WRITE | PROT_EXEC),
	      "mprotect");
	outer();
	stay();
}

static void is_interrupted(void)
{
	catch_interruptions();
	outer();
	realigns();
}

#ifdef __LP64__
/* Its CFA is in the frame pointer. */
static FRAME void allocates(void (*function)(void (*)(void)))
{
	escape(alloca(depth));
	function(work);
	stay();
}

static FRAME void has_no_cfi(void)
{
	allocates(without_cfi);
	stay();
}
#endif

#ifdef __x86_64__
static FRAME void calls_leaves(void (*function)(void))
{
	leaf_in_red_zone();
	leaf_with_scratch_cfa();
	cfa_in_saved_register(function);
	cfa_in_memory(function);
	stay();
}

static void has_unusual_cfi(void)
{
	allocates(calls_leaves);
}

static FRAME void has_wrong_cfi(void)
{
	with_wrong_cfi(work);
	stay();
}
#endif

static const struct shape {
	const char *name;
	void (*function)(void);
} shapes[] = { { "plain", outer },
	       { "noreturn", jumps_back },
	       { "realigned", realigns },
	       { "callback", sorts },
	       { "vdso", reads_clock },
	       { "vfork", vforks },
	       { "deep", deep },
	       { "deep-thread", deep_in_thread },
	       { "big-frame", has_big_frame },
	       { "split", splits_mapping },
	       { "interrupted", is_interrupted },
	       { "signal", on_signal },
	       { "nested-signals", on_nested_signals },
	       { "altstack", on_altstack },
	       { "altstack-above", on_altstack_above },
	       { "altstack-below", on_altstack_below },
	       { "first-instruction", on_first_instruction },
	       { "jit-frame", in_jit_with_frame },
	       { "jit-leaf", in_jit_leaf },
#ifdef __GLIBC__
	       { "coroutine", in_coroutine },
	       { "deep-coroutine", deep_in_coroutine },
#endif
#ifdef __LP64__
	       { "no-cfi", has_no_cfi },
	       { "own-coroutine", in_own_coroutine },
	       { "fiber", in_fiber },
#endif
#ifdef __x86_64__
	       { "unusual-cfi", has_unusual_cfi },
	       { "wrong-cfi", has_wrong_cfi },
	       { "null-fiber", in_null_fiber },
	       { "saved-sp", calls_realigner },
	       { "large-kernel", calls_kernel },
	       { "opaque", calls_opaque },
	       { "code-address", calls_pusher },
	       { "red-zone", calls_cipher },
	       { "interpreter", calls_interpreter },
	       { "jit-no-fp", calls_jit },
#endif
	       {} };

int main(int argc, char **argv)
{
	const struct shape *shape = shapes;

	while (argc > 1 && shape->name && strcmp(shape->name, argv[1]) != 0)
		shape++;
	if (argc < 2 || !shape->name) {
		fputs("usage: stacks SHAPE [MILLISECONDS [DEPTH]]\n", stderr);
		return 2;
	}
	if (argc > 2)
		deadline = cpu_milliseconds() + strtol(argv[2], NULL, 10);
	if (argc > 3)
		depth = strtol(argv[3], NULL, 10);
	if (!deadline)
		kill(getpid(), SIGWINCH);
	shape->function();
	if (!deadline)
		kill(getpid(), SIGWINCH);
	return 0;
}
