/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_JIT_JIT_H
#define URS_SYMBOLS_JIT_JIT_H

#include "base/types.h"

/* The JIT maps of all processes, each found as its process would see it. */
struct urs_jit;

/*
 * With @recorded, the processes ran in the past, so /proc is not consulted.
 * @rate limits the bytes read in a second; a map gives no names until all of it
 * has been read.
 */
struct urs_jit *urs_jit_new(bool recorded, u64 rate);
void urs_jit_free(struct urs_jit *jit);

/* The name of the code at @address, or NULL. Valid until the next call. */
const char *urs_jit_find(struct urs_jit *jit, u32 pid, u64 address, u64 *start);

void urs_jit_refresh(struct urs_jit *jit);
void urs_jit_forget(struct urs_jit *jit, u32 pid);

#endif
