// SPDX-License-Identifier: GPL-2.0
/* Coroutines, and code that is made at run time. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "stacks.h"

#ifdef __GLIBC__
#define STACK_SIZE (1024 * 1024UL)

static ucontext_t scheduler, coroutine;
static void (*body)(void) = work;

static FRAME void coroutine_main(void)
{
	swapcontext(&coroutine, &scheduler);
	body();
	stay();
}

FRAME void in_coroutine(void)
{
	getcontext(&coroutine);
	coroutine.uc_stack.ss_sp = mmap(NULL, STACK_SIZE,
					PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	coroutine.uc_stack.ss_size = STACK_SIZE;
	coroutine.uc_link = &scheduler;
	makecontext(&coroutine, coroutine_main, 0);
	swapcontext(&scheduler, &coroutine);
	swapcontext(&scheduler, &coroutine);
	stay();
}

void deep_in_coroutine(void)
{
	body = deep;
	in_coroutine();
}
#endif

/* Templates in assembly. One calls its argument, the other counts it down. */
extern const char jit_with_frame[], jit_leaf[], jit_end[];

void *compile(const char *start, const char *end)
{
	char *code = mmap(NULL, end - start, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(code != MAP_FAILED, "mmap");
	memcpy(code, start, end - start);
	__builtin___clear_cache(code, code + (end - start));
	return code;
}

FRAME void in_jit_with_frame(void)
{
	void (*code)(void (*)(void)) = compile(jit_with_frame, jit_leaf);

	code(work);
	stay();
}

FRAME void in_jit_leaf(void)
{
	void (*code)(long) = compile(jit_leaf, jit_end);
	long rounds = 1;

	do {
		code(rounds);
		rounds = 200000;
	} while (is_time_left());
}
