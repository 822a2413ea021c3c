// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/map.h"
#include "format/format.h"
#include "format/text/arguments.h"
#include "profile/languages.h"
#include "profile/summary.h"

#define VALUES_LISTED 20

static const char *unit_name(u32 unit)
{
	static const char *const names[] = {
		[URS_UNIT_EVENTS] = "events",
		[URS_UNIT_CPU_NS] = "cpu-ns",
		[URS_UNIT_OFF_CPU_NS] = "off-cpu-ns",
		[URS_UNIT_CALLS] = "calls",
		[URS_UNIT_BYTES] = "bytes",
		[URS_UNIT_OBJECTS] = "objects",
	};

	return unit < ARRAY_SIZE(names) ? names[unit] : "unknown";
}

static void put_text(struct urs_json *json, const char *key,
		     const struct urs_profile *profile, u32 text)
{
	urs_json_string(json, key,
			text ? urs_profile_text(profile, text) : NULL);
}

static void put_percentages(struct urs_json *json,
			    const struct urs_summary *summary)
{
	double complete = urs_summary_percent_complete(summary);
	double guessed = urs_summary_percent_guessed(summary);

	urs_json_open_object(json, "percent_by_weight");
	urs_json_double(json, "complete", complete);
	urs_json_double(json, "proved",
			complete > guessed ? complete - guessed : 0);
	urs_json_double(json, "guessed", guessed);
	urs_json_double(json, "lost", urs_summary_percent_lost(summary));
	urs_json_open_object(json, "ends");
	for (unsigned int end = 0; end <= URS_END_COUNT; end++)
		if (summary->ends[end])
			urs_json_double(json, urs_end_describe(end)->name,
					urs_summary_percent_ended(summary,
								  end));
	urs_json_close_object(json);
	urs_json_close_object(json);
}

static void put_counts(struct urs_json *json, const struct urs_profile *profile)
{
	const struct urs_counters *counters = &profile->counters;
	struct urs_summary summary = {};

	urs_summary_add(&summary, profile, 0);
	urs_json_u64(json, "samples", summary.samples);
	urs_json_u64(json, "lost", summary.lost);
	urs_json_u64(json, "complete", summary.complete);
	urs_json_u64(json, "ring_bytes", counters->ring_bytes);
	urs_json_u64(json, "throttles", counters->throttles);
	urs_json_u64(json, "lost_map_events", counters->lost_map_events);
	urs_json_open_object(json, "lost_by_cause");
	for (int loss = 0; loss < URS_LOSS_COUNT; loss++)
		urs_json_u64(json, urs_loss_name(loss), counters->lost[loss]);
	urs_json_close_object(json);
	urs_json_open_object(json, "ends");
	for (unsigned int end = 0; end <= URS_END_COUNT; end++)
		if (summary.ends[end])
			urs_json_u64(json, urs_end_describe(end)->name,
				     summary.ends[end]);
	urs_json_close_object(json);
	put_percentages(json, &summary);
}

static void put_stack_counts(struct urs_json *json,
			     const struct urs_profile *profile)
{
	urs_autofree u32 *depths = urs_alloc(profile->nodes.count, sizeof(u32));
	urs_autofree bool *guessed = urs_alloc(profile->nodes.count, 1);
	struct urs_map pids = {}, tids = {}, stacks = {};
	u64 frames = 0, deepest = 0, nr_guessed = 0;

	for (u32 id = 1; id < profile->nodes.count; id++) {
		const struct urs_node *node = urs_profile_node(profile, id);
		u32 flags =
			urs_profile_location(profile, node->location)->flags;

		depths[id] = depths[node->parent] + 1;
		guessed[id] = guessed[node->parent] ||
			      (flags & URS_LOCATION_GUESSED);
	}
	urs_vec_for_each(sample, &profile->samples) {
		const struct urs_thread *thread =
			urs_profile_thread(profile, sample->thread);

		if (sample->flags & URS_SAMPLE_LOST)
			continue;
		urs_map_set(&pids, thread->pid, 1);
		urs_map_set(&tids, thread->tid, 1);
		urs_map_set(&stacks, sample->stack, 1);
		frames += (u64)depths[sample->stack] * (1 + sample->repeats);
		deepest = urs_max(deepest, depths[sample->stack]);
		nr_guessed += guessed[sample->stack] ? 1 + sample->repeats : 0;
	}
	urs_json_u64(json, "guessed", nr_guessed);
	urs_json_u64(json, "processes", pids.count);
	urs_json_u64(json, "threads", tids.count);
	urs_json_u64(json, "stacks", stacks.count);
	urs_json_u64(json, "frames", frames);
	urs_json_u64(json, "max_depth", deepest);
	urs_map_free(&pids);
	urs_map_free(&tids);
	urs_map_free(&stacks);
}

/* The kinds of frame of one language that a stack has. */
enum {
	HAS_FRAME = 1 << 0,
	HAS_NAMELESS = 1 << 1, /* it stands for frames that are missing */
	HAS_GUESSED = 1 << 2,
};

