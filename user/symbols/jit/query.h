/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_JIT_QUERY_H
#define URS_SYMBOLS_JIT_QUERY_H

#include "base/types.h"

/* For a sample whose clock cannot be compared with CLOCK_MONOTONIC. */
#define URS_JIT_ANY_TIME 0

/* A JIT reuses addresses, so a name depends on the time of the sample. */
struct urs_jit_query {
	u32 pid;
	u64 address;
	u64 time;
	const char *dump_path; /* of the jitdump that the process maps, or NULL */
};

/* The texts are valid until the next query. */
struct urs_jit_code {
	const char *name; /* "a | b" if the time does not tell which */
	u64 start;
	const char *source; /* or NULL */
	u32 line;
	bool guessed; /* newer code may have replaced it */
};

#endif
