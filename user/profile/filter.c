// SPDX-License-Identifier: GPL-2.0
#include "profile/filter.h"

#include <errno.h>

#include "base/error.h"
#include "profile/pattern.h"
#include "profile/time_range.h"

static urs_match_fn *const matchers[URS_FILTER_FIELDS] = {
	[URS_FILTER_COMM] = urs_match_name,
	[URS_FILTER_EXECUTABLE] = urs_match_path,
	[URS_FILTER_CGROUP] = urs_match_cgroup,
	[URS_FILTER_UNIT] = urs_match_unit,
	[URS_FILTER_CONTAINER] = urs_match_prefix,
	[URS_FILTER_DSO] = urs_match_path,
	[URS_FILTER_STACK_DSO] = urs_match_path,
};

/* Sets of fields are masks, with bit N for field N. */
#define CGROUP_FIELDS                                            \
	(BIT_ULL(URS_FILTER_CGROUP) | BIT_ULL(URS_FILTER_UNIT) | \
	 BIT_ULL(URS_FILTER_CONTAINER))
#define THREAD_NAME_FIELDS                                           \
	(BIT_ULL(URS_FILTER_COMM) | BIT_ULL(URS_FILTER_EXECUTABLE) | \
	 CGROUP_FIELDS)
#define LEAF_FIELDS (BIT_ULL(URS_FILTER_DSO) | BIT_ULL(URS_FILTER_SYMBOL))
#define STACK_FIELDS \
	(BIT_ULL(URS_FILTER_STACK_DSO) | BIT_ULL(URS_FILTER_STACK_SYMBOL))

/* The fields whose lists something matches. */
struct matches {
	u16 included;
	u16 excluded;
};

struct selection {
	const struct urs_filter *filter;
	struct urs_profile *profile;
	struct matches set; /* the fields that have a list */
};

static void free_list(struct urs_filter_list *list)
{
	urs_vec_free(&list->ids.list);
	urs_vec_for_each(pattern, &list->patterns.list)
		free(*pattern);
	urs_vec_free(&list->patterns.list);
}

void urs_filter_free(struct urs_filter *filter)
{
	for (int field = 0; field < URS_FILTER_FIELDS; field++) {
		free_list(&filter->include[field]);
		free_list(&filter->exclude[field]);
	}
}

static u16 fields_with_list(const struct urs_filter_list *lists)
{
	u16 fields = 0;

	for (int field = 0; field < URS_FILTER_FIELDS; field++)
		if (lists[field].ids.list.count ||
		    lists[field].patterns.list.count)
			fields |= BIT_ULL(field);
	return fields;
}

bool urs_filter_is_set(const struct urs_filter *filter)
{
	return fields_with_list(filter->include) ||
	       fields_with_list(filter->exclude) || filter->mode ||
	       urs_filter_needs_times(filter);
}

static bool uses(const struct selection *selection, u64 fields)
{
	return (selection->set.included | selection->set.excluded) & fields;
}

/* Tests the lists of @fields, given which of them match. */
static bool passes(const struct selection *selection, u64 fields,
		   struct matches matches)
{
	return !(selection->set.included & fields & ~matches.included) &&
	       !(matches.excluded & fields);
}

static bool list_matches(const struct urs_filter_list *list,
			 urs_match_fn *match, const char *name)
{
	urs_vec_for_each(pattern, &list->patterns.list)
		if (match(*pattern, name))
			return true;
	return false;
}

static void match_text(const struct selection *selection,
		       enum urs_filter_field field, u32 text,
		       struct matches *matches)
{
	const struct urs_filter *filter = selection->filter;
	const char *name = urs_profile_text(selection->profile, text);

	if (list_matches(&filter->include[field], matchers[field], name))
		matches->included |= BIT_ULL(field);
	if (list_matches(&filter->exclude[field], matchers[field], name))
		matches->excluded |= BIT_ULL(field);
}

static bool list_has_function(const struct urs_filter_list *list,
			      const struct urs_profile *profile,
			      const struct urs_function *function)
{
	urs_vec_for_each(pattern, &list->patterns.list)
		if (urs_match_function(
			    *pattern, urs_profile_text(profile, function->name),
			    urs_profile_text(profile, function->parameters)))
			return true;
	return false;
}

static void match_function(const struct selection *selection,
			   enum urs_filter_field field,
			   const struct urs_function *function,
			   struct matches *matches)
{
	const struct urs_filter *filter = selection->filter;

	if (list_has_function(&filter->include[field], selection->profile,
			      function))
		matches->included |= BIT_ULL(field);
	if (list_has_function(&filter->exclude[field], selection->profile,
			      function))
		matches->excluded |= BIT_ULL(field);
}

static bool id_passes(const struct selection *selection,
		      enum urs_filter_field field, u32 id)
{
	const struct urs_ids *included = &selection->filter->include[field].ids;

