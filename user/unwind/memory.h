/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_MEMORY_H
#define URS_UNWIND_MEMORY_H

#include <string.h>

#include "model/end.h"
#include "model/user_state.h"
#include "unwind/arch/arch.h"

/* One frame's registers, and the memory that was copied. */
struct urs_frame_state {
	const struct urs_arch *arch;
	const struct urs_user_state *state;
	struct urs_regs regs;
};

/* A part of a window without holes. */
struct urs_span {
	u64 start;
	u64 size;
	const u8 *bytes;
};

/*
 * Finds the span around the @size bytes at @address. Missing memory is no error
 * but a reason for the stack to end, so this returns 0 or that reason.
 */
enum urs_end urs_memory_span(const struct urs_user_state *state, u64 address,
			     unsigned int size, struct urs_span *span);

/* Reads a number of up to 8 bytes. Returns 0 or an end reason. */
enum urs_end urs_memory_read(const struct urs_user_state *state, u64 address,
			     unsigned int size, u64 *value);

_Static_assert(URS_END_ROOT == 0, "0 stands for success");

#endif
