// SPDX-License-Identifier: GPL-2.0
/* Unwinds random call paths of this program, each after a similar one. */
#include <alloca.h>
#include <execinfo.h>
#include <ucontext.h>
#include <unistd.h>

#include "kselftest_harness.h"
#include "suites/unit/lib/tracee.h"
#include "unwind/unwind.h"

#define DEPTH 12
#define FRAMES_MAX 64
#define STACK_MAX (64 * KIB)
/* The sanitizers would change the frames, and object to copying them. */
#define PLAIN \
	__attribute__((noinline, no_sanitize("address", "thread", "undefined")))

extern void *__libc_stack_end;

static struct urs_unwinder *unwinder;
static struct urs_space *space;
static u8 path[DEPTH];
static u64 copy[STACK_MAX / sizeof(u64)]; /* ends at the stack's top */
static struct urs_window last;
static enum {
	NO_DELTAS,
	TRUE_DELTAS,
	FALSE_DELTAS, /* claim that nothing has changed */
} deltas;
static unsigned int wrong;

static void read_regs(const mcontext_t *context, struct urs_regs *regs)
{
	regs->machine = URS_MACHINE_NATIVE;
#ifdef __aarch64__
	regs->value[URS_ARM64_PC] = context->pc;
	regs->value[URS_ARM64_SP] = context->sp;
	regs->value[URS_ARM64_FP] = context->regs[URS_ARM64_FP];
	regs->valid = BIT_ULL(URS_ARM64_PC) | BIT_ULL(URS_ARM64_SP) |
		      BIT_ULL(URS_ARM64_FP);
#else
	regs->value[URS_X86_IP] = context->gregs[REG_RIP];
	regs->value[URS_X86_SP] = context->gregs[REG_RSP];
	regs->value[URS_X86_BP] = context->gregs[REG_RBP];
	regs->valid = BIT_ULL(URS_X86_IP) | BIT_ULL(URS_X86_SP) |
		      BIT_ULL(URS_X86_BP);
#endif
}

static PLAIN struct urs_window copy_stack(u64 sp)
{
	const volatile u64 *from = __libc_stack_end;
	struct urs_window window = { sp, (u64)from - sp, .unchanged_from = sp };
	u64 *to = &copy[ARRAY_SIZE(copy)];

	while ((u64)--from >= sp) {
		if ((*--to != *from || (u64)from < last.start) &&
		    deltas == TRUE_DELTAS)
			window.unchanged_from =
				urs_max(window.unchanged_from, (u64)(from + 1));
		*to = *from;
	}
	window.bytes = (const u8 *)to;
	window.id = deltas == NO_DELTAS ? 0 : last.id + 1;
	last = window;
	return window;
}

static PLAIN void take_sample(void)
{
	struct urs_user_state state = { .nr_windows = 1 };
	void *truth[FRAMES_MAX];
	int count = backtrace(truth, FRAMES_MAX);
	struct urs_backtrace found;
	ucontext_t context;

	getcontext(&context);
	read_regs(&context.uc_mcontext, &state.regs);
	state.windows[0] = copy_stack(
		state.regs.value[urs_machines[URS_MACHINE_NATIVE].sp]);
	urs_unwind(unwinder, space, &state, &found);
	wrong += found.end != URS_END_ROOT || found.count < DEPTH;
	for (u32 i = 1; i < found.count; i++)
		wrong += found.frames[found.count - i].ip !=
			 (u64)truth[count - i];
}

static void descend(int depth);

/* These two have frames of the same size, so only a return address differs. */
static PLAIN void left(int depth)
{
	descend(depth);
	__asm__ volatile("");
}

static PLAIN void right(int depth)
{
	descend(depth);
	__asm__ volatile("nop");
}

/* Its caller is found through the frame pointer. */
static PLAIN void with_alloca(int depth, size_t size)
{
	void *memory = alloca(size);

	descend(depth);
	__asm__ volatile("" : : "r"(memory));
}

static PLAIN void descend(int depth)
{
	if (depth == DEPTH)
		take_sample();
	else if (path[depth] == 0)
		left(depth + 1);
	else if (path[depth] == 1)
		right(depth + 1);
	else
		with_alloca(depth + 1, path[depth] * 16UL);
	__asm__ volatile("");
}

/* Returns how many frames were wrong. With @kinds of 2, no frame moves. */
static unsigned int sample_random_paths(int kinds)
{
	struct urs_objects *objects = urs_objects_new();

	space = tracee_read_space(getpid(), objects);
	unwinder = urs_unwinder_new(URS_ENGINE_FAST, NULL);
	srand48(1);
	for (int i = 0; i < 5000; i++) {
		path[lrand48() % DEPTH] = lrand48() % kinds;
		path[lrand48() % DEPTH] = lrand48() % kinds;
		descend(0);
	}
	urs_unwinder_free(unwinder);
	urs_space_unref(space);
	urs_objects_free(objects);
	return wrong;
}

TEST(kept_frames_are_checked_against_the_stack)
{
	deltas = NO_DELTAS;
	EXPECT_EQ(0, sample_random_paths(5));
}

TEST(a_delta_proves_only_what_it_has_kept)
{
	deltas = TRUE_DELTAS;
	EXPECT_EQ(0, sample_random_paths(5));
}

TEST(frames_that_a_delta_has_kept_are_not_read_again)
{
	deltas = FALSE_DELTAS;
	EXPECT_NE(0, sample_random_paths(2));
}

TEST_HARNESS_MAIN
