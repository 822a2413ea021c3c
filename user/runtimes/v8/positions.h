/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_V8_POSITIONS_H
#define URS_RUNTIMES_V8_POSITIONS_H

#include "base/cursor.h"
#include "base/vec.h"
#include "runtimes/v8/layout.h"

#define URS_V8_NO_CHARACTER UINT32_MAX

/* The place in a script of the code from @offset on. */
struct urs_v8_position {
	s32 offset;
	u32 character; /* or URS_V8_NO_CHARACTER */
	u32 inlining; /* 0 in the code's own function, else an index plus 1 */
};

struct urs_v8_positions {
	URS_VEC(struct urs_v8_position) list; /* by offset */
};

/* Unpacks V8's SourcePosition. */
struct urs_v8_position urs_v8_position_of(u64 packed);

/* Decodes the source position table of bytecode or of optimized code. */
void urs_v8_positions_decode(const struct urs_v8_layout *layout,
			     struct urs_cursor table,
			     struct urs_v8_positions *positions);

/*
 * Turns the positions of @bytecode into those of its baseline code. @table has
 * the size of the prologue, which is returned, and of each bytecode's code.
 */
u32 urs_v8_positions_to_baseline(const struct urs_v8_layout *layout,
				 struct urs_cursor bytecode,
				 struct urs_cursor table,
				 struct urs_v8_positions *positions);

struct urs_v8_position
urs_v8_positions_find(const struct urs_v8_positions *positions, s64 offset);

#endif
