/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ANALYZE_ANALYZE_H
#define URS_UNWIND_ANALYZE_ANALYZE_H

#include "model/user_state.h"
#include "unwind/arch/arch.h"

#define URS_ANALYZE_MAX_INSTRUCTIONS 32768
#define URS_ANALYZE_MAX_LOOK_BACK (8 * KIB)

/* An address whose row is to be derived from the instructions around it. */
struct urs_analysis {
	const struct urs_arch *arch;
	const struct urs_bytes *code;
	u64 ip;
	bool after_call; /* @ip is a return address */
	struct urs_range function; /* either bound is 0 if unknown */
	bool prefers_sp; /* as the base of the CFA, to a frame pointer */
};

/* Each returns false, and leaves @row unchanged, if it finds no path. */

/* By a path from the address to a return. */
bool urs_analyze_to_return(const struct urs_analysis *analysis,
			   struct urs_row *row);
/* By a path from the function's start, which must be known, to the address. */
bool urs_analyze_from_entry(const struct urs_analysis *analysis,
			    struct urs_row *row);
/*
 * By the better of the two, with a search for the start if need be. The row is
 * proved if both agree, or if the path to the return assumes nothing.
 */
bool urs_analyze_row(const struct urs_analysis *analysis, struct urs_row *row);

#endif
