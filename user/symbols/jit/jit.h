/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_JIT_JIT_H
#define URS_SYMBOLS_JIT_JIT_H

#include "symbols/jit/query.h"

/* The perf maps and jitdumps of all processes. */
struct urs_jit;

/*
 * With @recorded, the processes ran in the past, so /proc is not consulted.
 * @rate limits the bytes read in a second; a map gives no names until all of it
 * has been read.
 */
struct urs_jit *urs_jit_new(bool recorded, u64 rate);
void urs_jit_free(struct urs_jit *jit);

bool urs_jit_find(struct urs_jit *jit, const struct urs_jit_query *query,
		  struct urs_jit_code *code);

void urs_jit_refresh(struct urs_jit *jit);
void urs_jit_forget(struct urs_jit *jit, u32 pid);

#endif
