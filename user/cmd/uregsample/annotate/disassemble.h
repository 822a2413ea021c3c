/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_ANNOTATE_DISASSEMBLE_H
#define URS_CMD_UREGSAMPLE_ANNOTATE_DISASSEMBLE_H

#include "base/vec.h"
#include "model/machine.h"

struct urs_instruction {
	u64 address;
	u64 target; /* of a direct call or jump; else 0 */
	char text[128];
};

struct urs_instructions {
	URS_VEC(struct urs_instruction) list;
};

/*
 * Appends the instructions in @size bytes at @address. Bytes that do not decode
 * are given as data.
 */
int urs_disassemble(enum urs_machine machine, const u8 *bytes, size_t size,
		    u64 address, struct urs_instructions *instructions);

#endif
