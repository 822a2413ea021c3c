// SPDX-License-Identifier: GPL-2.0
#include "cmd/common/probe.h"

#include <errno.h>

#include "base/error.h"
#include "base/text.h"
#include "object/find/library_path.h"
#include "source/tracking/proc_scan.h"
#include "symbols/elf/lookup.h"

static char *search_mappings(const struct urs_ids *ids, const char *name)
{
	struct urs_round round = { .time = UINT64_MAX };
	struct urs_change_queue queue = {};
	char *path = NULL;

	urs_vec_for_each(id, &ids->list)
		urs_proc_scan(*id, 0, &queue);
	urs_change_queue_release(&queue, NULL, NULL, &round);
	for (size_t i = 0; i < round.nr_changes && !path; i++) {
		const struct urs_change *change = &round.changes[i];
		const char *mapped = change->type == URS_CHANGE_MAP ?
					     change->map.file.path :
					     NULL;

		if (mapped && !strcmp(urs_text_basename(mapped), name))
			path = urs_format("/proc/%u/root%s", change->tid,
					  mapped);
	}
	urs_change_queue_free(&queue);
	return path;
}

static char *find_program(const char *name)
{
	return strchr(name, '/') ? urs_strdup(name) :
				   urs_find_elf(getenv("PATH"), name, 0);
}

static char *find_file(const struct urs_session_options *options,
		       const char *name)
{
	urs_autofree char *program =
		options->command ? find_program(options->command[0]) : NULL;
	urs_autofree char *libraries = urs_library_path(program);
	int machine = program ? urs_elf_machine_of(program) : 0;
	char *path;

	machine = machine ?: urs_elf_machine_of("/proc/self/exe");
	if (strchr(name, '/'))
		return urs_strdup(name);
	if (program && !strcmp(urs_text_basename(program), name))
		return urs_strdup(program);
	path = search_mappings(&options->source.pids, name);
	path = path ?: search_mappings(&options->source.tids, name);
	path = path ?: urs_find_elf(".", name, 0);
	path = path ?: urs_find_elf(libraries, name, machine);
	return path ?: find_program(name);
}

int urs_probe_resolve(const struct urs_session_options *options,
		      const char *function, char **path, u64 *offset)
{
	urs_autofree char *name = urs_strdup(function);
	char *symbol = name;

	strsep(&symbol, ":");
	*path = find_file(options, name);
	if (!*path)
		return urs_fail(
			-ENOENT,
			"--at: no program or library '%s' was found: give its path",
			name);
	if (urs_symbol_lookup(*path, symbol, offset))
		return urs_fail(-ENOENT, "--at: %s", urs_error_text());
	return 0;
}
