/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_CONFIG_H
#define URS_SOURCE_CONFIG_H

#include "base/parse.h"
#include "source/event_spec.h"

enum urs_source_kind {
	URS_SOURCE_AUTO, /* the device, or perf where the module is not loaded */
	URS_SOURCE_DEVICE,
	URS_SOURCE_PERF,
};

#define URS_DEFAULT_FREQUENCY 999
#define URS_LIVE_EVENTS_MAX 16

struct urs_event_config {
	enum urs_event_kind kind;
	union {
		struct urs_event_spec counter;
		struct {
			const char *name; /* "FILE:SYMBOL", as typed */
			const char *path;
			u64 offset; /* of the first instruction, in the file */
		} function;
	};
};

struct urs_event_list {
	u32 count;
	struct urs_event_config items[URS_LIVE_EVENTS_MAX];
};

/* What to sample, live. Zero means the default everywhere. */
struct urs_source_config {
	enum urs_source_kind kind;

	/* None: cycles, or cpu-clock without a PMU. */
	struct urs_event_list events;
	const char *event;
	u64 frequency;
	u64 period;
	bool user_only;
	u64 min_block; /* ns: leave out shorter waits */

	/* With neither pids nor tids: every task. */
	struct urs_ids pids; /* with their threads and later children */
	struct urs_ids tids;
	struct urs_ids cpus;
	const char *cgroup; /* a folder, or a path below the cgroup2 mount */
	/* The only pid is a child of ours: start sampling at its exec. */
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

/* Names a feature in @config that only the module has, or returns NULL. */
const char *
urs_source_config_needs_module(const struct urs_source_config *config);

/* "device", "perf" or "auto". */
int urs_source_kind_parse(const char *text, enum urs_source_kind *kind);

int urs_event_list_add(struct urs_event_list *events,
		       const struct urs_event_config *event);
/* Appends the counters that @text names, as for perf's -e. */
int urs_event_list_parse(const char *text, struct urs_event_list *events);
/* The first event of that kind, or NULL. */
const struct urs_event_config *
urs_event_list_find(const struct urs_event_list *events,
		    enum urs_event_kind kind);

#endif
