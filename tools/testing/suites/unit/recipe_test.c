// SPDX-License-Identifier: GPL-2.0
/* The module's interpreter and its table of names, against the tools' decoder. */
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "kselftest_harness.h"

#include "../../../../module/recipe/check.h"
#include "base/alloc.h"
#include "lib/native_recipe.h"
#include "runtimes/stack_program.h"

#define BASE 0x10000000ULL
#define MEMORY_SIZE MIB
#define ROOT 0x600d

enum {
	ZERO = URS_VAR_ZERO,
	FRAME,
	KEY,
	TEXT,
	SIZE
};

/* A frame of the made-up interpreter. */
struct frame {
	u64 caller;
	u64 key;
	u64 text;
	u64 size;
};

static union {
	u8 bytes[MEMORY_SIZE];
	u64 words[MEMORY_SIZE / 8];
	struct frame frames[MEMORY_SIZE / sizeof(struct frame)];
} memory;

static const void *map_memory(u64 address)
{
	return address - BASE < MEMORY_SIZE ? memory.bytes + (address - BASE) :
					      NULL;
}

FIXTURE(recipe)
{
	struct native_recipe *ring;
	struct urs_stack_program program;
	struct recipe_target target;
};

static FIXTURE_SETUP(recipe)
{
	self->ring = native_recipe_new(MIB);
	self->target = (struct recipe_target){ .map = map_memory,
					       .thread_pointer = BASE };
}

static FIXTURE_TEARDOWN(recipe)
{
	native_recipe_free(self->ring);
}

#define RUN()                                                                 \
	native_recipe_run(self->ring, self->program.ops, self->program.count, \
			  &self->target)

/* The number of each frame's name, and then ROOT. */
static void walk_frames(struct urs_stack_program *program)
{
	struct urs_label loop = {}, bad = {}, named = {}, done = {};

	urs_op_thread_pointer(program, FRAME, NULL);
	urs_op_loop(program, &loop);
	urs_op_load(program, KEY, FRAME, offsetof(struct frame, key), &done);
	urs_op_name(program, KEY, &named);
	urs_op_load(program, TEXT, FRAME, offsetof(struct frame, text), &bad);
	urs_op_load(program, SIZE, FRAME, offsetof(struct frame, size), &bad);
	urs_op_emit(program, KEY, 0);
	urs_op_copy(program, TEXT, 0, SIZE, &bad);
	urs_op_end_name(program, true);
	urs_op_label(program, &bad);
	urs_op_end_name(program, false);
	urs_op_label(program, &named);
	urs_op_load(program, FRAME, FRAME, 0, &done);
	urs_op_equal(program, FRAME, ZERO, &loop);
	urs_op_emit(program, ZERO, ROOT);
	urs_op_label(program, &done);
}

static void make_frames(u32 count, u64 first_key, u32 keys, u64 text_size)
{
	for (u32 i = 0; i < count; i++)
		memory.frames[i] = (struct frame){
			i + 1 < count ? BASE + (i + 1) * sizeof(struct frame) :
					0,
			first_key + i % keys, BASE, text_size
		};
}

/* How many frames lack a name, or -1 if one has another's. */
static int count_unnamed(const struct urs_recipe_walk *walk)
{
	int unnamed = 0;

	for (u32 i = 0; i + 1 < walk->count; i++) {
		const struct urs_recipe_name *name =
			urs_recipe_name(walk, walk->words[i]);

		if (name && name->words[0] != memory.frames[i].key)
			return -1;
		unnamed += !name;
	}
	return unnamed;
}

static u32 new_names_size(const struct native_recipe *ring)
{
	return ring->run.writer->output->names_size;
}

