// SPDX-License-Identifier: GPL-2.0
#include "runtimes/runtimes.h"

#include "runtimes/go/go.h"
#include "runtimes/hotspot/hotspot.h"
#include "runtimes/ocaml/ocaml.h"
#include "runtimes/python/prepare.h"
#include "runtimes/python/python.h"
#include "runtimes/stack_program.h"
#include "runtimes/v8/v8.h"
#include "source/config.h"
#include "unwind/binary.h"

const struct urs_runtime *const urs_runtimes[] = {
	&urs_go_runtime,
	&urs_ocaml_runtime,
	NULL,
};

const struct urs_process_runtime *const urs_process_runtimes[] = {
	&urs_hotspot_runtime,
	&urs_python_runtime,
	&urs_v8_runtime,
	NULL,
};

static struct urs_stack_program stack_program = { URS_MACHINE_NATIVE };

static void build_stack_program(void)
{
	for (size_t i = 0; urs_runtimes[i]; i++)
		urs_runtimes[i]->add_stack_ops(&stack_program);
}

void urs_runtimes_configure(struct urs_source_config *config, char **command)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, build_stack_program);
	config->stack_ops = stack_program.ops;
	config->stack_op_count = stack_program.count;
	config->prepare = urs_python_prepare;
	config->prepare_data = command;
}

static const struct urs_runtime_file *file_of(struct urs_object *object)
{
	struct urs_binary *binary = urs_binary_of(object);

	return binary ? urs_binary_runtime(binary, urs_runtimes) : NULL;
}

const char *urs_runtime_function_name(struct urs_object *object, u64 address,
				      u64 *start)
{
	const struct urs_runtime_file *file = file_of(object);

	return file ? file->runtime->find_function(file, address, start) : NULL;
}

u32 urs_runtime_find_lines(struct urs_object *object, u64 address,
			   struct urs_source_line *lines, u32 max)
{
	const struct urs_runtime_file *file = file_of(object);

	return file ? file->runtime->find_lines(file, address, lines, max) : 0;
}
