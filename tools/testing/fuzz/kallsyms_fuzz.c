// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <sys/mman.h>

#include "base/file.h"
#include "symbols/kernel/kallsyms.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	urs_autoclose int fd = memfd_create("kallsyms", 0);
	struct urs_kallsyms kallsyms = {};
	struct urs_kernel_symbol symbol;

	urs_write_all(fd, data, size);
	urs_kallsyms_read(&kallsyms, fd, NULL);
	urs_vec_for_each(function, &kallsyms.functions.list) {
		if (!urs_kallsyms_find(&kallsyms, function->start, &symbol))
			continue;
		assert(symbol.start == function->start && *symbol.name);
		assert(strlen(symbol.name) + strlen(symbol.module) < size);
	}
	urs_kallsyms_address(&kallsyms, "_text");
	urs_kallsyms_free(&kallsyms);
	return 0;
}
