// SPDX-License-Identifier: GPL-2.0
/* Programs that find more stacks, and the addresses behind return probes. */
#include <limits.h>
#include <sys/syscall.h>

#include "lib/fixture.h"
#include "lib/tracing.h"

#define MARK 0x0b50b50b50b50b50ULL
#define STACK_SIZE (24 * KIB)
#define EXTRA UREGSAMPLE_WINDOW_EXTRA

#define OP(name, ...)                                     \
	{                                                 \
		.code = UREGSAMPLE_OP_##name, __VA_ARGS__ \
	}
#define STACK_OPS(ops) \
	.stack_ops = (uintptr_t)(ops), .stack_op_count = ARRAY_SIZE(ops)

/* A runtime's record of a stack. */
struct fiber {
	char *low, *high;
	uint64_t *saved_sp;
	struct fiber *parent;
};

static __thread struct fiber *running;

/* Loads the pointer "running" into v[0]: two operations. */
#define LOAD_RUNNING(end)                                                    \
	OP(THREAD_POINTER), OP(LOAD,                                         \
			       .offset = (char *)&running -                  \
					 (char *)__builtin_thread_pointer(), \
			       .on_failure = (end))

/* Describes the stack of the fiber in v[0]: four operations. */
#define FIBER_STACK(end)                                             \
	OP(LOAD, .x = 1, .offset = 0, .on_failure = (end)),          \
		OP(LOAD, .x = 2, .offset = 8, .on_failure = (end)),  \
		OP(LOAD, .x = 3, .offset = 16, .on_failure = (end)), \
		OP(STACK, .x = 3, .a = 1, .b = 2, .on_failure = (end))

#define GO_TO_PARENT(end) OP(LOAD, .offset = 24, .on_failure = (end))

static struct fiber new_fiber(struct fiber *parent)
{
	char *low = memset(map_anonymous(4 * STACK_SIZE), 1, 4 * STACK_SIZE);
	uint64_t *saved_sp = (uint64_t *)(low + STACK_SIZE / 2);

	*saved_sp = MARK;
	return (struct fiber){ low, low + STACK_SIZE, saved_sp, parent };
}

static uint64_t end_of(const struct urs_decoded_window *window)
{
	return window->start + window->size;
}

/* On arm64 a leaf function alone would leave its stack empty. */
static void trigger_below_a_frame(void)
{
	volatile int frame = 0;

	trigger();
	frame++;
}

TEST_F(device, program_gives_a_top_and_further_stacks)
{
	const struct uregsample_stack_op ops[] = {
		LOAD_RUNNING(17),
		FIBER_STACK(17),
		OP(DATA, .offset = sizeof(struct fiber), .on_failure = 17),
		GO_TO_PARENT(17),
		FIBER_STACK(17),
		GO_TO_PARENT(17),
		FIBER_STACK(17),
	};
	uint64_t mark = MARK;
	/* The module has to find the top of the thread's own stack. */
	struct fiber thread = { .saved_sp = &mark };
	struct fiber parent = new_fiber(&thread), child = new_fiber(&parent);
	const struct urs_decoded_window *windows = self->session.sample.windows;
	const struct sample *sample;

	BEGIN(ON_TRIGGER, STACK_OPS(ops));
	running = &child;
	/* The second sample builds on the first. */
	for (int i = 0; i < 2; i++) {
		*parent.saved_sp = MARK + i;
		run_on_stack(trigger_below_a_frame, child.low, STACK_SIZE);
		sample = next_triggered(&self->session);
		ASSERT_TRUE(sample);
		ASSERT_EQ(4, sample->record.window_count);
		EXPECT_EQ((uintptr_t)child.high, end_of(&windows[0]));
		EXPECT_EQ(0, windows[0].flags & ~UREGSAMPLE_WINDOW_DELTA);
		EXPECT_EQ((uintptr_t)&child, windows[1].start);
		EXPECT_EQ(sizeof(child), windows[1].size);
		EXPECT_EQ(EXTRA | UREGSAMPLE_WINDOW_DATA,
			  windows[1].flags & ~UREGSAMPLE_WINDOW_DELTA);
		EXPECT_EQ((uintptr_t)parent.high, end_of(&windows[2]));
		EXPECT_TRUE(sample_holds(sample, parent.saved_sp, MARK + i));
		EXPECT_EQ(EXTRA, windows[3].flags & ~UREGSAMPLE_WINDOW_DELTA);
		EXPECT_TRUE(sample_holds(sample, &mark, MARK));
	}

	/* Where the program fails, a sample is as it would be without. */
	running = NULL;
	trigger();
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	EXPECT_EQ(1, sample->record.window_count);
}

