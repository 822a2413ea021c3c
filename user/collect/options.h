/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_OPTIONS_H
#define URS_COLLECT_OPTIONS_H

#include "unwind/unwind.h"

struct urs_collect_options {
	enum urs_engine engine;
	bool no_inline;
	u64 jit_rate; /* see struct urs_symbolizer_options */
	u64 min_block; /* ns: shorter waits are dropped */
	u32 threads; /* that unwind; 0 chooses by the number of CPUs */
};

#endif
