/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ANALYZE_SEARCH_H
#define URS_UNWIND_ANALYZE_SEARCH_H

#include "model/user_state.h"
#include "unwind/analyze/path.h"

#define URS_FUNCTION_ALIGNMENT 16

/* A search of the paths through a function, which steps over its calls. */
struct urs_search {
	const struct urs_bytes *code;
	u32 max_instructions;
	u64 goal; /* an address that ends the search, or 0 */
	u64 function_end; /* no path runs on into this address; or 0 */
	bool ignores_padding; /* continues past what looks like the function's end */
	/* At each return and indirect jump, if set. True ends the search. */
	bool (*at_exit)(struct urs_path *path, enum urs_flow flow, void *data);
	void *data;

	/* Results. */
	struct urs_range covered; /* contains every instruction visited */
	bool gave_up; /* a limit was reached */
};

/* Searches from @path on. If true, @path is the one that ended the search. */
bool urs_search_run(struct urs_search *search, struct urs_path *path);

/* Whether the instruction at @path->ip, after a call, is in the same function. */
bool urs_search_may_continue(const struct urs_search *search,
			     const struct urs_path *path);

#endif