TEST_F(device, comparisons_choose_the_way)
{
	const struct uregsample_stack_op ops[] = {
		LOAD_RUNNING(10),
		OP(ADD, .x = 1, .offset = 8),
		OP(BELOW, .a = 1, .b = 0, .on_failure = 5),
		OP(DATA, .offset = 8, .on_failure = 10),
		OP(EQUAL, .a = 1, .b = 0, .on_failure = 7),
		OP(DATA, .offset = 16, .on_failure = 10),
		OP(BELOW, .a = 0, .b = 1, .on_failure = 10),
		OP(REGISTER, .x = 2, .a = 1, .on_failure = 10),
		OP(DATA, .a = 1, .offset = 24, .on_failure = 10),
	};
	static struct fiber fiber;
	const struct sample *sample;

	BEGIN(ON_TRIGGER, SMALL_BUFFERS, STACK_OPS(ops));
	running = &fiber;
	trigger();
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	ASSERT_EQ(2, sample->record.window_count);
	EXPECT_EQ((uintptr_t)&fiber.high, sample->windows[1].start);
	EXPECT_EQ(24, sample->windows[1].size);
}

TEST_F(device, windows_and_bytes_are_bounded)
{
	struct uregsample_stack_op ops[UREGSAMPLE_MAX_STACK_OPS] = {
		LOAD_RUNNING(ARRAY_SIZE(ops))
	};
	const struct sample *sample;
	size_t total = 0;

	for (size_t i = 2; i < ARRAY_SIZE(ops); i++)
		ops[i] = (struct uregsample_stack_op)OP(DATA, .offset = 256,
							.on_failure = i + 1);
	BEGIN(ON_TRIGGER, .stack_size = 11 * 256 + 64, STACK_OPS(ops));
	running = map_anonymous(1);
	trigger();
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	ASSERT_EQ(UREGSAMPLE_MAX_WINDOWS, sample->record.window_count);
	for (int i = 0; i < UREGSAMPLE_MAX_WINDOWS; i++)
		total += sample->windows[i].size;
	EXPECT_EQ(self->session.info.stack_size, total);
	EXPECT_TRUE(sample->windows[0].flags & UREGSAMPLE_WINDOW_CUT);
}

TEST_F(device, environment_stays_out_of_reach)
{
	const struct uregsample_stack_op ops[] = {
		LOAD_RUNNING(6),
		OP(DATA, .offset = 8, .on_failure = 3),
		OP(LOAD, .x = 1, .on_failure = 6),
		OP(THREAD_POINTER),
		OP(DATA, .offset = 8, .on_failure = 6),
	};
	const struct sample *sample;

	BEGIN(ON_TRIGGER, SMALL_BUFFERS, STACK_OPS(ops));
	running = (void *)((uintptr_t)environ[0] & ~7UL);
	trigger();
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	EXPECT_EQ(1, sample->record.window_count);
}

TEST_F(device, bad_operations_are_refused)
{
	const struct uregsample_stack_op bad[] = {
		{ .code = UREGSAMPLE_OP_END_NAME + 1, .on_failure = 2 },
		OP(EMIT),
		OP(LOAD, .on_failure = 0),
		OP(LOAD, .on_failure = 1),
		OP(LOAD, .on_failure = 3),
		OP(LOAD, .x = UREGSAMPLE_STACK_VARIABLES, .on_failure = 2),
		OP(LOAD, .b = 1, .on_failure = 2),
		OP(REGISTER, .a = 64, .on_failure = 2),
		OP(EQUAL, .offset = 8, .on_failure = 2),
		OP(DATA, .offset = -8, .on_failure = 2),
		OP(DATA, .offset = 12, .on_failure = 2),
		OP(DATA, .offset = 264, .on_failure = 2),
	};

	ASSERT_EQ(0, session_open(&self->session));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		const struct uregsample_stack_op ops[] = { OP(ADD), bad[i] };

		EXPECT_EQ(-EINVAL, session_configure(&self->session,
						     CONFIG(STACK_OPS(ops))));
		EXPECT_TRUE(strstr(self->session.error.message, "operation 1"));
	}
}

static uint64_t return_address;

static __attribute__((noipa)) void with_return_probe(void)
{
	return_address = (uintptr_t)__builtin_return_address(0);
	trigger();
	keep(NULL);
}

static __attribute__((noipa)) void call_it(void)
{
	with_return_probe();
	keep(NULL);
}

TEST_F(device, return_probe_of_another_tool_gives_the_true_address)
{
	const char *enable = TRACING "events/urs/back/enable";
	char path[PATH_MAX], line[PATH_MAX + 64];
	const struct sample *sample;
	uint64_t true_address;

	call_it();
	true_address = return_address;
	ASSERT_TRUE(realpath("/proc/self/exe", path));
	snprintf(line, sizeof(line), "r:urs/back %s:%#llx", path,
		 (unsigned long long)file_offset_of(with_return_probe));
	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	ASSERT_TRUE(probe_command("uprobe_events", line));
	EXPECT_TRUE(write_text(enable, "1"));
	call_it();
	trigger();
	EXPECT_TRUE(write_text(enable, "0"));
	EXPECT_TRUE(probe_command("uprobe_events", "-:urs/back"));
	EXPECT_NE(true_address, return_address);

	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	ASSERT_EQ(1, sample->return_probe_count);
	EXPECT_EQ(true_address, sample->return_probes[0].return_address);
	EXPECT_LT(sample->return_probes[0].sp - sample_sp(sample), 256);
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	EXPECT_EQ(0, sample->return_probe_count);
}

TEST_HARNESS_MAIN
