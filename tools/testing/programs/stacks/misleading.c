// SPDX-License-Identifier: GPL-2.0
/* Stacks on which a search or a careless analysis finds false callers. */
#include <unistd.h>

#include "stacks.h"

#ifdef __LP64__
#define TASK_STACK_WORDS 2048

void switch_to(void *stack, void (*function)(void));
void starts_fiber(void *stack, void (*function)(void));

static FRAME void task(void)
{
	work();
	_exit(0);
}

/* The task's stack lies in this frame, right below live return addresses. */
static FRAME void run_task(void (*start)(void *stack, void (*function)(void)))
{
	void *stack[TASK_STACK_WORDS] __attribute__((aligned(16))) = {};

	start(stack + TASK_STACK_WORDS, task);
	stay();
}

void in_own_coroutine(void)
{
	run_task(switch_to);
}

void in_fiber(void)
{
	run_task(starts_fiber);
}
#endif

#ifdef __x86_64__
void keeps_sp_in_frame(void (*function)(void));
void large_kernel(void (*function)(void));
void defeats_analysis(void (*function)(void));
void pushes_code_address(void (*function)(void));
void red_zone_spin(long rounds);
void starts_with_null(void *stack, void (*function)(void));
void enters_jit(void (*function)(void), void *code);
extern const char jit_in_frame[], jit_without_fp[], jit_without_fp_end[];

/* Leaves return addresses below its caller's frame, which lead to the root. */
static FRAME void stale(int left)
{
	char frame[40];

	escape(frame);
	if (left)
		stale(left - 1);
	stay();
}

#define OVER_STALE_FRAMES(name, call) \
	FRAME void name(void)         \
	{                             \
		stale(12);            \
		call;                 \
		stay();               \
	}

OVER_STALE_FRAMES(calls_realigner, keeps_sp_in_frame(work))
OVER_STALE_FRAMES(calls_kernel, large_kernel(work))
OVER_STALE_FRAMES(calls_opaque, defeats_analysis(work))
OVER_STALE_FRAMES(calls_pusher, pushes_code_address(work))

void in_null_fiber(void)
{
	run_task(starts_with_null);
}

FRAME void calls_cipher(void)
{
	do
		red_zone_spin(4000000);
	while (is_time_left());
}

FRAME void calls_interpreter(void)
{
	void *code = compile(jit_in_frame, jit_without_fp);

	stale(12);
	enters_jit(work, code);
	stay();
}

FRAME void calls_jit(void)
{
	void (*code)(void (*)(void)) =
		compile(jit_without_fp, jit_without_fp_end);

	code(work);
	stay();
}
#endif
