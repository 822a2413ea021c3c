/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ABI_H
#define URS_UNWIND_ABI_H

#include "model/machine.h"

#define URS_NO_REG 0xff

/* What unwinding must know of a machine. Registers have perf's numbers. */
struct urs_abi {
	enum urs_machine machine;
	u8 word_size;
	u8 ip;
	u8 sp;
	u8 fp;
	u8 link; /* where a call leaves its return address, or URS_NO_REG */
	u8 nr_columns;
	const u8 *columns; /* the register for each DWARF number */
	u64 preserved; /* the registers that survive a call */
	u64 word_mask;
};

/* NULL for a machine that cannot be unwound. */
const struct urs_abi *urs_abi_of(enum urs_machine machine);

static inline u8 urs_abi_register(const struct urs_abi *abi, u64 column)
{
	return column < abi->nr_columns ? abi->columns[column] : URS_NO_REG;
}

/* Declares @reg, the number of each bit that is set in @mask. */
#define urs_for_each_reg(reg, mask)                           \
	for (u64 left_ = (mask), reg;                         \
	     left_ && ((reg) = __builtin_ctzll(left_), true); \
	     left_ &= left_ - 1)

#endif
