// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/record/heap.h"

#include <math.h>

#include "base/error.h"
#include "cmd/common/options.h"
#include "heap/command.h"
#include "heap/probe_cost.h"

/* From this share of the targets' time on, the summary names a cheaper way. */
#define COSTLY_PERCENT 20

void urs_heap_recording_enable(struct urs_heap_recording *heap,
			       struct urs_session_options *options)
{
	static const struct urs_event_config event = { URS_EVENT_HEAP };

	heap->wanted = true;
	urs_option_check("--heap",
			 urs_event_list_add(&options->source.events, &event));
}

void urs_heap_recording_check(const struct urs_heap_recording *heap,
			      const struct urs_session_options *options)
{
	const struct urs_source_config *config = &options->source;

	if (!heap->wanted)
		return;
	if (config->events.count > 1)
		urs_usage_error(
			"--heap goes with no other event, whose profile its probes would distort");
	if (options->all || config->tids.list.count ||
	    config->cpus.list.count || config->cgroup || config->has_uid)
		urs_usage_error(
			"--heap needs whole processes: give a command or -p, without -a, -t, -C, -G or -u");
}

static void probe_command(struct urs_allocators *allocators, char **command)
{
	struct urs_strings files;

	urs_strings_init(&files);
	urs_command_find_files(command, &files);
	for (u32 id = 1; id < files.all.count; id++)
		urs_allocators_add_path(allocators,
					urs_strings_get(&files, id));
	urs_strings_free(&files);
}

void urs_heap_recording_begin(struct urs_heap_recording *heap,
			      const struct urs_session_options *options,
			      struct urs_source *source)
{
	if (!heap->wanted)
		return;
	heap->allocators.session_fd = source->heap_fd;
	heap->allocators.start_time =
		source->start_time - options->source.delay;
	if (options->source.pids.list.count)
		urs_allocators_add_processes(&heap->allocators,
					     &options->source.pids);
	else
		probe_command(&heap->allocators, options->command);
	source->on_round = urs_allocators_add_round;
	source->on_round_context = &heap->allocators;
}

void urs_heap_recording_end(struct urs_heap_recording *heap,
			    const struct urs_source *source)
{
	if (heap->wanted &&
	    urs_device_heap_totals(source->heap_fd, &heap->totals))
		urs_warn("%s", urs_error_text());
}

static void explain_cost(const struct urs_heap_totals *totals)
{
	double cost, percent;

	if (urs_heap_measure_probe_cost(&cost)) {
		urs_note("  %llu probe hits, whose cost is unknown: %s",
			 totals->probe_hits, urs_error_text());
		return;
	}
	percent =
		100 *
		((double)totals->probe_hits * cost + (double)totals->busy_ns) /
		(double)urs_max(totals->target_ns, 1);
	urs_note(
		"  the probes took at least %.*f%% of the targets' CPU time: %llu hits of %.2f us%s",
		percent < 1, fmin(percent, 100), totals->probe_hits, cost / 1e3,
		percent >= COSTLY_PERCENT ?
			"; -e page-faults shows growth for far less" :
			"");
}

void urs_heap_recording_summarize(const struct urs_heap_recording *heap,
				  const struct urs_summary *summary)
{
	const struct urs_heap_totals *totals = &heap->totals;

	if (!heap->wanted)
		return;
	if (!totals->probe_hits) {
		urs_note(
			"  no known allocator was called: a static program needs its symbols, and -e page-faults shows the growth of any heap");
		return;
	}
	if (!summary->samples && !summary->lost)
		urs_note("  too little was allocated for a sample: lower -c");
	if (summary->lost)
		urs_note("  live-bytes and peak-bytes lack the lost samples");
	if (totals->untracked)
		urs_note(
			"  the table of live blocks was full, so live-bytes and peak-bytes lack %llu samples: raise -c",
			totals->untracked);
	if (totals->missed_calls)
		urs_note(
			"  %llu calls were not seen to return, as after an exception, and count for nothing",
			totals->missed_calls);
	explain_cost(totals);
}
