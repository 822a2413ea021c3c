// SPDX-License-Identifier: GPL-2.0
/* The input is the records of a jitdump file. */
#include <assert.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "symbols/jit/dump.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const u32 header[10] = { 0x4a695444, 1, sizeof(header) };
	int fd = memfd_create("dump", 0);
	struct urs_jit_dump *dump = urs_jit_dump_new(fd);

	urs_write_all(fd, header, sizeof(header));
	urs_write_all(fd, data, size / 2);
	urs_jit_dump_update(dump, UINT64_MAX);
	urs_write_all(fd, data + size / 2, size - size / 2);
	urs_jit_dump_update(dump, UINT64_MAX);
	for (size_t at = 0; at + sizeof(u64) <= urs_min(size, 512); at += 4) {
		struct urs_jit_query query = { .time = at % 8 };
		struct urs_jit_code code;

		memcpy(&query.address, data + at, sizeof(u64));
		if (urs_jit_dump_find(dump, &query, &code))
			assert(*code.name && code.start <= query.address &&
			       (!code.source || strlen(code.source)));
	}
	urs_jit_dump_free(dump);
	return 0;
}
