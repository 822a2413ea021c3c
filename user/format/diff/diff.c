// SPDX-License-Identifier: GPL-2.0
#include "format/diff/diff.h"

#include <errno.h>
#include <math.h>

#include "base/error.h"
#include "base/map.h"
#include "base/text.h"
#include "format/model/frames.h"
#include "profile/pattern.h"

struct matcher {
	struct urs_profile *into;
	const struct urs_profile *from;
	/* The build IDs that both profiles have, as strings of @into. */
	struct urs_map shared_builds;
	struct urs_map function_of_name;
};

static u32 copy_text(struct matcher *matcher, u32 text)
{
	return urs_strings_intern(&matcher->into->strings,
				  urs_profile_text(matcher->from, text));
}

static u32 build_of(struct matcher *matcher, u32 file)
{
	return copy_text(matcher,
			 urs_profile_file(matcher->from, file)->build_id);
}

static void find_shared_builds(struct matcher *matcher,
			       const struct urs_profile *before,
			       const struct urs_profile *after)
{
	struct urs_map of_before = {};

	matcher->from = before;
	for (u32 file = 1; file < before->files.count; file++)
		urs_map_set(&of_before, build_of(matcher, file), true);
	matcher->from = after;
	for (u32 file = 1; file < after->files.count; file++) {
		u32 build = build_of(matcher, file);

		if (build && urs_map_get(&of_before, build))
			urs_map_set(&matcher->shared_builds, build, true);
	}
	urs_map_free(&of_before);
}

/* Without a symbol, an offset means the same only in the same build. */
static char *stable_name(struct matcher *matcher, u32 id)
{
	const struct urs_profile *from = matcher->from;
	const struct urs_function *function = urs_profile_function(from, id);
	const char *name = urs_profile_text(from, function->name);

	if (*name)
		return urs_need(strndup(name, urs_symbol_stem(name)));
	if (urs_map_get(&matcher->shared_builds,
			build_of(matcher, function->file)))
		return NULL;
	return urs_function_name(from, id, false);
}

/* Functions of the same name become one, with the file of the first. */
static u32 match_function(struct matcher *matcher, u32 id, bool in_kernel)
{
	const struct urs_function *from =
		urs_profile_function(matcher->from, id);
	urs_autofree char *name = stable_name(matcher, id);
	struct urs_profile *into = matcher->into;
	struct urs_function function = { .start = name ? 0 : from->start };
	struct urs_file file = {};
	urs_autofree char *address = NULL;
	u64 key;

	if (!name)
		address = urs_format("%u %llx", build_of(matcher, from->file),
				     from->start);
	key = 2ULL * urs_strings_intern(&into->strings, name ?: address) +
	      in_kernel;
	id = urs_map_get(&matcher->function_of_name, key);
	if (id)
		return id;
	file.path = copy_text(
		matcher, urs_profile_file(matcher->from, from->file)->path);
	function.file = urs_table_intern(&into->files, &file);
	function.name = urs_strings_intern(&into->strings, name);
	id = urs_table_intern(&into->functions, &function);
	urs_map_set(&matcher->function_of_name, key, id);
	return id;
}

/* Drops the inlined flag, since a rebuild may change what is inlined. */
static u32 match_location(struct matcher *matcher, u32 id)
{
	const struct urs_location *from =
		urs_profile_location(matcher->from, id);
	struct urs_location location = {
		.function = match_function(matcher, from->function,
					   from->flags & URS_LOCATION_KERNEL),
		.flags = from->flags & ~URS_LOCATION_INLINED,
	};

	return urs_table_intern(&matcher->into->locations, &location);
}

/* Returns the new id of each node. */
static u32 *match_nodes(struct matcher *matcher)
{
	const struct urs_profile *from = matcher->from;
	urs_autofree u32 *locations =
		urs_alloc(from->locations.count, sizeof(u32));
	u32 *nodes = urs_alloc(from->nodes.count, sizeof(u32));

	for (u32 id = 0; id < from->locations.count; id++)
		locations[id] = match_location(matcher, id);
	for (u32 id = 1; id < from->nodes.count; id++) {
		const struct urs_node *old = urs_profile_node(from, id);
		struct urs_node node = { nodes[old->parent],
					 locations[old->location] };

		nodes[id] = urs_table_intern(&matcher->into->nodes, &node);
	}
	return nodes;
}

