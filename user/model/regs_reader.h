/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MODEL_REGS_READER_H
#define URS_MODEL_REGS_READER_H

#include "base/cursor.h"
#include "model/machine.h"

/* Reads one word for each bit of @mask, and keeps those that @machine has. */
static inline void urs_regs_read(struct urs_cursor *cursor, u64 mask,
				 enum urs_machine machine,
				 struct urs_regs *regs)
{
	const struct urs_machine_info *info = &urs_machines[machine];

	regs->machine = machine;
	regs->valid = 0;
	for (; mask; mask &= mask - 1) {
		unsigned int reg = __builtin_ctzll(mask);
		u64 value = urs_cursor_u64(cursor);

		if (reg >= URS_REGS_MAX || !info->reg_names[reg])
			continue;
		regs->value[reg] = info->word_size == 4 ? (u32)value : value;
		regs->valid |= BIT_ULL(reg);
	}
}

#endif
