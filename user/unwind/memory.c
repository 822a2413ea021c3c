// SPDX-License-Identifier: GPL-2.0
#include "unwind/memory.h"

/* Further than this from its window, an address is on some other stack. */
#define STACK_REACH (1024 * MIB)
#define RED_ZONE 128

static enum urs_end span_in_window(const struct urs_window *window, u64 address,
				   unsigned int size, struct urs_span *span)
{
	u64 start = window->start, end = start + window->size;
	u32 low = 0, high = window->nr_holes;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (window->holes[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low)
		start = urs_max(start, window->holes[low - 1].end);
	if (low < window->nr_holes)
		end = urs_min(end, window->holes[low].start);
	if (start > address || end < address || end - address < size)
		return URS_END_STACK_HOLE;
	span->start = start;
	span->size = end - start;
	span->bytes = window->bytes + (start - window->start);
	return 0;
}

/* Why @window lacks @address, if the address seems to be on its stack; or 0. */
static enum urs_end why_not_in(const struct urs_window *window, u64 address)
{
	if (!window->size)
		return URS_END_STACK_HOLE;
	if (address - window->start >= STACK_REACH)
		return 0;
	if (window->cut)
		return URS_END_STACK_CUT;
	if (window->top_unknown)
		return URS_END_TOP_UNKNOWN;
	return window->ends_at_hole ? URS_END_STACK_HOLE : 0;
}

static enum urs_end why_outside(const struct urs_user_state *state, u64 address)
{
	u64 sp = state->regs.value[urs_machines[state->regs.machine].sp];

	if (state->nr_windows && sp - address - 1 < RED_ZONE)
		return URS_END_RED_ZONE;
	for (u32 i = 0; i < state->nr_windows; i++) {
		enum urs_end end = why_not_in(&state->windows[i], address);

		if (end)
			return end;
	}
	return state->nr_windows ? URS_END_OTHER_STACK : URS_END_STACK_HOLE;
}

enum urs_end urs_memory_span(const struct urs_user_state *state, u64 address,
			     unsigned int size, struct urs_span *span)
{
	for (u32 i = 0; i < state->nr_windows; i++) {
		const struct urs_window *window = &state->windows[i];

		if (window->size >= size &&
		    address - window->start <= window->size - size)
			return span_in_window(window, address, size, span);
	}
	return why_outside(state, address);
}

enum urs_end urs_memory_read(const struct urs_user_state *state, u64 address,
			     unsigned int size, u64 *value)
{
	struct urs_span span = {};
	enum urs_end end = urs_memory_span(state, address, size, &span);

	*value = 0;
	if (!end && span.bytes)
		memcpy(value, span.bytes + (address - span.start), size);
	return end;
}
