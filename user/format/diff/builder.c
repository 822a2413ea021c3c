// SPDX-License-Identifier: GPL-2.0
#include "format/diff/builder.h"

#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "format/diff/chance.h"
#include "format/diff/matcher.h"

struct function_series {
	struct urs_series self[URS_DIFF_SIDES];
	struct urs_series total[URS_DIFF_SIDES];
	bool guessed;
};

/* A function's weights in the run that is being added. */
struct function_sums {
	struct urs_observation self;
	struct urs_observation total;
};

struct urs_diff_builder {
	struct urs_profile *profile;
	struct urs_matcher matcher;
	enum urs_diff_scale scale;
	/* What each side measures; without events or sums. */
	struct urs_measure measures[URS_DIFF_SIDES];
	u8 events[URS_DIFF_SIDES];

	struct urs_run_sizes sizes[URS_DIFF_SIDES];
	struct urs_series whole[URS_DIFF_SIDES];
	URS_VEC(struct function_series) functions;
	/* By node: whether its function is also one of its callers. */
	URS_VEC(bool) recursive;
	/* The profile has one sample for each side, stack and end reason. */
	struct urs_map sample_of_stack;
};

/* Names may differ in their modifiers: "cycles" and "cycles:u". */
static bool is_same_event(const char *a, const char *b)
{
	size_t length = strcspn(a, ":");

	if (length != strcspn(b, ":") || strncmp(a, b, length) != 0)
		return false;
	/* A tracepoint has a colon too: "sched:sched_switch". */
	for (int i = 0; i < 2; i++) {
		const char *rest = (i ? a : b) + length;

		if (rest[strspn(rest, ":ukhIGHpPSDWeb")])
			return !strcmp(a, b);
	}
	return true;
}

static bool comparable(const struct urs_measure *a, const struct urs_measure *b)
{
	bool by_name = a->unit == URS_UNIT_EVENTS || urs_unit_is_heap(a->unit);

	return a->unit == b->unit && a->wall == b->wall &&
	       (!by_name || is_same_event(a->name, b->name));
}

static void describe_side(struct urs_diff_builder *builder,
			  enum urs_diff_side side,
			  const struct urs_measure *measure)
{
	struct urs_profile *profile = builder->profile;
	struct urs_event_type type = {
		.name = urs_strings_intern(&profile->strings, measure->name),
		.unit = measure->unit,
		/* Keeps the two sides' events from being interned as one. */
		.period = 1 + side,
	};

	builder->events[side] = urs_table_intern(&profile->events, &type);
	builder->measures[side] = (struct urs_measure){
		.name = urs_profile_text(profile, type.name),
		.unit = measure->unit,
		.wall = measure->wall,
		.count_unit = "events",
		.weight_per_count = 1,
		.by_weight = true,
	};
}

int urs_diff_builder_new(const struct urs_profile *before,
			 const struct urs_profile *after,
			 enum urs_diff_scale scale, bool warn,
			 struct urs_diff_builder **result)
{
	struct urs_diff_builder *builder;
	struct urs_measure old, new;

	urs_measure_main(before, warn, &old);
	urs_measure_main(after, warn, &new);
	if (scale != URS_DIFF_RELATIVE && !comparable(&old, &new))
		return urs_fail(
			-EINVAL,
			"the first profile measures %s and the second %s: choose one with --event, or compare shares with --relative",
			old.name, new.name);
	builder = urs_new(struct urs_diff_builder);
	builder->profile = urs_profile_new();
	builder->scale = scale;
	urs_matcher_init(&builder->matcher, builder->profile, before, after);
	describe_side(builder, URS_DIFF_AFTER, &new);
	describe_side(builder, URS_DIFF_BEFORE, &old);
	*result = builder;
	return 0;
}

void urs_diff_builder_free(struct urs_diff_builder *builder)
{
	if (!builder)
		return;
	urs_profile_free(builder->profile);
	urs_matcher_free(&builder->matcher);
	urs_vec_free(&builder->functions);
	urs_vec_free(&builder->recursive);
	urs_map_free(&builder->sample_of_stack);
	free(builder);
}

static bool records_event(const struct urs_profile *run, const char *name)
{
	for (u32 id = 1; id < run->events.count; id++)
		if (!strcmp(name,
			    urs_profile_text(run,
					     urs_profile_event(run, id)->name)))
			return true;
	return false;
}

/* @found has no events if the run has no samples of the @wanted kind. */
static int find_measure(const struct urs_profile *run,
			const struct urs_measure *wanted,
			struct urs_measure *found)
{
	struct urs_measures measures;
	int error = 0;

