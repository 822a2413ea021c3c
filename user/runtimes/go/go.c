// SPDX-License-Identifier: GPL-2.0
#include "runtimes/go/go.h"

#include "runtimes/go/find_stacks.h"
#include "runtimes/go/locate.h"
#include "runtimes/go/rows.h"
#include "runtimes/go/switch_stack.h"

static const struct urs_go_table *table_of(const struct urs_runtime_file *file)
{
	return (const struct urs_go_table *)file;
}

static struct urs_runtime_file *go_open(struct urs_binary *binary)
{
	struct urs_go_table table;

	if (!urs_go_locate(binary, &table))
		return NULL;
	table.base.runtime = &urs_go_runtime;
	return urs_memdup(&table, sizeof(table));
}

static void go_close(struct urs_runtime_file *file)
{
	free(file);
}

static bool go_find_row(const struct urs_runtime_file *file, u64 ip,
			bool is_return, struct urs_row *row)
{
	return urs_go_find_row(table_of(file), ip, is_return, row);
}

static void go_switch_stack(const struct urs_runtime_file *file,
			    struct urs_runtime_step *step)
{
	urs_go_switch_stack(table_of(file), step);
}

static const char *go_find_function(const struct urs_runtime_file *file,
				    u64 address, u64 *start)
{
	struct urs_go_function function;

	if (!urs_go_find_function(table_of(file), address, &function))
		return NULL;
	*start = function.code.start;
	return function.name;
}

static u32 go_find_lines(const struct urs_runtime_file *file, u64 address,
			 struct urs_source_line *lines, u32 max)
{
	return urs_go_find_lines(table_of(file), address, lines, max);
}

const struct urs_runtime urs_go_runtime = {
	.add_stack_ops = urs_go_add_stack_ops,
	.open = go_open,
	.close = go_close,
	.find_row = go_find_row,
	.switch_stack = go_switch_stack,
	.find_function = go_find_function,
	.find_lines = go_find_lines,
};
