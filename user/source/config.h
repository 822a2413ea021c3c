/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_CONFIG_H
#define URS_SOURCE_CONFIG_H

#include "base/parse.h"

enum urs_source_kind {
	URS_SOURCE_AUTO, /* the device, or perf where the module is not loaded */
	URS_SOURCE_DEVICE,
	URS_SOURCE_PERF,
};

#define URS_DEFAULT_FREQUENCY 999

/* What to sample, live. Zero means the default everywhere. */
struct urs_source_config {
	enum urs_source_kind kind;

	/* As for perf's -e. NULL: cycles, or cpu-clock without a PMU. */
	const char *event;
	u64 frequency;
	u64 period;
	bool user_only;
	/* Sample entries to the code at this offset of a file instead. */
	const char *probe_path;
	u64 probe_offset;
	const char *probe_name;

	bool no_on_cpu;
	bool off_cpu;
	u64 min_block; /* ns */

	/* With neither pids nor tids: every task. */
	struct urs_ids pids; /* with their threads and later children */
	struct urs_ids tids;
	struct urs_ids cpus;
	const char *cgroup; /* a folder, or a path below the cgroup2 mount */
	/* The one pid is a child that has yet to exec: start there. */
	bool from_exec;
	bool with_idle;
	bool with_cgroup_ids;

	u64 stack_size;
	u64 buffer_size; /* of each CPU */
	/* How long samples may wait to be read, in ns, for fewer wake-ups. */
	u64 max_wait;
	bool no_deltas;
	u64 max_rate; /* samples a second on each CPU */
	double cpu_budget; /* percent */

	/* Masks of registers. */
	u64 user_regs;
	u64 interrupted_regs;
	u64 precise_regs;
};

static inline bool
urs_source_config_has_tasks(const struct urs_source_config *config)
{
	return config->pids.list.count || config->tids.list.count;
}

/* Names what only the module can do of it; NULL if there is nothing. */
const char *
urs_source_config_needs_module(const struct urs_source_config *config);

/* "device", "perf" or "auto". */
int urs_source_kind_parse(const char *text, enum urs_source_kind *kind);

#endif
