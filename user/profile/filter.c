// SPDX-License-Identifier: GPL-2.0
#include "profile/filter.h"

#include <errno.h>

#include "base/error.h"
#include "profile/pattern.h"

static urs_match_fn *const matchers[URS_FILTER_FIELDS] = {
	[URS_FILTER_COMM] = urs_match_name,
	[URS_FILTER_EXECUTABLE] = urs_match_path,
	[URS_FILTER_CGROUP] = urs_match_cgroup,
	[URS_FILTER_UNIT] = urs_match_unit,
	[URS_FILTER_CONTAINER] = urs_match_prefix,
	[URS_FILTER_EVENT] = urs_match_event,
	[URS_FILTER_FILE] = urs_match_path,
	[URS_FILTER_SYMBOL] = urs_match_symbol,
};

/* Which of the filters on frames a stack passes. */
enum {
	HAS_FILE = 1,
	HAS_SYMBOL = 2,
	HAS_BOTH = 3
};

struct selection {
	const struct urs_filter *filter;
	struct urs_profile *profile;
	u64 from; /* on the samples' clock */
	u64 to;
};

void urs_filter_free(struct urs_filter *filter)
{
	urs_vec_free(&filter->pids.list);
	urs_vec_free(&filter->tids.list);
	urs_vec_free(&filter->cpus.list);
	for (int field = 0; field < URS_FILTER_FIELDS; field++) {
		urs_vec_for_each(pattern, &filter->patterns[field].list)
			free(*pattern);
		urs_vec_free(&filter->patterns[field].list);
	}
}

bool urs_filter_is_set(const struct urs_filter *filter)
{
	for (int field = 0; field < URS_FILTER_FIELDS; field++)
		if (filter->patterns[field].list.count)
			return true;
	return filter->pids.list.count || filter->tids.list.count ||
	       filter->cpus.list.count || filter->mode || filter->from ||
	       filter->to || filter->since || filter->until;
}

static bool is_set(const struct selection *selection,
		   enum urs_filter_field field)
{
	return selection->filter->patterns[field].list.count;
}

static bool text_passes(const struct selection *selection,
			enum urs_filter_field field, u32 text)
{
	urs_vec_for_each(pattern, &selection->filter->patterns[field].list)
		if (matchers[field](*pattern,
				    urs_profile_text(selection->profile, text)))
			return true;
	return !is_set(selection, field);
}

static bool file_passes(const struct selection *selection,
			enum urs_filter_field field, u32 file)
{
	return text_passes(selection, field,
			   urs_profile_file(selection->profile, file)->path);
}

static bool id_passes(const struct urs_ids *ids, u32 id)
{
	return !ids->list.count || urs_ids_contain(ids, id);
}

static bool *match_threads(const struct selection *selection)
{
	const struct urs_profile *profile = selection->profile;
	bool *passes = urs_alloc(profile->threads.count, sizeof(*passes));

	for (u32 id = 0; id < profile->threads.count; id++) {
		const struct urs_thread *t = urs_profile_thread(profile, id);

		passes[id] =
			id_passes(&selection->filter->pids, t->pid) &&
			id_passes(&selection->filter->tids, t->tid) &&
			text_passes(selection, URS_FILTER_COMM, t->comm) &&
			text_passes(selection, URS_FILTER_CGROUP, t->cgroup) &&
			text_passes(selection, URS_FILTER_UNIT, t->unit) &&
			text_passes(selection, URS_FILTER_CONTAINER,
				    t->container) &&
			file_passes(selection, URS_FILTER_EXECUTABLE,
				    t->executable);
	}
	return passes;
}