/* Returns the measure of the added samples. */
static struct urs_measure add_side(struct matcher *matcher,
				   const struct urs_profile *from,
				   const struct urs_measure *measure,
				   const struct urs_measure *shown)
{
	struct urs_profile *into = matcher->into;
	struct urs_event_type type = {
		.name = urs_strings_intern(&into->strings, shown->name),
		.unit = shown->unit,
		/* Keeps the two sides' events from being interned as one. */
		.period = into->events.count,
	};
	u8 event = urs_table_intern(&into->events, &type);
	struct urs_measure side = {
		.name = urs_profile_text(into, type.name),
		.unit = shown->unit,
		.count_unit = "events",
		.weight_per_count = 1,
		.by_weight = true,
	};
	urs_autofree u32 *nodes = NULL;

	matcher->from = from;
	nodes = match_nodes(matcher);
	side.has_event[event] = true;
	urs_vec_for_each(sample, &from->samples) {
		if (!measure->has_event[sample->event])
			continue;
		*urs_vec_push(&into->samples) = (struct urs_profile_sample){
			.weight = sample->weight,
			.count = sample->count,
			.stack = nodes[sample->stack],
			.event = event,
			.end = sample->end,
		};
		side.samples++;
		side.weight += sample->weight;
	}
	urs_counters_add(&into->counters, &from->counters);
	return side;
}

/* Rounds the running sum, as each weight alone might round to nothing. */
static void scale_before(struct urs_diff *diff)
{
	struct urs_measure *before = &diff->sides[URS_DIFF_BEFORE];
	double scale = (double)diff->sides[URS_DIFF_AFTER].weight /
		       (double)before->weight;
	u64 sum = 0;

	before->weight = 0;
	urs_vec_for_each(sample, &diff->profile->samples) {
		if (!before->has_event[sample->event])
			continue;
		sum += sample->weight;
		sample->weight =
			(u64)round((double)sum * scale) - before->weight;
		before->weight += sample->weight;
	}
}

static bool comparable(const struct urs_measure *a, const struct urs_measure *b)
{
	if (a->unit != b->unit || a->wall != b->wall)
		return false;
	/* A name may end in modifiers: "cycles:u". */
	return a->unit != URS_UNIT_EVENTS ||
	       (strcspn(a->name, ":") == strcspn(b->name, ":") &&
		!strncmp(a->name, b->name, strcspn(a->name, ":")));
}

int urs_diff_init(struct urs_diff *diff, const struct urs_profile *before,
		  const struct urs_profile *after, bool relative)
{
	struct matcher matcher = {};
	struct urs_measure old, new;

	urs_measure_main(before, true, &old);
	urs_measure_main(after, true, &new);
	if (!old.weight || !new.weight)
		return urs_fail(-EINVAL,
				"the %s profile has no samples to compare",
				old.weight ? "second" : "first");
	if (!relative && !comparable(&old, &new))
		return urs_fail(
			-EINVAL,
			"the first profile measures %s and the second %s: choose one with --event, or compare shares with --relative",
			old.name, new.name);

	*diff = (struct urs_diff){
		.profile = urs_profile_new(),
		.relative = relative,
		.has_waits = new.wall || new.unit == URS_UNIT_OFF_CPU_NS,
	};
	matcher.into = diff->profile;
	find_shared_builds(&matcher, before, after);
	diff->sides[URS_DIFF_AFTER] = add_side(&matcher, after, &new, &new);
	diff->sides[URS_DIFF_BEFORE] = add_side(&matcher, before, &old, &new);
	if (relative)
		scale_before(diff);
	urs_map_free(&matcher.shared_builds);
	urs_map_free(&matcher.function_of_name);
	return 0;
}

void urs_diff_free(struct urs_diff *diff)
{
	urs_profile_free(diff->profile);
}
