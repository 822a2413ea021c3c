/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_JIT_MAP_H
#define URS_SYMBOLS_JIT_MAP_H

#include "symbols/jit/query.h"

/* Only this much at the end of a map is read. */
#define URS_JIT_BYTES_MAX (256 * MIB)

/*
 * A perf-PID.map: lines of "START SIZE name". A line holds from when it is
 * written until a later one covers its addresses. Names stay in the file until
 * they are needed.
 */
struct urs_jit_map;

/* Takes over @fd. With @recorded, nothing tells when a line was written. */
struct urs_jit_map *urs_jit_map_new(int fd, bool recorded);
void urs_jit_map_free(struct urs_jit_map *map);

/*
 * Reads what has been added; all of it if the file was written anew. Returns
 * how many bytes that was, which is at most about @limit.
 */
u64 urs_jit_map_update(struct urs_jit_map *map, u64 limit);
/* Whether the limit has left lines unread, any of which may replace a name. */
bool urs_jit_map_is_behind(const struct urs_jit_map *map);
bool urs_jit_map_find(struct urs_jit_map *map,
		      const struct urs_jit_query *query,
		      struct urs_jit_code *code);

/* Whether the file has complete lines, but none in the right format. */
bool urs_jit_map_is_garbage(const struct urs_jit_map *map);
bool urs_jit_map_is_deleted(const struct urs_jit_map *map);
size_t urs_jit_map_memory(const struct urs_jit_map *map);

#endif
