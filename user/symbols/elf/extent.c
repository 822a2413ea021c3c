// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/extent.h"

#include "unwind/arch/arch.h"

#define EXTENT_MAX (256 * KIB)

static struct urs_bytes code_at(const struct urs_elf *elf, u64 start, u64 size)
{
	struct urs_segments segments = {};
	struct urs_bytes code = { .address = start };
	u64 offset;

	urs_elf_segments(elf, &segments);
	if (urs_segments_to_offset(&segments, start, &offset) &&
	    offset < elf->image->size) {
		code.start = elf->image->bytes + offset;
		code.size = urs_min(size, elf->image->size - offset);
	}
	urs_vec_free(&segments.list);
	return code;
}

/*
 * The function ends at the first instruction that execution cannot pass, unless
 * a conditional branch leads beyond it. Other jumps may be tail calls.
 */
u64 urs_function_extent(const struct urs_elf *elf, u64 start, u64 limit)
{
	const struct urs_arch *arch = urs_arch_of_elf(
		elf->header.e_machine,
		elf->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4);
	struct urs_bytes code = code_at(elf, start, urs_min(limit, EXTENT_MAX));
	u64 address = start, last_target = start;
	bool after_call = false;

	while (arch && address - start < code.size) {
		struct urs_instruction instruction;

		urs_decode(arch, &code, address, &instruction);
		/* Padding after a call shows that the call does not return. */
		if (after_call && instruction.is_padding &&
		    address > last_target)
			return address - start;
		if (!instruction.size)
			return 0;
		address += instruction.size;
		after_call = instruction.flow == URS_FLOW_CALL;
		if (instruction.flow == URS_FLOW_BRANCH) {
			if (instruction.target - start < code.size)
				last_target = urs_max(last_target,
						      instruction.target);
		} else if (instruction.flow != URS_FLOW_NEXT && !after_call &&
			   address > last_target) {
			return address - start;
		}
	}
	return 0;
}
