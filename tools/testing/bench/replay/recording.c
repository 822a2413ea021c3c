// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "bench/replay/rounds.h"
#include "maps/processes.h"
#include "runtimes/runtimes.h"
#include "unwind/unwind.h"

/* Thread-local data, which lies between a thread's root frame and its top. */
#define ABOVE_ROOT 512

static struct urs_processes *processes;
static struct urs_unwinder *unwinder;

static void add_change(struct recording *recording,
		       const struct urs_change *change)
{
	struct stored_change stored = { *change };

	if (change->type == URS_CHANGE_CGROUP)
		return;
	if (change->type == URS_CHANGE_MAP && change->map.file.path)
		snprintf(stored.path, sizeof(stored.path), "%s",
			 change->map.file.path);
	*urs_vec_push(&recording->changes) = stored;
}

/* perf copies on beyond a stack's top, where the module stops. */
static u64 size_to_top(const struct urs_record *record)
{
	const struct urs_window *stack = record->sample.user.windows;
	struct urs_backtrace backtrace;
	struct urs_task_view task;

	urs_processes_find(processes, record->pid, record->tid, record->time,
			   &task);
	urs_unwind(unwinder, task.space, &record->sample.user, &backtrace);
	if (backtrace.end != URS_END_ROOT || backtrace.count < 2)
		return stack->size;
	return urs_min(stack->size, backtrace.frames[backtrace.count - 2].cfa +
					    ABOVE_ROOT - stack->start);
}

static void add_sample(struct recording *recording,
		       const struct urs_record *record)
{
	const struct urs_sample *sample = &record->sample;
	const struct urs_chain *chain = &sample->chains[URS_CONTEXT_KERNEL];
	const struct urs_window *stack = sample->user.windows;
	struct stored_sample stored = {
		.time = record->time,
		.period = sample->period,
		.pid = record->pid,
		.tid = record->tid,
		.cpu = record->cpu,
		.chain_length = chain->count,
	};

	if (chain->count)
		stored.chain = urs_memdup(chain->addresses,
					  chain->count * sizeof(u64));
	if (sample->no_user == URS_END_ROOT)
		stored.regs = sample->user.regs;
	if (stored.regs.valid && sample->user.nr_windows &&
	    stack->start % 8 == 0) {
		stored.stack_start = stack->start;
		stored.stack_size = size_to_top(record) / 8 * 8;
		stored.stack = urs_memdup(stack->bytes, stored.stack_size);
	}
	*urs_vec_push(&recording->samples) = stored;
}

static int add_round(struct recording *recording, struct urs_source *source,
		     const struct urs_round *round)
{
	struct urs_record record;
	struct urs_ids gone = {};
	int found = 0;

	urs_processes_update(processes, round, &gone);
	urs_vec_free(&gone.list);
	for (size_t i = 0; i < round->nr_changes; i++)
		add_change(recording, &round->changes[i]);
	for (u32 i = 0; i < round->nr_partitions && !found; i++)
		while ((found = urs_source_next_record(source, i, &record)) > 0)
			if (record.type == URS_RECORD_SAMPLE)
				add_sample(recording, &record);
	return found;
}

static int compare_times(const void *left, const void *right)
{
	const struct stored_sample *a = left, *b = right;

	return urs_compare(a->time, b->time);
}

void recording_load(const char *path, struct recording *recording)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), more;
	struct urs_source *source;
	struct urs_round round;
	char start[16];

	if (fd < 0 || read(fd, start, sizeof(start)) != sizeof(start))
		err(1, "%s", path);
	if (urs_source_open_file(fd, path, start, sizeof(start), &source))
		errx(1, "%s", urs_error_text());
	*recording = (struct recording){};
	processes = urs_processes_new();
	unwinder = urs_unwinder_new(URS_ENGINE_FAST, urs_runtimes);
	while ((more = urs_source_next_round(source, &round)))
		if (more < 0 || add_round(recording, source, &round))
			errx(1, "%s", urs_error_text());
	if (!recording->samples.count)
		errx(1, "%s: no samples", path);
	urs_vec_sort(&recording->samples, compare_times);
	urs_unwinder_free(unwinder);
	urs_processes_free(processes);
	urs_source_free(source);
}
