// SPDX-License-Identifier: GPL-2.0
#include "profile/aggregate.h"

/* Fewer samples take too little memory to be worth the hashing. */
#define NEW_SAMPLES_MIN 65536

struct key {
	u32 stack;
	u32 thread;
	u32 arguments;
	u32 syscall;
	u16 cpu;
	u16 flags;
	u16 event;
	u16 end;
};

void urs_aggregator_init(struct urs_aggregator *aggregator)
{
	*aggregator = (struct urs_aggregator){};
	urs_table_init(&aggregator->keys, sizeof(struct key));
	*urs_vec_push(&aggregator->sums) = SIZE_MAX;
}

void urs_aggregator_free(struct urs_aggregator *aggregator)
{
	urs_table_free(&aggregator->keys);
	urs_vec_free(&aggregator->sums);
	urs_vec_free(&aggregator->longest);
}

/* Returns false, and changes nothing, if a field would overflow. */
static bool add_to(struct urs_profile_sample *sum,
		   const struct urs_profile_sample *sample)
{
	struct urs_profile_sample added = *sum;

	if (__builtin_add_overflow(sum->weight, sample->weight,
				   &added.weight) ||
	    __builtin_add_overflow(sum->count ?: 1, sample->count ?: 1,
				   &added.count) ||
	    __builtin_add_overflow(sum->repeats, sample->repeats + 1,
				   &added.repeats))
		return false;
	if (sum->flags & URS_SAMPLE_LOST)
		added.count = 0;
	*sum = added;
	return true;
}

static bool is_long_wait(struct urs_aggregator *aggregator, u32 key, u64 length)
{
	u64 *beaten = aggregator->runners_up;

	while (aggregator->longest.count <= key)
		*urs_vec_push(&aggregator->longest) = 0;
	for (int i = 1; i < URS_LONGEST_WAITS; i++)
		if (aggregator->runners_up[i] < *beaten)
			beaten = &aggregator->runners_up[i];
	if (length > aggregator->longest.items[key])
		beaten = &aggregator->longest.items[key];
	if (length <= *beaten)
		return false;
	*beaten = length;
	return true;
}

void urs_aggregate(struct urs_aggregator *aggregator,
		   struct urs_profile *profile)
{
	struct urs_profile_sample *samples = profile->samples.items;
	size_t kept = aggregator->nr_done;

	if (profile->samples.count - kept < NEW_SAMPLES_MIN)
		return;
	for (size_t i = kept;
	     i < profile->samples.count && !aggregator->has_wakers; i++)
		aggregator->has_wakers = samples[i].waker_thread;
	if (aggregator->has_wakers)
		return;
	for (size_t i = kept; i < profile->samples.count; i++) {
		const struct urs_profile_sample *sample = &samples[i];
		struct key key = {
			sample->stack,	 sample->thread, sample->arguments,
			sample->syscall, sample->cpu,	 sample->flags,
			sample->event,	 sample->end,
		};
		u32 id = urs_table_intern(&aggregator->keys, &key);
		u64 length;
		unsigned int parts = urs_wait_at(profile, i, &length);
		size_t *sum;

		if (id == aggregator->sums.count)
			*urs_vec_push(&aggregator->sums) = SIZE_MAX;
		if (parts && is_long_wait(aggregator, id, length)) {
			memmove(&samples[kept], sample,
				parts * sizeof(*sample));
			kept += parts;
			i += parts - 1;
			continue;
		}
		sum = &aggregator->sums.items[id];
		if (*sum != SIZE_MAX && add_to(&samples[*sum], sample))
			continue;
		*sum = kept;
		samples[kept++] = *sample;
	}
	profile->samples.count = kept;
	aggregator->nr_done = kept;
}