	return (!included->list.count || urs_ids_contain(included, id)) &&
	       !urs_ids_contain(&selection->filter->exclude[field].ids, id);
}

static bool thread_passes(const struct selection *selection,
			  const struct urs_thread *thread)
{
	u32 executable =
		urs_profile_file(selection->profile, thread->executable)->path;
	struct matches matches = {};

	match_text(selection, URS_FILTER_COMM, thread->comm, &matches);
	match_text(selection, URS_FILTER_EXECUTABLE, executable, &matches);
	match_text(selection, URS_FILTER_CGROUP, thread->cgroup, &matches);
	match_text(selection, URS_FILTER_UNIT, thread->unit, &matches);
	match_text(selection, URS_FILTER_CONTAINER, thread->container,
		   &matches);
	return passes(selection, THREAD_NAME_FIELDS, matches) &&
	       id_passes(selection, URS_FILTER_PID, thread->pid) &&
	       id_passes(selection, URS_FILTER_TID, thread->tid);
}

/* Returns whether each thread passes. */
static bool *match_threads(const struct selection *selection)
{
	const struct urs_profile *profile = selection->profile;
	bool *threads = urs_alloc(profile->threads.count, sizeof(*threads));

	for (u32 id = 0; id < profile->threads.count; id++)
		threads[id] = thread_passes(selection,
					    urs_profile_thread(profile, id));
	return threads;
}

static struct matches *match_functions(const struct selection *selection)
{
	const struct urs_profile *profile = selection->profile;
	struct matches *matches =
		urs_alloc(profile->functions.count, sizeof(*matches));

	for (u32 id = 0; id < profile->functions.count; id++) {
		const struct urs_function *function =
			urs_profile_function(profile, id);
		u32 path = urs_profile_file(profile, function->file)->path;

		match_text(selection, URS_FILTER_DSO, path, &matches[id]);
		match_text(selection, URS_FILTER_STACK_DSO, path, &matches[id]);
		match_function(selection, URS_FILTER_SYMBOL, function,
			       &matches[id]);
		match_function(selection, URS_FILTER_STACK_SYMBOL, function,
			       &matches[id]);
	}
	return matches;
}

/* Returns what each stack matches, or NULL if no filter looks at frames. */
static struct matches *match_stacks(const struct selection *selection)
{
	const struct urs_profile *profile = selection->profile;
	urs_autofree struct matches *functions = NULL;
	struct matches *stacks;

	if (!uses(selection, LEAF_FIELDS | STACK_FIELDS))
		return NULL;
	functions = match_functions(selection);
	stacks = urs_alloc(profile->nodes.count, sizeof(*stacks));
	for (u32 id = 1; id < profile->nodes.count; id++) {
		const struct urs_node *node = urs_profile_node(profile, id);
		const struct urs_location *location =
			urs_profile_location(profile, node->location);
		struct matches parent = stacks[node->parent];
		u16 inherited = STACK_FIELDS;

		if (location->flags & URS_LOCATION_INLINED)
			inherited |= LEAF_FIELDS;
		stacks[id] = functions[location->function];
		stacks[id].included |= parent.included & inherited;
		stacks[id].excluded |= parent.excluded & inherited;
	}
	return stacks;
}

static bool mode_passes(const struct selection *selection, u32 stack)
{
	const struct urs_profile *profile = selection->profile;
	enum urs_filter_mode mode = selection->filter->mode;
	u32 leaf;

	if (mode == URS_FILTER_ANY_MODE)
		return true;
	leaf = urs_profile_node(profile, stack)->location;
	if (urs_profile_location(profile, leaf)->flags & URS_LOCATION_KERNEL)
		return mode == URS_FILTER_KERNEL;
	return mode == URS_FILTER_USER;
}

static u64 time_of_date(const struct urs_profile *profile, u64 date)
{
	u64 time = date - profile->wall_offset;

	return (s64)time < 0 ? 0 : time;
}

/* Returns what the filter's @from and @to count from. */
static u64 origin_of_range(const struct urs_filter *filter,
			   const struct urs_profile *profile)
{
	if (filter->may_be_timestamps && filter->from <= profile->end_time &&
	    urs_max(filter->from, filter->to) >= profile->start_time)
		return 0;
	return profile->start_time;
}

static void select_times(const struct urs_filter *filter,
			 struct urs_profile *profile)
{
	u64 origin = origin_of_range(filter, profile);
	u64 from = 0, to = UINT64_MAX;

	if (filter->from)
		from = urs_add_saturating(origin, filter->from);
	if (filter->to)
		to = urs_add_saturating(origin, filter->to);
	if (filter->since)
		from = urs_max(from, time_of_date(profile, filter->since));
	if (filter->until)
		to = urs_min(to, time_of_date(profile, filter->until));
	urs_profile_keep_times(profile, from, to);
	profile->start_time = urs_max(profile->start_time, from);
	profile->end_time =
		urs_max(profile->start_time, urs_min(profile->end_time, to));
}

