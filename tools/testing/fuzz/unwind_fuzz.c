// SPDX-License-Identifier: GPL-2.0
/*
 * Unwinds through an ELF file, on registers and a stack that are made from the
 * input's last bytes. An input that is not ELF is run as a CFI expression, and
 * read as Go's table of functions and as SFrame.
 */
#include <assert.h>
#include <elf.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/file.h"
#include "runtimes/go/rows.h"
#include "runtimes/runtimes.h"
#include "unwind/cfi/expression.h"
#include "unwind/cfi/sframe.h"
#include "unwind/unwind.h"

#define CODE 0x400000
#define CODE_SIZE 0x1000
#define JIT_CODE 0x500000
#define STACK 0x600000
#define STACK_WORDS 128
#define LEAVES 2
#define GO_ADDRESSES 8

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	return unsetenv("DEBUGINFOD_URLS");
}

/* Two bytes choose a word that is likely to point at something. */
static u64 next_word(struct urs_cursor *choices)
{
	static const u64 bases[] = { CODE, CODE, STACK, STACK, JIT_CODE, 0 };
	u16 choice = urs_cursor_u16(choices);
	u64 base = bases[choice / CODE_SIZE % ARRAY_SIZE(bases)];

	return base + choice % (base == STACK ? STACK_WORDS * 8 : CODE_SIZE);
}

static void make_state(const u8 *data, size_t size, u64 *stack,
		       struct urs_user_state *state)
{
	static const struct urs_range hole = { STACK + 768, STACK + 832 };
	size_t used = urs_min(size, 2 * (2 + URS_REGS_MAX + STACK_WORDS));
	struct urs_cursor choices = urs_cursor_over(data + size - used, used);
	u8 flags = urs_cursor_u8(&choices);
	const struct urs_arch *arch = urs_arch_of(urs_cursor_u8(&choices) % 3);

	*state = (struct urs_user_state){
		.regs.machine = arch->machine,
		.regs.valid = urs_machines[arch->machine].general_regs,
		.in_syscall = flags & 1,
		.nr_windows = 1,
		.windows[0] = { STACK, STACK_WORDS * sizeof(u64), (u8 *)stack,
				&hole, !!(flags & 2), flags & 4 },
	};
	state->regs.valid &= ~BIT_ULL(urs_cursor_u16(&choices) % 64);
	for (int i = 0; i < URS_REGS_MAX; i++)
		state->regs.value[i] = next_word(&choices);
	state->regs.value[arch->sp] = STACK + (flags & 0xf8);
	for (int i = 0; i < STACK_WORDS; i++) {
		stack[i] = next_word(&choices);
		if (arch->word_size == 4)
			stack[i] |= stack[i] << 32;
	}
}

static void check_frames(const struct urs_space *space,
			 const struct urs_backtrace *backtrace)
{
	assert(backtrace->end < URS_END_COUNT);
	for (u32 i = 1; i < backtrace->count; i++) {
		const struct urs_frame *frame = &backtrace->frames[i];

		assert(frame->mapping < space->count);
		assert(frame->ip >= space->mappings[frame->mapping].start);
		assert(frame->ip <= space->mappings[frame->mapping].end);
	}
}

/* The second walk finds its rules in the caches, and must give the same. */
static void unwind_twice(struct urs_unwinder *unwinder,
			 const struct urs_space *space,
			 const struct urs_user_state *state)
{
	struct urs_backtrace cold, warm;
	struct urs_frame outermost = {};

	urs_unwind(unwinder, space, state, &cold);
	check_frames(space, &cold);
	if (cold.count)
		outermost = cold.frames[cold.count - 1];
	urs_unwind(unwinder, space, state, &warm);
	assert(warm.count == cold.count && warm.end == cold.end);
	assert(!warm.count || warm.frames[warm.count - 1].ip == outermost.ip);
}

static void unwind_through(const char *path, struct urs_user_state *state)
{
	struct urs_unwinder *unwinder =
		urs_unwinder_new(URS_ENGINE_FAST, urs_runtimes);
	struct urs_objects *objects = urs_objects_new();
	struct urs_file_ref file = { .path = path };
	struct urs_mapping code = { CODE, CODE + CODE_SIZE, 0,
				    urs_objects_get(objects, &file) };
	struct urs_mapping jit = { JIT_CODE, JIT_CODE + CODE_SIZE };
	struct urs_space *space = urs_space_map(urs_space_new(), &code);
	u64 *ip = &state->regs.value[urs_machines[state->regs.machine].ip];

	space = urs_space_map(space, &jit);
	for (int i = 0; i < LEAVES; i++) {
		unwind_twice(unwinder, space, state);
		*ip = CODE + (*ip + CODE_SIZE / LEAVES + 4) % CODE_SIZE;
	}
	urs_unwinder_free(unwinder);
	urs_space_unref(space);
	urs_object_unref(code.object);
	urs_objects_free(objects);
}

static void try_elf(const u8 *data, size_t size, struct urs_user_state *state)
{
	char path[] = "/dev/shm/unwind-XXXXXX";
	urs_autoclose int fd = mkstemp(path);

	if (urs_write_all(fd, data, size))
		abort();
	unwind_through(path, state);
	unlink(path);
}

static void try_go_table(const struct urs_arch *arch,
			 const struct urs_bytes *bytes)
{
	struct urs_source_line lines[4];
	struct urs_go_table table;
	struct urs_row row;

	if (urs_go_table_init(&table, arch, bytes))
		return;
	table.code = *bytes;
	table.function_data = *bytes;
	for (u64 ip = table.text; ip - table.text < GO_ADDRESSES; ip++)
		if (urs_go_find_row(&table, ip, false, &row))
			assert(urs_go_find_lines(&table, ip, lines,
						 ARRAY_SIZE(lines)));
}

static void try_parts(const u8 *data, size_t size,
		      const struct urs_user_state *state)
{
	const struct urs_arch *arch = urs_arch_of(state->regs.machine);
	struct urs_frame_state frame = { arch, state, state->regs };
	struct urs_bytes bytes = { data, size };
	struct urs_sframe sframe = {};
	struct urs_row row;
	u64 value = STACK;

	assert(urs_expression_evaluate(&frame, urs_cursor_over(data, size),
				       &value, &value) < URS_END_COUNT);
	try_go_table(arch, &bytes);
	if (!urs_sframe_init(&sframe, arch, &bytes) &&
	    urs_sframe_find_row(&sframe, 0, &row))
		assert(row.kind != URS_ROW_MISSING);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct urs_user_state state;
	u64 stack[STACK_WORDS];

	make_state(data, size, stack, &state);
	if (size > SELFMAG && !memcmp(data, ELFMAG, SELFMAG))
		try_elf(data, size, &state);
	else
		try_parts(data, size, &state);
	return 0;
}
