/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_JIT_DUMP_H
#define URS_SYMBOLS_JIT_DUMP_H

#include "symbols/jit/query.h"

/*
 * A jitdump file, as tools/perf/Documentation/jitdump-specification.txt in Linux
 * describes it. Unlike a perf map, it has times and source lines.
 */
struct urs_jit_dump;

/* Whether @path is named as a jitdump is: jit-PID.dump. */
bool urs_is_jit_dump(const char *path);

/* Takes over @fd. Reads nothing yet. */
struct urs_jit_dump *urs_jit_dump_new(int fd);
void urs_jit_dump_free(struct urs_jit_dump *dump);
/* Reads up to @limit of the records that have been added. */
void urs_jit_dump_update(struct urs_jit_dump *dump, u64 limit);
bool urs_jit_dump_find(struct urs_jit_dump *dump,
		       const struct urs_jit_query *query,
		       struct urs_jit_code *code);
size_t urs_jit_dump_memory(const struct urs_jit_dump *dump);

#endif