static void put_language(struct urs_json *json,
			 const struct urs_profile *profile,
			 const struct urs_language_info *language)
{
	urs_autofree u8 *stacks = urs_alloc(profile->nodes.count, 1);
	u64 samples = 0, complete = 0, guessed = 0;

	for (u32 id = 1; id < profile->nodes.count; id++) {
		const struct urs_node *node = urs_profile_node(profile, id);
		const struct urs_location *location =
			urs_profile_location(profile, node->location);

		stacks[id] = stacks[node->parent];
		if (!(location->flags & language->flag))
			continue;
		stacks[id] |= HAS_FRAME;
		if (!urs_profile_function(profile, location->function)->name)
			stacks[id] |= HAS_NAMELESS;
		if (location->flags & URS_LOCATION_GUESSED)
			stacks[id] |= HAS_GUESSED;
	}
	urs_vec_for_each(sample, &profile->samples) {
		u8 has = stacks[sample->stack];
		u64 count = has ? 1 + sample->repeats : 0;

		samples += count;
		if (!(has & HAS_NAMELESS) && urs_end_is_complete(sample->end))
			complete += count;
		guessed += has & HAS_GUESSED ? count : 0;
	}
	if (!samples)
		return;
	urs_json_open_object(json, language->name);
	urs_json_u64(json, "samples", samples);
	urs_json_u64(json, "complete", complete);
	urs_json_u64(json, "guessed", guessed);
	urs_json_close_object(json);
}

static void put_values(struct urs_json *json, const struct urs_values *values,
		       u64 limit)
{
	urs_json_open_object(json, NULL);
	urs_json_u64(json, "distinct", values->list.count);
	urs_json_open_array(json, "values");
	for (size_t i = 0; i < urs_min(values->list.count, limit); i++) {
		urs_json_open_object(json, NULL);
		urs_json_hex(json, "value", values->list.items[i].value);
		urs_json_u64(json, "calls", values->list.items[i].calls);
		urs_json_close_object(json);
	}
	urs_json_close_array(json);
	urs_json_close_object(json);
}

static void put_arguments(struct urs_json *json,
			  const struct urs_profile *profile,
			  const struct urs_measure *measure, u64 limit)
{
	struct urs_values values;

	urs_json_open_array(json, "arguments");
	for (unsigned int index = 0;
	     urs_argument_values(profile, measure, index, &values); index++) {
		put_values(json, &values, limit);
		urs_vec_free(&values.list);
	}
	urs_json_close_array(json);
}

static void put_event(struct urs_json *json, const struct urs_profile *profile,
		      u32 id, const struct urs_event_sums *sums, u64 limit)
{
	const struct urs_event_type *event = urs_profile_event(profile, id);
	struct urs_measure only_this = {};

	only_this.has_event[id] = true;
	urs_json_open_object(json, NULL);
	put_text(json, "name", profile, event->name);
	urs_json_string(json, "unit", unit_name(event->unit));
	urs_json_u64(json, "frequency", event->frequency);
	urs_json_u64(json, "period", event->period);
	urs_json_u64(json, "samples", sums->recorded);
	urs_json_u64(json, "weight", sums->weight);
	if (event->unit == URS_UNIT_OFF_CPU_NS)
		urs_json_u64(json, "runnable", sums->runnable);
	if (event->unit == URS_UNIT_CALLS)
		put_arguments(json, profile, &only_this, limit);
	urs_json_close_object(json);
}

static void put_events(struct urs_json *json, const struct urs_profile *profile,
		       u64 limit)
{
	struct urs_event_sums sums[UINT8_MAX + 1];
	struct urs_measure first;

	urs_event_sums_find(profile, sums);
	urs_json_open_array(json, "events");
	for (u32 id = 1; id < profile->events.count && id <= UINT8_MAX; id++)
		put_event(json, profile, id, &sums[id], limit);
	urs_json_close_array(json);
	urs_measure_main(profile, false, &first);
	if (first.unit == URS_UNIT_CALLS)
		put_arguments(json, profile, &first, limit);
}

int urs_write_stats(const struct urs_profile *profile,
		    const struct urs_format_options *options, FILE *out)
{
	struct urs_json *json = urs_json_new(out, URS_JSON_INDENTED);
	u64 start = profile->start_time;

	urs_json_open_object(json, NULL);
	put_text(json, "source", profile, profile->source);
	put_text(json, "command", profile, profile->command);
	put_text(json, "hostname", profile, profile->hostname);
	if (profile->wall_offset)
		urs_json_u64(json, "start_ns", start + profile->wall_offset);
	urs_json_u64(json, "duration_ns",
		     urs_max(profile->end_time, start) - start);
	put_counts(json, profile);
	put_stack_counts(json, profile);
	urs_json_open_object(json, "languages");
	for (int i = 0; i < URS_NR_LANGUAGES; i++)
		put_language(json, profile, &urs_languages[i]);
	urs_json_close_object(json);
	put_events(json, profile, options->limit ?: VALUES_LISTED);
	urs_json_close_object(json);
	urs_json_end_line(json);
	urs_json_free(json);
	return 0;
}