	*found = (struct urs_measure){};
	urs_measures_find(run, &measures);
	urs_vec_for_each(measure, &measures.list)
		if (comparable(measure, wanted) &&
		    (!found->name || !strcmp(measure->name, wanted->name)))
			*found = *measure;
	if (!found->name && run->samples.count &&
	    !records_event(run, wanted->name))
		error = urs_fail(-EINVAL,
				 "measures %s, but the runs beside it %s",
				 measures.list.items[0].name, wanted->name);
	urs_vec_free(&measures.list);
	return error;
}

static u32 function_of_node(const struct urs_profile *profile, u32 node)
{
	return urs_profile_location(profile,
				    urs_profile_node(profile, node)->location)
		->function;
}

static bool is_recursive(const struct urs_profile *profile, u32 node)
{
	u32 function = function_of_node(profile, node);

	while ((node = urs_profile_node(profile, node)->parent))
		if (function_of_node(profile, node) == function)
			return true;
	return false;
}

/* Makes room for the functions and nodes that the last run has added. */
static void grow_tables(struct urs_diff_builder *builder)
{
	const struct urs_profile *profile = builder->profile;

	while (builder->functions.count < profile->functions.count)
		*urs_vec_push(&builder->functions) = (struct function_series){};
	for (u32 id = builder->recursive.count; id < profile->nodes.count; id++)
		*urs_vec_push(&builder->recursive) = is_recursive(profile, id);
}

/* Waits are timed exactly, and so is an event that is counted each time. */
static struct urs_observation observe(const struct urs_profile *run,
				      const struct urs_profile_sample *sample)
{
	double weight = (double)sample->weight;
	bool is_wait = urs_profile_event(run, sample->event)->unit ==
		       URS_UNIT_OFF_CPU_NS;

	if (sample->flags & URS_SAMPLE_CERTAIN)
		return (struct urs_observation){ weight, 0 };
	return (struct urs_observation){ weight,
					 is_wait ? 0 : weight * (weight - 1) };
}

static void add_sample(struct urs_diff_builder *builder,
		       enum urs_diff_side side, u32 stack,
		       const struct urs_profile_sample *sample)
{
	struct urs_profile *profile = builder->profile;
	u64 key = (u64)stack << 32 | sample->end << 1 | side;
	u64 number = urs_map_get(&builder->sample_of_stack, key);

	if (!number) {
		*urs_vec_push(&profile->samples) = (struct urs_profile_sample){
			.stack = stack,
			.event = builder->events[side],
			.end = sample->end,
		};
		number = profile->samples.count;
		urs_map_set(&builder->sample_of_stack, key, number);
	}
	profile->samples.items[number - 1].weight += sample->weight;
	profile->samples.items[number - 1].count += sample->count;
}

/* @weights has each node's own weight, and ends up with its subtree's. */
static void add_functions(struct urs_diff_builder *builder,
			  enum urs_diff_side side,
			  const struct urs_profile *run, const u32 *nodes,
			  struct urs_observation *weights, double size)
{
	const struct urs_profile *profile = builder->profile;
	urs_autofree struct function_sums *sums =
		urs_alloc(builder->functions.count, sizeof(*sums));

	for (u32 id = 1; id < run->nodes.count; id++)
		urs_observation_add(
			&sums[function_of_node(profile, nodes[id])].self,
			weights[id]);
	for (u32 id = run->nodes.count - 1; id; id--) {
		const struct urs_node *node = urs_profile_node(run, id);
		u32 function = function_of_node(profile, nodes[id]);

		urs_observation_add(&weights[node->parent], weights[id]);
		if (!builder->recursive.items[nodes[id]])
			urs_observation_add(&sums[function].total, weights[id]);
		if (weights[id].weight > 0 &&
		    urs_profile_location(run, node->location)->flags &
			    URS_LOCATION_GUESSED)
			builder->functions.items[function].guessed = true;
	}
	for (size_t id = 0; id < builder->functions.count; id++) {
		struct function_series *series = &builder->functions.items[id];

		urs_series_add(&series->self[side], sums[id].self, size);
		urs_series_add(&series->total[side], sums[id].total, size);
	}
}

static double size_of_run(enum urs_diff_scale scale,
			  const struct urs_profile *run,
			  const struct urs_measure *measure)
{
	if (scale == URS_DIFF_RELATIVE)
		return (double)measure->weight;
	if (scale == URS_DIFF_PER_RUN)
		return 1;
	return (double)(urs_max(run->end_time, run->start_time) -
			run->start_time) /
	       NSEC_PER_SEC;
}

