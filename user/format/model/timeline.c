// SPDX-License-Identifier: GPL-2.0
#include "format/model/timeline.h"

static int compare_entries(const void *left, const void *right)
{
	const struct urs_timeline_entry *a = left, *b = right;

	if (a->thread != b->thread)
		return urs_compare(a->thread, b->thread);
	if (a->sample->time != b->sample->time)
		return urs_compare(a->sample->time, b->sample->time);
	return urs_compare((uintptr_t)a->sample, (uintptr_t)b->sample);
}

void urs_timeline_init(struct urs_timeline *timeline,
		       const struct urs_profile *profile,
		       const struct urs_measure *measure)
{
	urs_autofree u32 *leaves =
		urs_alloc(profile->samples.count + 1, sizeof(u32));
	struct urs_call_tree *tree = urs_call_tree_with_leaves(
		profile, measure, URS_NAMING_FUNCTIONS, URS_GROUP_BY_THREAD,
		leaves);
	urs_autofree u32 *threads = urs_alloc(tree->calls.count, sizeof(u32));

	*timeline = (struct urs_timeline){ .tree = tree };
	for (size_t id = 1; id < tree->calls.count; id++)
		threads[id] = threads[tree->calls.items[id].parent] ?: id;
	urs_vec_for_each(sample, &profile->samples) {
		u32 leaf = leaves[sample - profile->samples.items];
		u32 unit = urs_profile_event(profile, sample->event)->unit;

		if (leaf)
			*urs_vec_push(&timeline->entries) =
				(struct urs_timeline_entry){
					.sample = sample,
					.thread = threads[leaf],
					.leaf = leaf,
					.blocked = unit == URS_UNIT_OFF_CPU_NS,
				};
	}
	urs_vec_sort(&timeline->entries, compare_entries);
}

void urs_timeline_free(struct urs_timeline *timeline)
{
	urs_call_tree_free(timeline->tree);
	urs_vec_free(&timeline->entries);
}

size_t urs_timeline_thread_length(const struct urs_timeline *timeline,
				  size_t first)
{
	const struct urs_timeline_entry *entries = timeline->entries.items;
	size_t end = first;

	while (end < timeline->entries.count &&
	       entries[end].thread == entries[first].thread)
		end++;
	return end - first;
}