/* Returns the HAS_* bits of each stack, or NULL if neither filter is set. */
static u8 *match_stacks(const struct selection *selection)
{
	const struct urs_profile *profile = selection->profile;
	urs_autofree u8 *functions = NULL;
	u8 *stacks;

	if (!is_set(selection, URS_FILTER_FILE) &&
	    !is_set(selection, URS_FILTER_SYMBOL))
		return NULL;
	functions = urs_alloc(profile->functions.count, 1);
	for (u32 id = 0; id < profile->functions.count; id++) {
		const struct urs_function *f =
			urs_profile_function(profile, id);

		if (file_passes(selection, URS_FILTER_FILE, f->file))
			functions[id] |= HAS_FILE;
		if (text_passes(selection, URS_FILTER_SYMBOL, f->name))
			functions[id] |= HAS_SYMBOL;
	}
	stacks = urs_alloc(profile->nodes.count, 1);
	for (u32 id = 1; id < profile->nodes.count; id++) {
		const struct urs_node *node = urs_profile_node(profile, id);
		u32 function =
			urs_profile_location(profile, node->location)->function;

		stacks[id] = stacks[node->parent] | functions[function];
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

static u64 add_saturating(u64 a, u64 b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* Cuts a wait to the part of it that is in the range. */
static bool time_passes(const struct selection *selection,
			struct urs_profile_sample *sample)
{
	u64 end = add_saturating(sample->time, sample->weight);

	if (urs_profile_event(selection->profile, sample->event)->unit !=
		    URS_UNIT_OFF_CPU_NS ||
	    !sample->weight)
		return sample->time >= selection->from &&
		       sample->time < selection->to;
	sample->time = urs_max(sample->time, selection->from);
	end = urs_min(end, selection->to);
	sample->weight = end - sample->time;
	return end > sample->time;
}

static u64 time_of_date(const struct urs_profile *profile, u64 date)
{
	u64 time = date - profile->wall_offset;

	return (s64)time < 0 ? 0 : time;
}

/*
 * --time takes offsets from the start, but perf's takes timestamps. A range is
 * read as timestamps if it misses the profile as offsets and hits it as those.
 */
static u64 origin_of_range(const struct urs_filter *filter,
			   const struct urs_profile *profile)
{
	u64 start = profile->start_time,
	    end = urs_max(profile->end_time, start);
	u64 first = filter->from ?: filter->to;

	if (first > end - start && filter->from <= end &&
	    urs_max(filter->from, filter->to) >= start)
		return 0;
	return start;
}

static void resolve_time_range(struct selection *selection)
{
	const struct urs_filter *filter = selection->filter;
	struct urs_profile *profile = selection->profile;
	u64 origin = origin_of_range(filter, profile);
	u64 from = 0, to = UINT64_MAX;

	if (filter->from)
		from = add_saturating(origin, filter->from);
	if (filter->to)
		to = add_saturating(origin, filter->to);
	if (filter->since)
		from = urs_max(from, time_of_date(profile, filter->since));
	if (filter->until)
		to = urs_min(to, time_of_date(profile, filter->until));
	selection->from = from;
	selection->to = to;
	profile->start_time = urs_max(profile->start_time, from);
	profile->end_time =
		urs_max(profile->start_time, urs_min(profile->end_time, to));
}

/* Also drops the other events from the table, or they would form measures. */
static void select_events(const struct selection *selection)
{
	struct urs_profile *profile = selection->profile;
	struct urs_table all = profile->events;
	urs_autofree u8 *ids = urs_alloc(all.count, 1);
	size_t kept = 0;

	urs_table_init(&profile->events, all.record_size);
	for (u32 id = 1; id < all.count; id++) {
		const struct urs_event_type *event = urs_table_get(&all, id);

		if (text_passes(selection, URS_FILTER_EVENT, event->name))
			ids[id] = urs_table_intern(&profile->events, event);
	}
	urs_table_free(&all);
	urs_vec_for_each(sample, &profile->samples) {
		sample->event = ids[sample->event];
		if (sample->event)
			profile->samples.items[kept++] = *sample;
	}
	profile->samples.count = kept;
}

int urs_filter_apply(const struct urs_filter *filter,
		     struct urs_profile *profile)
{
	struct selection selection = { .filter = filter, .profile = profile };
	urs_autofree bool *threads = match_threads(&selection);
	urs_autofree u8 *stacks = match_stacks(&selection);
	size_t kept = 0;

	if ((filter->since || filter->until) && !profile->wall_offset &&
	    profile->samples.count)
		return urs_fail(
			-EINVAL,
			"the recording has no date: use --time, not --since or --until, or give perf record -k mono");
	if (filter->cpus.list.count && profile->samples.count &&
	    profile->samples.items[0].cpu == URS_NO_CPU)
		return urs_fail(
			-EINVAL,
			"--cpu: the recording has no CPUs: give perf record --sample-cpu");
	resolve_time_range(&selection);
	if (is_set(&selection, URS_FILTER_EVENT))
		select_events(&selection);
	urs_vec_for_each(sample, &profile->samples)
		if (threads[sample->thread] &&
		    (!stacks || stacks[sample->stack] == HAS_BOTH) &&
		    id_passes(&filter->cpus, sample->cpu) &&
		    mode_passes(&selection, sample->stack) &&
		    time_passes(&selection, sample))
			profile->samples.items[kept++] = *sample;
	profile->samples.count = kept;
	return 0;
}