int urs_diff_builder_add(struct urs_diff_builder *builder,
			 enum urs_diff_side side, const struct urs_profile *run,
			 u64 *weight)
{
	urs_autofree struct urs_observation *weights = NULL;
	struct urs_observation whole = {};
	urs_autofree u32 *nodes = NULL;
	struct urs_measure measure;
	int error = find_measure(run, &builder->measures[side], &measure);
	double size = size_of_run(builder->scale, run, &measure);

	*weight = measure.weight;
	if (error || size <= 0)
		return error;
	nodes = urs_matcher_copy_nodes(&builder->matcher, run);
	grow_tables(builder);
	weights = urs_alloc(run->nodes.count, sizeof(*weights));
	urs_vec_for_each(sample, &run->samples) {
		struct urs_profile_sample weighed = *sample;

		if (!measure.has_event[sample->event])
			continue;
		weighed.weight = urs_measure_weigh(&measure, sample);
		add_sample(builder, side, nodes[sample->stack], &weighed);
		urs_observation_add(&weights[sample->stack],
				    observe(run, &weighed));
		urs_observation_add(&whole, observe(run, &weighed));
	}
	add_functions(builder, side, run, nodes, weights, size);
	urs_series_add(&builder->whole[side], whole, size);
	urs_run_sizes_add(&builder->sizes[side], whole, size);
	urs_counters_add(&builder->profile->counters, &run->counters);
	return 0;
}

void urs_diff_builder_leave_out(struct urs_diff_builder *builder,
				enum urs_diff_side side, u32 count)
{
	builder->sizes[side].nr_left_out = count;
}

/* Turns a side's estimate into the weight that is shown. */
static double display_factor(const struct urs_diff_builder *builder)
{
	const struct urs_run_sizes *after = &builder->sizes[URS_DIFF_AFTER];

	return builder->scale == URS_DIFF_RELATIVE ? after->sum / after->count :
						     1;
}

static struct urs_diff_change change_of(const struct urs_diff_builder *builder,
					const struct urs_series *series)
{
	double factor = display_factor(builder);
	struct urs_diff_change change = {
		.margin = factor * urs_chance_margin(series, builder->sizes),
	};

	for (int side = 0; side < URS_DIFF_SIDES; side++)
		change.weight[side] = series[side].sum.weight /
				      builder->sizes[side].sum * factor;
	return change;
}

/* Rounds the running sum, as each weight alone might round to nothing. */
static void scale_samples(const struct urs_diff_builder *builder,
			  enum urs_diff_side side, struct urs_measure *scaled)
{
	double factor = display_factor(builder) / builder->sizes[side].sum;
	u64 sum = 0;

	*scaled = builder->measures[URS_DIFF_AFTER];
	scaled->has_event[builder->events[side]] = true;
	urs_vec_for_each(sample, &builder->profile->samples) {
		if (sample->event != builder->events[side])
			continue;
		sum += sample->weight;
		sample->weight =
			(u64)round((double)sum * factor) - scaled->weight;
		scaled->weight += sample->weight;
		scaled->samples += sample->count;
	}
}

int urs_diff_builder_finish(struct urs_diff_builder *builder,
			    struct urs_diff *diff)
{
	for (int side = 0; side < URS_DIFF_SIDES; side++)
		if (builder->sizes[side].whole.weight <= 0)
			return urs_fail(
				-EINVAL, "the %s profile has no %s to compare",
				side == URS_DIFF_BEFORE ? "first" : "second",
				builder->scale == URS_DIFF_PER_SECOND ?
					"length of time" :
					"weights");
	*diff = (struct urs_diff){
		.profile = builder->profile,
		.scale = builder->scale,
		.whole = change_of(builder, builder->whole),
		.functions = urs_alloc(builder->functions.count,
				       sizeof(*diff->functions)),
	};
	for (size_t id = 0; id < builder->functions.count; id++) {
		const struct function_series *series =
			&builder->functions.items[id];

		diff->functions[id] = (struct urs_diff_function){
			change_of(builder, series->self),
			change_of(builder, series->total), series->guessed
		};
	}
	for (int side = 0; side < URS_DIFF_SIDES; side++) {
		scale_samples(builder, side, &diff->sides[side]);
		diff->nr_runs[side] = builder->sizes[side].count;
		diff->only_fastest |= builder->sizes[side].nr_left_out != 0;
	}
	diff->description = urs_diff_describe(diff);
	builder->profile = NULL;
	return 0;
}
