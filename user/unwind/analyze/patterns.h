/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ANALYZE_PATTERNS_H
#define URS_UNWIND_ANALYZE_PATTERNS_H

#include "unwind/analyze/analyze.h"

/* Recognises kinds of code by what their instructions do. */

/* Whether the address is in the start-up code at @entry, which has no caller. */
bool urs_code_is_start_up(const struct urs_analysis *analysis, u64 entry);

/*
 * Whether the address follows a coroutine's first call: a computed call in a
 * function that has made no frame and never returns.
 */
bool urs_code_starts_coroutine(const struct urs_analysis *analysis);

/* Whether the code at the address makes a call and never returns, as to exit(). */
bool urs_code_never_returns(const struct urs_analysis *analysis);

/*
 * For a function that ends with __builtin_eh_return(), as libgcc's unwinder
 * does: whether it may have overwritten its saved registers and return address
 * with those of the exception's handler.
 */
bool urs_code_installs_handler(const struct urs_analysis *analysis);

/* Where a function can go without making a call. */
struct urs_reach {
	struct urs_range code; /* contains what it reaches by direct jumps */
	bool calls_other_file; /* by a tail call through the GOT */
	bool jumps_anywhere;
	u32 min_frame_size; /* at such a jump, without the return address */
};

/* For the function that starts at the address. */
void urs_code_reach(const struct urs_analysis *analysis,
		    struct urs_reach *reach);

#endif
