/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_CONFIG_H
#define URS_SOURCE_CONFIG_H

#include <stdio.h>

#include "base/parse.h"
#include "source/events/list.h"

enum urs_source_kind {
	URS_SOURCE_AUTO, /* the device, or perf where the module is not loaded */
	URS_SOURCE_DEVICE,
	URS_SOURCE_PERF,
};

#define URS_DEFAULT_FREQUENCY 999
/* As a frequency: the highest that the source allows. */
#define URS_FREQUENCY_MAX UINT64_MAX

struct uregsample_stack_op;
struct urs_change;
struct urs_source_info;

/* What to sample, live. Zero means the default everywhere. */
struct urs_source_config {
	enum urs_source_kind kind;

	/* None: cycles, or cpu-clock without a PMU. */
	struct urs_event_list events;
	u64 frequency;
	u64 period;
	bool user_only;
	u64 min_block; /* ns: leave out shorter waits */
	bool wakers; /* also sample whoever ends a wait */

	/* With neither pids nor tids: every task. */
	struct urs_ids pids; /* with their threads and all their descendants */
	bool no_inherit; /* @pids without their descendants */
	struct urs_ids tids;
	struct urs_ids cpus;
	const char *cgroup; /* a folder, or a path below the cgroup2 mount */
	bool has_uid;
	u32 uid; /* with @has_uid: only the tasks of this real user */
	/* The only pid is a child of ours: start sampling at its exec. */
	bool from_exec;
	u64 delay; /* ns until sampling starts */
	bool with_idle;
	bool with_cgroup_ids;

	u64 stack_size;
	u64 buffer_size; /* of each CPU; by default, CPUs share their rings */
	u64 queue_size; /* of each of our queues behind the rings */
	/* How long samples may wait to be read, in ns, for fewer wake-ups. */
	u64 max_wait;
	bool no_deltas;
	u64 max_rate; /* samples a second on each CPU */
	double cpu_budget; /* percent */
	/* If not NULL, gets a raw capture of the records, as one thread reads them. */
	FILE *capture;
	bool verbose; /* print the settings in effect, and the final counts */

	/*
	 * The module's program that finds a runtime's other stacks, from
	 * urs_runtimes_configure(). It is left out where we may not use it.
	 */
	const struct uregsample_stack_op *stack_ops;
	u32 stack_op_count;
	/*
	 * If not NULL, a source that takes recipes calls this before its first
	 * sample, with what is known of the processes that are already there.
	 */
	void (*prepare)(const struct urs_source_info *info,
			const struct urs_change *changes, size_t nr_changes,
			void *data);
	void *prepare_data;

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

/* Names a feature in @config that only the module has, or returns NULL. */
const char *
urs_source_config_needs_module(const struct urs_source_config *config);

/* "device", "perf" or "auto". */
int urs_source_kind_parse(const char *text, enum urs_source_kind *kind);

/* How often to sample an event. If both are 0, at the default frequency. */
struct urs_event_rate {
	u64 frequency;
	u64 period;
};

struct urs_event_rate
urs_source_config_rate(const struct urs_source_config *config,
		       const struct urs_event_config *event);

#endif
