/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ANALYZE_PATH_H
#define URS_UNWIND_ANALYZE_PATH_H

#include "unwind/arch/arch.h"

/* Symbolic execution of one path: its effect on the registers and the stack. */

#define URS_PATH_MAX_STORES 24

/* A value in terms of the registers at the path's start: base + offset. */
struct urs_symbolic_value {
	u8 base; /* URS_NO_REG: not known */
	bool loaded; /* the word that was at that address, plus @addend */
	s8 addend;
	s32 offset;
};

struct urs_store {
	struct urs_symbolic_value address;
	struct urs_symbolic_value value;
};

struct urs_path {
	u64 ip;
	struct urs_symbolic_value
		call_sp; /* the highest stack pointer at a call */
	struct urs_symbolic_value regs[URS_REGS_MAX];
	unsigned int nr_stores;
	struct urs_store stores[URS_PATH_MAX_STORES];
};

void urs_path_init(struct urs_path *path, u64 ip);
void urs_path_apply(struct urs_path *path,
		    const struct urs_instruction *instruction);
void urs_path_skip_call(const struct urs_arch *arch, struct urs_path *path);

/* The row for the start of a path that has reached a return. */
bool urs_path_row_at_return(const struct urs_arch *arch, struct urs_path *path,
			    struct urs_row *row);
/* The row for the end of a path that began at its function's entry. */
bool urs_path_row_from_entry(const struct urs_arch *arch,
			     const struct urs_path *path, struct urs_row *row);

#endif
