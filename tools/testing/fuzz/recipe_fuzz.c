// SPDX-License-Identifier: GPL-2.0
/*
 * Random recipes on random memory, through the module's checker and interpreter
 * and the tools' decoder. The input is a byte that chooses stack_size, a byte of
 * operation count, the operations in a short form, and the memory.
 */
#include "../../../module/recipe/check.h"
#include "base/alloc.h"
#include "base/cursor.h"
#include "suites/unit/lib/native_recipe.h"

#define PAGES 3
#define RUNS 4
#define ARGUMENTS_START (2 * URS_RUN_PAGE - 64)
#define ARGUMENTS_END (2 * URS_RUN_PAGE + 61)
#define OPS_MAX 32
/* The most that the operations up to the next jump can cost beyond the limit. */
#define LAST_STEPS (UREGSAMPLE_MAX_NAME_SIZE / 16 + 16 + OPS_MAX * 17)

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

/* Each has its own allocation, so that the sanitizer sees a read beyond it. */
static u8 *pages[PAGES];
static u8 other_pages[PAGES * URS_RUN_PAGE] __attribute__((aligned(8)));

/* The memory repeats, with a hole between the copies. */
static const void *map(u64 address)
{
	u64 index = address / URS_RUN_PAGE % (PAGES + 1);

	return index < PAGES && address < MIB ? pages[index] : NULL;
}

static const void *map_with_other_arguments(u64 address)
{
	return address < PAGES * URS_RUN_PAGE ? other_pages + address :
						map(address);
}

static void fill_memory(const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < PAGES; i++) {
		pages[i] = memcpy(urs_alloc(1, URS_RUN_PAGE), bytes, size);
		memcpy(other_pages + i * URS_RUN_PAGE, pages[i], URS_RUN_PAGE);
	}
	for (size_t at = ARGUMENTS_START; at < ARGUMENTS_END; at++)
		other_pages[at] ^= 0xff;
}

/* Leaves out the operations that the checker refuses. */
static u32 read_ops(struct urs_cursor *input, struct uregsample_stack_op *ops)
{
	u32 count = urs_cursor_u8(input) % OPS_MAX;
	unsigned int index;

	for (u32 i = 0; i < count; i++) {
		struct uregsample_stack_op *op = &ops[i];
		u8 code = urs_cursor_u8(input), operands = urs_cursor_u8(input);

		*op = (struct uregsample_stack_op){
			.code = code % 32,
			.size = code >> 5,
			.x = operands & 3,
			.a = operands >> 2 & 3,
			.b = operands >> 4,
		};
		op->on_failure = urs_cursor_u8(input) % (count + 2);
		op->offset = (s16)urs_cursor_u16(input);
	}
	while (urs_program_check(ops, count, true, &index))
		ops[index] = (struct uregsample_stack_op){ UREGSAMPLE_OP_ADD };
	return count;
}

static void check_bounds(const struct native_recipe *ring)
{
	if (ring->size > ring->stack_size / 2 + 8 ||
	    ring->steps > ring->stack_size + LAST_STEPS ||
	    ring->page_count > ring->steps / 16)
		abort();
}

/* Two rings that differ only in the target's arguments get the same output. */
static void run(const struct uregsample_stack_op *ops, u32 count,
		u32 stack_size)
{
	struct native_recipe *ring = native_recipe_new(stack_size);
	struct native_recipe *twin = native_recipe_new(stack_size);
	struct recipe_target target = { .regs.valid = 1,
					.thread_pointer = ARGUMENTS_START - 16,
					.start_code = URS_RUN_PAGE,
					.arguments_start = ARGUMENTS_START,
					.arguments_end = ARGUMENTS_END };

	for (int i = 0; i < RUNS; i++) {
		ring->loses_records = twin->loses_records = !i;
		target.regs.value[0] = 8ULL * i;
		target.map = map;
		native_recipe_run(ring, ops, count, &target);
		target.map = map_with_other_arguments;
		native_recipe_run(twin, ops, count, &target);
		check_bounds(ring);
		if (ring->size != twin->size ||
		    memcmp(ring->run.writer->output, twin->run.writer->output,
			   ring->size) != 0)
			abort();
	}
	native_recipe_free(ring);
	native_recipe_free(twin);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct urs_cursor input = urs_cursor_over(bytes, size);
	u8 choice = urs_cursor_u8(&input);
	struct uregsample_stack_op ops[OPS_MAX];
	u32 count = read_ops(&input, ops);
	size_t left = urs_min(urs_cursor_left(&input), URS_RUN_PAGE);
	struct urs_walk_decoder decoder = {};
	struct urs_recipe_walk walk;

	fill_memory(input.at, left);
	/* A large stack_size makes each endless loop slow. */
	run(ops, count, choice == 0xff ? MIB : KIB + 8ULL * choice);
	/* A capture's bytes are no more trusted than a target's. */
	urs_walk_decode(&decoder, pages[0], left, &walk);
	urs_walk_decoder_clear(&decoder);
	for (int i = 0; i < PAGES; i++)
		free(pages[i]);
	return 0;
}
