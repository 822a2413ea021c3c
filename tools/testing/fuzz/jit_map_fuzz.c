// SPDX-License-Identifier: GPL-2.0
/* A map that is read as it grows must end up like one that is read at once. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "symbols/jit/map.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void compare(struct urs_jit_map *grown, struct urs_jit_map *whole,
		    u64 address)
{
	struct urs_jit_query query = { .address = address, .time = UINT64_MAX };
	struct urs_jit_code code, other;
	bool found = urs_jit_map_find(whole, &query, &code);

	assert(found == urs_jit_map_find(grown, &query, &other));
	assert(!found ||
	       (*code.name && code.start <= address &&
		code.start == other.start && !strcmp(code.name, other.name)));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int fd = memfd_create("map", 0);
	struct urs_jit_map *grown = urs_jit_map_new(fd, false);
	struct urs_jit_map *whole = urs_jit_map_new(dup(fd), false);

	urs_write_all(fd, data, size / 2);
	urs_jit_map_update(grown, URS_JIT_BYTES_MAX);
	urs_write_all(fd, data + size / 2, size - size / 2);
	urs_jit_map_update(grown, URS_JIT_BYTES_MAX);
	urs_jit_map_update(whole, URS_JIT_BYTES_MAX);
	for (u64 address = 0; address < 0x2100; address += 0x202)
		compare(grown, whole, address);
	for (size_t at = 0; at < urs_min(size, 256); at++) {
		char digits[20] = {};

		memcpy(digits, data + at, urs_min(size - at, 18));
		compare(grown, whole, strtoull(digits, NULL, 16));
	}
	urs_jit_map_free(grown);
	urs_jit_map_free(whole);
	return 0;
}
