// SPDX-License-Identifier: GPL-2.0
/*
 * A thread keeps its thread state in a slot that stays set while it has released
 * the GIL: a pthread key, or from 3.15 a thread-local variable. The recipe tries
 * each such slot, until one points to a struct with this thread's id in the right
 * place. That is usually the first. So it needs no address, and one recipe serves
 * every process, however the interpreter and the C library were loaded.
 */
#include "runtimes/python/thread_state.h"

/* In glibc's struct pthread, the keys' first block precedes the table of blocks. */
#define GLIBC_KEY_SIZE 16 /* a sequence number and the value */
#define GLIBC_BLOCK_SIZE (32 * GLIBC_KEY_SIZE)
#define GLIBC_BLOCKS 32
#define GLIBC_DTV_ENTRY_SIZE 16
#define GLIBC_PTHREAD_ALIGNMENT 16
#define MUSL_KEYS 128

enum {
	ZERO = URS_VAR_ZERO,
	STATE = URS_PYTHON_VAR_THREAD_STATE,
	POINTER, /* the thread pointer */
	SELF, /* the struct pthread, which pthread_self() gives */
	TABLE, /* an entry of a table of blocks */
	TABLE_END,
	SLOT, /* in one of those blocks */
	SLOT_END,
	A,
	B,
};

/* "Below" and "at" are relative to the thread pointer. */
static const struct threads {
	u16 glibc_below_min; /* the size of its struct varies by version */
	u16 glibc_below_max;
	u16 glibc_first_keys;
	s16 glibc_dtv_at;
	u16 musl_below;
	u16 musl_keys;
	s16 musl_dtv_at;
} machines[] = {
	[URS_MACHINE_X86_64] = { 0, 0, 0x310, 8, 0, 128, 8 },
	[URS_MACHINE_ARM64] = { 1728, 2560, 0x110, 0, 200, 112, -8 },
};

/* The shape of the blocks that a table points to. */
struct blocks {
	u16 entry_size;
	u16 size;
	u16 slot_size; /* the value is a slot's last word */
};

struct search {
	const struct urs_python_interpreter *interpreter;
	const struct threads *threads;
	struct urs_stack_program *program;
	struct urs_label found;
	struct urs_label *absent;
};

/* Tries every slot of the blocks from TABLE to TABLE_END. */
static void search_blocks(struct search *search, struct blocks blocks)
{
	struct urs_stack_program *p = search->program;
	struct urs_label next_block = {}, next_slot = {};

	urs_op_loop(p, &next_block);
	urs_op_below(p, TABLE, TABLE_END, search->absent);
	urs_op_load(p, SLOT, TABLE, 0, search->absent);
	urs_op_add(p, TABLE, TABLE, blocks.entry_size);
	urs_op_below(p, ZERO, SLOT, &next_block);
	urs_op_add(p, SLOT_END, SLOT, blocks.size);

	urs_op_loop(p, &next_slot);
	urs_op_below(p, SLOT, SLOT_END, &next_block);
	urs_op_add(p, SLOT, SLOT, blocks.slot_size);
	urs_op_load(p, STATE, SLOT, -8, &next_block);
	urs_op_below(p, ZERO, STATE, &next_slot);
	urs_op_load(p, A, STATE, search->interpreter->layout->thread_id,
		    &next_slot);
	urs_op_equal(p, A, SELF, &next_slot);
	urs_op_jump(p, &search->found);
}

/* In both libraries, the entry of module 1 follows that of no module. */
static void search_tls(struct search *search, s16 dtv_at, u16 entry_size,
		       s16 count_at)
{
	struct urs_stack_program *p = search->program;

	urs_op_load(p, TABLE, POINTER, dtv_at, search->absent);
	urs_op_load(p, A, TABLE, count_at, search->absent);
	urs_op_add(p, TABLE, TABLE, entry_size);
	urs_op_multiply_add(p, TABLE_END, TABLE, A, entry_size);
	search_blocks(search,
		      (struct blocks){ entry_size,
				       search->interpreter->tls_size, 8 });
}

/* Its struct pthread shows by the table's pointer to the first block. */
static void find_glibc_thread(struct search *search, struct urs_label *other)
{
	const struct threads *threads = search->threads;
	struct urs_stack_program *p = search->program;
	struct urs_label lower = {};

	urs_op_add(p, SELF, POINTER,
		   GLIBC_PTHREAD_ALIGNMENT - threads->glibc_below_min);
	urs_op_add(p, B, POINTER, -threads->glibc_below_max);
	urs_op_loop(p, &lower);
	urs_op_below(p, B, SELF, other);
	urs_op_add(p, SELF, SELF, -GLIBC_PTHREAD_ALIGNMENT);
	urs_op_add(p, SLOT, SELF, threads->glibc_first_keys);
	urs_op_load(p, A, SLOT, GLIBC_BLOCK_SIZE, other);
	urs_op_equal(p, A, SLOT, &lower);
}

static void search_glibc(struct search *search)
{
	struct urs_stack_program *p = search->program;

	if (search->interpreter->tls_size) {
		search_tls(search, search->threads->glibc_dtv_at,
			   GLIBC_DTV_ENTRY_SIZE, -GLIBC_DTV_ENTRY_SIZE);
		return;
	}
	urs_op_add(p, TABLE, SLOT, GLIBC_BLOCK_SIZE);
	urs_op_add(p, TABLE_END, TABLE, GLIBC_BLOCKS * 8LL);
	search_blocks(search,
		      (struct blocks){ 8, GLIBC_BLOCK_SIZE, GLIBC_KEY_SIZE });
}

static void search_musl(struct search *search)
{
	struct urs_stack_program *p = search->program;

	urs_op_add(p, SELF, POINTER, -search->threads->musl_below);
	if (search->interpreter->tls_size) {
		search_tls(search, search->threads->musl_dtv_at, 8, 0);
		return;
	}
	urs_op_add(p, TABLE, SELF, search->threads->musl_keys);
	urs_op_add(p, TABLE_END, TABLE, 8);
	search_blocks(search, (struct blocks){ 8, MUSL_KEYS * 8, 8 });
}

void urs_python_find_thread_state(
	const struct urs_python_interpreter *interpreter,
	struct urs_stack_program *program, struct urs_label *absent)
{
	struct search search = { interpreter, &machines[program->machine],
				 program, .absent = absent };
	struct urs_label not_glibc = {};

	urs_op_thread_pointer(program, POINTER, absent);
	find_glibc_thread(&search, &not_glibc);
	search_glibc(&search);
	urs_op_label(program, &not_glibc);
	search_musl(&search);
	urs_op_label(program, &search.found);
}