TEST_F(recipe, operations_compute_what_the_header_says)
{
	const u64 expected[] = {
		0x8877665544332211, 0x88776655, 0x4433,	 0x88, 0x80,
		0x80 - 3 * 0x88,    0x400123,	0x332211
	};
	struct urs_stack_program *program = &self->program;
	struct urs_recipe_walk walk;

	memory.words[0] = expected[0];
	self->target.start_code = 0x400000;
	urs_op_add(program, FRAME, ZERO, BASE);
	for (u8 size = 8; size; size /= 2) {
		urs_op_load_sized(program, KEY, FRAME, size == 2 ? 2 : 8 - size,
				  size, NULL);
		urs_op_emit(program, KEY, 0);
	}
	/* An unaligned load fails, and leaves the variable. */
	urs_op_load_sized(program, KEY, FRAME, 2, 4, NULL);
	urs_op_and(program, TEXT, KEY, ~0xfULL);
	urs_op_emit(program, TEXT, 0);
	urs_op_multiply_add(program, TEXT, TEXT, KEY, -3);
	urs_op_emit(program, TEXT, 0);
	urs_op_start_code(program, TEXT, 0x100);
	urs_op_emit(program, TEXT, 0x23);
	urs_op_add(program, SIZE, ZERO, 3);
	urs_op_copy(program, FRAME, 0, SIZE, NULL);
	urs_op_copy(program, FRAME, 4, SIZE, NULL);
	walk = RUN();
	ASSERT_EQ(ARRAY_SIZE(expected), walk.count);
	for (u32 i = 0; i < walk.count; i++)
		EXPECT_EQ(expected[i], walk.words[i]);
}

TEST_F(recipe, hash_depends_on_each_byte_and_no_other)
{
	const size_t start = URS_RUN_PAGE - 8, size = 13;
	u64 first;

	urs_op_add(&self->program, SIZE, ZERO, size);
	urs_op_hash(&self->program, KEY, ZERO, BASE + start, SIZE, NULL);
	urs_op_emit(&self->program, KEY, 0);
	first = RUN().words[0];
	for (size_t at = start - 1; at <= start + size; at++) {
		bool differs;

		memory.bytes[at] = 1;
		differs = RUN().words[0] != first;
		EXPECT_EQ(at - start < size, differs);
		memory.bytes[at] = 0;
	}
}

TEST_F(recipe, name_is_sent_once_for_each_owner)
{
	struct urs_recipe_walk walk;

	walk_frames(&self->program);
	make_frames(5000, 1, 3, 20);
	for (int i = 0; i < 4; i++) {
		self->target.owner = i / 2;
		walk = RUN();
		EXPECT_EQ(URS_RECIPE_DONE, walk.end);
		ASSERT_EQ(5001, walk.count);
		EXPECT_EQ(ROOT, walk.words[5000]);
		EXPECT_EQ(0, count_unnamed(&walk));
		EXPECT_EQ(i % 2 ? 0 : 3 * (8 + 8 + 24),
			  new_names_size(self->ring));
	}
}

TEST_F(recipe, names_that_were_lost_or_dropped_or_did_not_fit_come_later)
{
	const int fitting = UREGSAMPLE_MAX_NEW_NAMES_SIZE / (16 + 8 * KIB);
	struct urs_recipe_walk walk;

	walk_frames(&self->program);
	make_frames(2 * fitting, 1, 2 * fitting, 8 * KIB);
	memory.frames[0].text = BASE + MEMORY_SIZE - 8;
	self->ring->loses_records = true;
	RUN();
	self->ring->loses_records = false;
	walk = RUN();
	EXPECT_EQ(fitting, count_unnamed(&walk));
	walk = RUN();
	EXPECT_EQ(1, count_unnamed(&walk));
	memory.frames[0].text = BASE;
	walk = RUN();
	EXPECT_EQ(0, count_unnamed(&walk));
}

TEST_F(recipe, name_has_a_largest_size)
{
	struct urs_recipe_walk walk;

	walk_frames(&self->program);
	make_frames(2, 1, 2, UREGSAMPLE_MAX_NAME_SIZE - 8);
	memory.frames[0].size++;
	walk = RUN();
	EXPECT_EQ(0, walk.words[0]);
	EXPECT_EQ(1, count_unnamed(&walk));
}

TEST_F(recipe, full_table_never_gives_a_wrong_name)
{
	struct urs_recipe_walk walk;

	walk_frames(&self->program);
	for (u32 i = 0; i < 100; i++) {
		u32 count = i % 10 ? 300 : 2 * UREGSAMPLE_MAX_NAMES;

		make_frames(count, i * 200 % 7000, count, 0);
		self->ring->loses_records = i % 7 == 3;
		walk = RUN();
		ASSERT_LE(0, count_unnamed(&walk));
		if (count == 300)
			ASSERT_EQ(0, count_unnamed(&walk));
	}
}

