/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STACKS_H
#define STACKS_H

/* A function that keeps its name and its own frame. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* After a call, keeps it from becoming a jump. */
static inline void stay(void)
{
	__asm__ volatile("" ::: "memory");
}

static inline void escape(const void *pointer)
{
	__asm__ volatile("" : : "r"(pointer) : "memory");
}

/* Uses up the program's time. All but a few of its samples fall in spin(). */
void work(void);
int is_time_left(void);
void check(int condition, const char *what);
/* Runs @function in a thread, on @stack unless that is NULL. */
void in_thread(void (*function)(void), void *stack, unsigned long size);

void on_signal(void);
void on_nested_signals(void);
void on_altstack(void);
void on_altstack_above(void);
void on_altstack_below(void);
void on_first_instruction(void);
void catch_interruptions(void);

void deep(void);
void in_coroutine(void);
void deep_in_coroutine(void);
/* Copies a template to anonymous memory. */
void *compile(const char *start, const char *end);
void in_jit_with_frame(void);
void in_jit_leaf(void);

void in_own_coroutine(void);
void in_fiber(void);
void in_null_fiber(void);
void calls_realigner(void);
void calls_kernel(void);
void calls_opaque(void);
void calls_pusher(void);
void calls_cipher(void);
void calls_interpreter(void);
void calls_jit(void);

/* In assembly. Each calls @function. */
void cfa_in_saved_register(void (*function)(void));
void cfa_in_memory(void (*function)(void));
void without_cfi(void (*function)(void));
void with_wrong_cfi(void (*function)(void));
void leaf_in_red_zone(void);
void leaf_with_scratch_cfa(void);
void fault_at_once(void);

#endif
