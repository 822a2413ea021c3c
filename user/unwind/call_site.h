/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_CALL_SITE_H
#define URS_UNWIND_CALL_SITE_H

#include "unwind/analyze/patterns.h"
#include "unwind/code_address.h"

/* The instruction before what may be a return address. */
struct urs_call_site {
	bool is_readable; /* false in JIT code, and if the file is lost */
	enum urs_preceding preceding;
	/* For a direct call. Addresses are relative to the return address. */
	s64 target;
	bool has_reach;
	struct urs_reach reach; /* of the function that it calls */
};

void urs_call_site_read(const struct urs_code_address *code,
			struct urs_call_site *site);
/* Adds @site->reach, which is slow to find, for a direct call. */
void urs_call_site_find_reach(const struct urs_code_address *code,
			      struct urs_call_site *site);

#endif
