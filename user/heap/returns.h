/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_HEAP_RETURNS_H
#define URS_HEAP_RETURNS_H

#include "base/map.h"
#include "symbols/elf/plt.h"
#include "unwind/binary.h"

/* Where a function's result is, at the instruction with which it ends. */
enum urs_return_kind {
	URS_RETURN_IN_RESULT = 1,
	URS_RETURN_IN_ARGUMENT, /* a tail call of memset(), for one */
};

/*
 * Finds where functions end, by following their code from the first instruction,
 * also through tail calls. So every address that it gives starts an instruction.
 * The caller sets the first three fields, and the rest to zero.
 */
struct urs_return_search {
	struct urs_binary *binary;
	const struct urs_symtab *symtab;
	struct urs_plt *plt;

	struct urs_map returns; /* an enum urs_return_kind for each address */
	struct urs_map
		targets; /* the addresses that functions or jumps start at */
	struct urs_map visited;
	URS_VEC(u64) pending;
};

void urs_return_search_add(struct urs_return_search *search, u64 function);
void urs_return_search_free(struct urs_return_search *search);

void urs_return_search_decode(const struct urs_return_search *search,
			      u64 address, struct urs_instruction *instruction);

#endif
