/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_MEMORY_H
#define URS_UNWIND_MEMORY_H

#include <string.h>

#include "model/end.h"
#include "model/user_state.h"

/* A part of a window without holes. */
struct urs_span {
	u64 start;
	u64 size;
	const u8 *bytes;
};

/*
 * The span around the @size bytes at @address. Like every function here that
 * returns an enum urs_end, it gives 0 for success and else why the stack ends.
 */
enum urs_end urs_memory_span(const struct urs_user_state *state, u64 address,
			     unsigned int size, struct urs_span *span);

/* A number of up to 8 bytes. */
enum urs_end urs_memory_read(const struct urs_user_state *state, u64 address,
			     unsigned int size, u64 *value);

_Static_assert(URS_END_ROOT == 0, "0 stands for success");

#endif
