// SPDX-License-Identifier: GPL-2.0
#include "unwind/code_address.h"

#include "unwind/binary.h"

bool urs_code_address_in_file(const struct urs_code_address *code,
			      struct urs_file_address *file)
{
	const struct urs_mapping *mapping = code->mapping;
	u64 offset = urs_mapping_offset(mapping, code->ip - code->is_return);
	u64 address;

	file->binary = mapping->object ? urs_binary_of(mapping->object) : NULL;
	if (!file->binary ||
	    !urs_segments_to_address(&file->binary->segments, offset, &address))
		return false;
	file->arch = code->arch;
	file->code = urs_binary_segment(file->binary, address);
	file->ip = address + code->is_return;
	file->is_return = code->is_return;
	return true;
}

struct urs_analysis urs_file_analysis(const struct urs_file_address *file)
{
	return (struct urs_analysis){
		.arch = file->arch,
		.code = &file->code,
		.ip = file->ip,
		.after_call = file->is_return &&
			      urs_file_preceding(file) != URS_AFTER_SYSCALL,
		.function = urs_binary_symbol(file->binary,
					      urs_file_instruction(file)),
	};
}