TEST_F(recipe, cycle_ends_for_want_of_steps_or_room)
{
	struct urs_stack_program *program = &self->program;
	struct urs_label loop = {};
	struct urs_recipe_walk walk;

	urs_op_loop(program, &loop);
	urs_op_jump(program, &loop);
	EXPECT_EQ(URS_RECIPE_STEPS, RUN().end);
	program->count = 0;
	urs_op_emit(program, ZERO, 0);
	urs_op_jump(program, &loop);
	walk = RUN();
	EXPECT_EQ(URS_RECIPE_FULL, walk.end);
	EXPECT_EQ(UREGSAMPLE_MAX_WALK_SIZE / 8, walk.count);

	/* The search for a name that is never there costs steps too. */
	program->count = 0;
	urs_op_add(program, KEY, ZERO, 1);
	urs_op_name(program, KEY, &loop);
	urs_op_jump(program, &loop);
	walk = RUN();
	EXPECT_EQ(URS_RECIPE_STEPS, walk.end);
	EXPECT_LE(walk.count, UREGSAMPLE_MAX_STEPS / 16);

	/* And absent pages. */
	program->count = 0;
	urs_op_add(program, FRAME, FRAME, URS_RUN_PAGE);
	urs_op_load(program, KEY, FRAME, GIB, &loop);
	EXPECT_EQ(URS_RECIPE_STEPS, RUN().end);
	EXPECT_LE(self->ring->page_count, UREGSAMPLE_MAX_STEPS / 16);
}

TEST_F(recipe, bad_operations_are_refused)
{
	const struct uregsample_stack_op bad[] = {
		{ UREGSAMPLE_OP_END_NAME + 1 },
		{ UREGSAMPLE_OP_STACK },
		{ UREGSAMPLE_OP_DATA, .offset = 8 },
		{ UREGSAMPLE_OP_LOAD, .size = 3 },
		{ UREGSAMPLE_OP_LOAD, .size = 16 },
		{ UREGSAMPLE_OP_COPY, .size = 8 },
		{ UREGSAMPLE_OP_HASH, .b = UREGSAMPLE_STACK_VARIABLES },
		{ UREGSAMPLE_OP_NAME, .on_failure = 2 },
		{ UREGSAMPLE_OP_END_NAME, .offset = 2 },
	};
	unsigned int index;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_NE(NULL, urs_program_check(&bad[i], 1, true, &index));
}

TEST_F(recipe, decoder_refuses_malformed_output)
{
	const u32 bad[][6] __attribute__((aligned(8))) = {
		{ 0, 24, 1, 8 },  { 0, 16, 0, 8 },
		{ 0, 16, 1, 16 }, { 0, 12, 1, 4 },
		{ 0, 4 },	  { 0, 16, UREGSAMPLE_MAX_NAMES + 1, 8 },
	};
	struct urs_recipe_walk walk;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-EBADMSG,
			  urs_walk_decode(&self->ring->decoder, bad[i],
					  sizeof(bad[i]), &walk));
}

static __thread u64 thread_local;

TEST_F(recipe, stopped_process_is_read_but_not_its_environment)
{
	struct urs_stack_program *program = &self->program;
	u64 environment = (uintptr_t)environ[0] & ~7UL;
	struct urs_recipe_walk walk;
	pid_t child = fork();

	if (!child) {
		thread_local = ROOT;
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		_exit(raise(SIGSTOP));
	}
	ASSERT_EQ(child, waitpid(child, NULL, 0));
	native_recipe_target(child, &self->target);
	urs_op_thread_pointer(program, FRAME, NULL);
	urs_op_load(program, KEY, FRAME,
		    (char *)&thread_local - (char *)__builtin_thread_pointer(),
		    NULL);
	urs_op_load(program, KEY, ZERO, (s64)environment, NULL);
	urs_op_add(program, SIZE, ZERO, 9);
	urs_op_hash(program, KEY, ZERO, (s64)environment, SIZE, NULL);
	urs_op_copy(program, ZERO, (s64)self->target.arguments_start - 8, SIZE,
		    NULL);
	urs_op_emit(program, KEY, 0);
	walk = RUN();
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	ASSERT_EQ(1, walk.count);
	EXPECT_EQ(ROOT, walk.words[0]);
}

TEST_HARNESS_MAIN
