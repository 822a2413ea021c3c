/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ANALYZE_PATH_H
#define URS_UNWIND_ANALYZE_PATH_H

#include "unwind/arch/arch.h"

/* Symbolic execution of one path: its effect on the registers and the stack. */

#define URS_PATH_MAX_STORES 32
#define URS_PATH_MAX_LOADS 2

/*
 * A value in terms of the registers at the path's start. It is @base plus the
 * first offset; each load then reads the word there and adds the next offset.
 * A result that the analysis does not follow gets a new @base, which is no
 * register's number, so that it can still be compared with its copies.
 */
struct urs_symbolic_value {
	u32 base;
	u32 nr_loads;
	s32 offsets[URS_PATH_MAX_LOADS + 1];
};

struct urs_store {
	struct urs_symbolic_value address;
	struct urs_symbolic_value value;
};

struct urs_path {
	const struct urs_arch *arch;
	u64 ip;
	bool is_uncertain; /* the program may be unable to take this path */
	u32 next_base;
	struct urs_symbolic_value
		call_sp; /* the highest stack pointer at a call */
	struct urs_symbolic_value regs[URS_REGS_MAX];
	unsigned int nr_stores;
	struct urs_store stores[URS_PATH_MAX_STORES];
};

void urs_path_init(struct urs_path *path, const struct urs_arch *arch, u64 ip);
void urs_path_apply(struct urs_path *path,
		    const struct urs_instruction *instruction);
/* Assumes that a call returns, and that it follows the calling convention. */
void urs_path_skip_call(struct urs_path *path);

struct urs_symbolic_value urs_path_add(struct urs_path *path,
				       struct urs_symbolic_value value,
				       s64 offset);
struct urs_symbolic_value urs_path_load(struct urs_path *path,
					struct urs_symbolic_value address);

/* Whether @a is @b plus a constant, which is then left in @distance. */
bool urs_value_distance(struct urs_symbolic_value a,
			struct urs_symbolic_value b, s32 *distance);

/* The value that @reg had at the path's start. */
static inline struct urs_symbolic_value urs_initial_value(u8 reg)
{
	return (struct urs_symbolic_value){ .base = reg };
}

static inline bool urs_values_equal(struct urs_symbolic_value a,
				    struct urs_symbolic_value b)
{
	return !__builtin_memcmp(&a, &b, sizeof(a));
}

/* How far the stack pointer has moved up. False if that is not a constant. */
static inline bool urs_path_sp_change(const struct urs_path *path, s32 *change)
{
	return urs_value_distance(path->regs[path->arch->sp],
				  urs_initial_value(path->arch->sp), change);
}

#endif
