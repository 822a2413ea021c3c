// SPDX-License-Identifier: GPL-2.0
#include "runtimes/go/go.h"

#include "runtimes/go/find_stacks.h"
#include "runtimes/go/table.h"
#include "unwind/binary.h"

struct go_file {
	struct urs_runtime_file base;
	struct urs_go_table table;
};

static const struct urs_go_table *table_of(const struct urs_runtime_file *file)
{
	return &((const struct go_file *)file)->table;
}

static struct urs_runtime_file *go_open(struct urs_binary *binary)
{
	struct urs_bytes bytes = urs_binary_section(binary, ".gopclntab");
	struct go_file file = { .base.runtime = &urs_go_runtime };

	if (!bytes.size)
		bytes = urs_binary_section(binary, ".data.rel.ro.gopclntab");
	urs_go_table_init(&file.table, binary->arch, &bytes);
	return file.table.nr_functions ? urs_memdup(&file, sizeof(file)) : NULL;
}

static void go_close(struct urs_runtime_file *file)
{
	free(file);
}

static bool go_find_row(const struct urs_runtime_file *file, u64 address,
			struct urs_row *row)
{
	return urs_go_find_row(table_of(file), address, row);
}

static const char *go_find_function(const struct urs_runtime_file *file,
				    u64 address, u64 *start)
{
	return urs_go_find_name(table_of(file), address, start);
}

const struct urs_runtime urs_go_runtime = {
	.add_stack_ops = urs_go_add_stack_ops,
	.open = go_open,
	.close = go_close,
	.find_row = go_find_row,
	.find_function = go_find_function,
};