static bool has_event_named(const struct urs_profile *profile, const char *name)
{
	for (u32 id = 1; id < profile->events.count; id++)
		if (!strcmp(name,
			    urs_profile_text(
				    profile,
				    urs_profile_event(profile, id)->name)))
			return true;
	return false;
}

/* An exact name selects that event alone, so "cycles" can omit "cycles:u". */
static bool event_matches(const struct urs_profile *profile,
			  const struct urs_filter_list *list,
			  const struct urs_event_type *event)
{
	const char *name = urs_profile_text(profile, event->name);
	bool is_time = event->unit == URS_UNIT_CPU_NS ||
		       event->unit == URS_UNIT_OFF_CPU_NS;

	urs_vec_for_each(pattern, &list->patterns.list) {
		if (!strcmp(*pattern, name))
			return true;
		if (!has_event_named(profile, *pattern) &&
		    (urs_match_event(*pattern, name) ||
		     (is_time && !strcmp(*pattern, "wall"))))
			return true;
	}
	return false;
}

/* Also drops the other events from the table, or they would form measures. */
static void select_events(const struct selection *selection)
{
	const struct urs_filter_list *include =
		&selection->filter->include[URS_FILTER_EVENT];
	const struct urs_filter_list *exclude =
		&selection->filter->exclude[URS_FILTER_EVENT];
	struct urs_profile *profile = selection->profile;
	urs_autofree u8 *ids = urs_alloc(profile->events.count, 1);
	struct urs_table events;
	size_t kept = 0;

	urs_table_init(&events, sizeof(struct urs_event_type));
	for (u32 id = 1; id < profile->events.count; id++) {
		const struct urs_event_type *event =
			urs_profile_event(profile, id);

		if ((!include->patterns.list.count ||
		     event_matches(profile, include, event)) &&
		    !event_matches(profile, exclude, event))
			ids[id] = urs_table_intern(&events, event);
	}
	urs_table_free(&profile->events);
	profile->events = events;
	urs_vec_for_each(sample, &profile->samples) {
		sample->event = ids[sample->event];
		if (sample->event)
			profile->samples.items[kept++] = *sample;
	}
	profile->samples.count = kept;
}

static bool has_cgroups(const struct urs_profile *profile)
{
	for (u32 id = 1; id < profile->threads.count; id++)
		if (urs_profile_thread(profile, id)->cgroup)
			return true;
	return false;
}

/* Without this check, such a filter would quietly keep nothing, or all. */
static int check_profile(const struct selection *selection)
{
	const struct urs_filter *filter = selection->filter;
	const struct urs_profile *profile = selection->profile;

	if (!profile->samples.count)
		return 0;
	if ((filter->since || filter->until) && !profile->wall_offset)
		return urs_fail(
			-EINVAL,
			"the recording has no date: use --time, not --since or --until, or give perf record -k mono");
	if (uses(selection, BIT_ULL(URS_FILTER_CPU)) &&
	    profile->samples.items[0].cpu == URS_NO_CPU)
		return urs_fail(
			-EINVAL,
			"--cpu: the recording has no CPUs: give perf record --sample-cpu");
	if ((selection->set.included & CGROUP_FIELDS) && !has_cgroups(profile))
		return urs_fail(
			-EINVAL,
			"the recording has no cgroups, and so no units or containers, to filter by");
	return 0;
}

static void select_samples(const struct selection *selection)
{
	urs_autofree bool *threads = match_threads(selection);
	urs_autofree struct matches *stacks = match_stacks(selection);
	struct urs_profile *profile = selection->profile;
	size_t kept = 0;

	urs_vec_for_each(sample, &profile->samples)
		if (threads[sample->thread] &&
		    (!stacks || passes(selection, LEAF_FIELDS | STACK_FIELDS,
				       stacks[sample->stack])) &&
		    id_passes(selection, URS_FILTER_CPU, sample->cpu) &&
		    mode_passes(selection, sample->stack))
			profile->samples.items[kept++] = *sample;
	profile->samples.count = kept;
}

int urs_filter_apply(const struct urs_filter *filter,
		     struct urs_profile *profile)
{
	struct selection selection = {
		.filter = filter,
		.profile = profile,
		.set = { fields_with_list(filter->include),
			 fields_with_list(filter->exclude) },
	};
	int error = check_profile(&selection);

	if (error)
		return error;
	if (urs_filter_needs_times(filter))
		select_times(filter, profile);
	if (uses(&selection, BIT_ULL(URS_FILTER_EVENT)))
		select_events(&selection);
	if (uses(&selection, ~0ULL) || filter->mode)
		select_samples(&selection);
	urs_profile_choose_frames(profile, filter->frames);
	return 0;
}
