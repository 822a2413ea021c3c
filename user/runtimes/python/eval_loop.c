// SPDX-License-Identifier: GPL-2.0
/*
 * The function is exported, but in a stripped file its cold part has no symbol.
 * That part shows by the jumps into its middle: a tail call goes to a start.
 */
#include "runtimes/python/eval_loop.h"

#include "unwind/arch/arch.h"
#include "unwind/binary.h"
#include "unwind/function.h"

#define PARTS_MAX 8
#define PART_SIZE_MAX MIB

static bool is_in(const struct urs_range *range, u64 address)
{
	return address >= range->start && address < range->end;
}

bool urs_python_eval_loop_has(const struct urs_python_eval_loop *loop,
			      u64 address)
{
	urs_vec_for_each(part, &loop->parts)
		if (is_in(part, address))
			return true;
	return false;
}

/* A tail call to another file goes to the middle of one of these. */
static bool is_plt(const struct urs_elf *elf, u64 start)
{
	static const char *const names[] = { ".plt", ".plt.got", ".plt.sec" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (urs_elf_section(elf, names[i], &header) &&
		    start - header.sh_addr < header.sh_size)
			return true;
	return false;
}

static void follow_jump(struct urs_python_eval_loop *loop,
			struct urs_object *object, const struct urs_elf *elf,
			u64 target)
{
	u64 start, size;

	if (is_in(&loop->setup, target))
		loop->setup.end = target;
	if (loop->parts.count < PARTS_MAX &&
	    !urs_python_eval_loop_has(loop, target) &&
	    urs_find_function_bounds(object, target, &start, &size) &&
	    start != target && size <= PART_SIZE_MAX && !is_plt(elf, start))
		*urs_vec_push(&loop->parts) =
			(struct urs_range){ start, start + size };
}

static void scan_part(struct urs_python_eval_loop *loop,
		      struct urs_binary *binary, const struct urs_elf *elf,
		      struct urs_range part)
{
	struct urs_bytes code = urs_binary_segment(binary, part.start);
	struct urs_instruction instruction;

	for (u64 at = part.start; at < part.end; at += instruction.size) {
		urs_decode(binary->arch, &code, at, &instruction);
		if (instruction.flow == URS_FLOW_BRANCH ||
		    instruction.flow == URS_FLOW_JUMP)
			follow_jump(loop, binary->object, elf,
				    instruction.target);
		/* What follows is entered by a jump, perhaps a computed one. */
		if (instruction.flow != URS_FLOW_NEXT &&
		    instruction.flow != URS_FLOW_BRANCH &&
		    is_in(&loop->setup, at))
			loop->setup.end = at;
		if (!instruction.size)
			break;
	}
}

static void move(struct urs_range *range, u64 bias)
{
	range->start += bias;
	range->end += bias;
}

void urs_python_eval_loop_find(const struct urs_mapping *mapping,
			       struct urs_range function,
			       struct urs_python_eval_loop *loop)
{
	struct urs_binary *binary = urs_binary_of(mapping->object);
	struct urs_elf *elf = urs_object_open(mapping->object);
	u64 address;

	if (binary && binary->arch && elf &&
	    function.end - function.start <= PART_SIZE_MAX &&
	    urs_object_to_address(mapping->object, mapping->offset, &address)) {
		loop->setup = function;
		*urs_vec_push(&loop->parts) = loop->setup;
		for (size_t i = 0; i < loop->parts.count; i++)
			scan_part(loop, binary, elf, loop->parts.items[i]);
		urs_vec_for_each(part, &loop->parts)
			move(part, mapping->start - address);
		move(&loop->setup, mapping->start - address);
	}
	urs_elf_close(elf);
}
