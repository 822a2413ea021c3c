/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_CODE_ADDRESS_H
#define URS_UNWIND_CODE_ADDRESS_H

#include "maps/space.h"
#include "unwind/analyze/analyze.h"

struct urs_binary;

/* The address of a frame's code in a process. */
struct urs_code_address {
	const struct urs_arch *arch;
	const struct urs_mapping *mapping;
	u64 ip;
	bool is_return; /* the frame's instruction is the one that ends at @ip */
};

/* The same, translated to the addresses of its ELF file. */
struct urs_file_address {
	const struct urs_arch *arch;
	struct urs_binary *binary;
	struct urs_bytes code; /* its segment */
	u64 ip;
	bool is_return;
};

/* False if it is in no segment of a file. @file->binary is set in any case. */
bool urs_code_address_in_file(const struct urs_code_address *code,
			      struct urs_file_address *file);

/* An address inside the frame's instruction. */
static inline u64 urs_file_instruction(const struct urs_file_address *file)
{
	return file->ip - file->is_return;
}

static inline enum urs_preceding
urs_file_preceding(const struct urs_file_address *file)
{
	return file->arch->preceding(&file->code, file->ip);
}

/* Prepares an analysis, with the bounds of the function's symbol. */
struct urs_analysis urs_file_analysis(const struct urs_file_address *file);

#endif
