// SPDX-License-Identifier: GPL-2.0
#include "profile/summary.h"

enum verdict {
	UNKNOWN,
	PROVED,
	GUESSED,
};

/* @verdicts remembers the answer for each node, so that each is visited once. */
static bool has_guess(const struct urs_profile *profile, u32 stack,
		      u8 *verdicts)
{
	u32 top = stack;

	while (top && !verdicts[top]) {
		const struct urs_node *node = urs_profile_node(profile, top);

		if (urs_profile_location(profile, node->location)->flags &
		    URS_LOCATION_GUESSED)
			verdicts[top] = GUESSED;
		else
			top = node->parent;
	}
	for (u32 id = stack; id != top;
	     id = urs_profile_node(profile, id)->parent)
		verdicts[id] = verdicts[top] ?: PROVED;
	return verdicts[stack] == GUESSED;
}

static struct urs_summary_weights *weights_of(struct urs_summary *summary,
					      const struct urs_profile *profile,
					      u32 event)
{
	u32 unit = urs_profile_event(profile, event)->unit;

	if (unit == URS_UNIT_CPU_NS || unit == URS_UNIT_OFF_CPU_NS)
		return &summary->weights[0];
	return &summary->weights[urs_min(event, URS_EVENTS_MAX)];
}

static void add_sample(struct urs_summary *summary,
		       const struct urs_profile *profile,
		       const struct urs_profile_sample *sample, u8 *verdicts)
{
	struct urs_summary_weights *weights =
		weights_of(summary, profile, sample->event);
	unsigned int end = urs_min(sample->end, URS_END_COUNT);
	u64 count = 1 + sample->repeats;
	double weight = (double)(sample->weight ?: count);

	if (sample->flags & URS_SAMPLE_LOST) {
		weights->lost += weight;
		return;
	}
	summary->samples += count;
	summary->ends[end] += count;
	summary->guest += sample->flags & URS_SAMPLE_GUEST ? count : 0;
	summary->kernel_chain_cut +=
		sample->flags & URS_SAMPLE_KERNEL_CHAIN_CUT ? count : 0;
	summary->scaled += sample->flags & URS_SAMPLE_SCALED ? count : 0;
	weights->samples += count;
	weights->total += weight;
	weights->ends[end] += weight;
	if (!urs_end_is_complete(end))
		return;
	summary->complete += count;
	if (has_guess(profile, sample->stack, verdicts))
		weights->guessed += weight;
}

/* One allocation has a sample in several heap events. Only the first counts. */
static bool is_counted_elsewhere(const struct urs_profile *profile, u32 id)
{
	const struct urs_event_type *event = urs_profile_event(profile, id);

	for (u32 i = 1; urs_unit_is_heap(event->unit) && i < id; i++)
		if (urs_unit_is_heap(urs_profile_event(profile, i)->unit))
			return urs_profile_event(profile, i)->name !=
			       event->name;
	return false;
}

void urs_summary_add(struct urs_summary *summary,
		     const struct urs_profile *profile, size_t first)
{
	urs_autofree u8 *verdicts = NULL;

	summary->lost = urs_counters_lost(&profile->counters);
	if (first >= profile->samples.count)
		return;
	verdicts = urs_alloc(profile->nodes.count, 1);
	for (size_t i = first; i < profile->samples.count; i++)
		if (!is_counted_elsewhere(profile,
					  profile->samples.items[i].event))
			add_sample(summary, profile, &profile->samples.items[i],
				   verdicts);
}

/* What the share @part / @whole of one event adds to the overall percentage. */
static double percent(const struct urs_summary *summary,
		      const struct urs_summary_weights *weights, double part,
		      double whole)
{
	if (!weights->samples)
		return 0;
	return 100 * part / whole *
	       ((double)weights->samples / (double)summary->samples);
}

double urs_summary_percent_ended(const struct urs_summary *summary,
				 unsigned int end)
{
	double sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(summary->weights); i++) {
		const struct urs_summary_weights *weights =
			&summary->weights[i];

		sum += percent(summary, weights,
			       weights->ends[urs_min(end, URS_END_COUNT)],
			       weights->total);
	}
	return sum;
}

/* By subtraction, so that it is exactly 100 if no stack is cut. */
double urs_summary_percent_complete(const struct urs_summary *summary)
{
	double complete = 100;

	for (unsigned int end = 0; end <= URS_END_COUNT; end++)
		if (!urs_end_is_complete(end))
			complete -= urs_summary_percent_ended(summary, end);
	return complete > 0 ? complete : 0;
}

double urs_summary_percent_guessed(const struct urs_summary *summary)
{
	double sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(summary->weights); i++) {
		const struct urs_summary_weights *weights =
			&summary->weights[i];

		sum += percent(summary, weights, weights->guessed,
			       weights->total);
	}
	return sum;
}

double urs_summary_percent_lost(const struct urs_summary *summary)
{
	double sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(summary->weights); i++) {
		const struct urs_summary_weights *weights =
			&summary->weights[i];

		sum += percent(summary, weights, weights->lost,
			       weights->total + weights->lost);
	}
	return sum;
}

unsigned int urs_summary_causes(const struct urs_summary *summary,
				unsigned int ends[URS_END_COUNT + 1])
{
	unsigned int count = 0, at;

	for (unsigned int end = 0; end <= URS_END_COUNT; end++) {
		double share = urs_summary_percent_ended(summary, end);

		if (urs_end_is_complete(end) || !summary->ends[end])
			continue;
		for (at = count++;
		     at &&
		     urs_summary_percent_ended(summary, ends[at - 1]) < share;
		     at--)
			ends[at] = ends[at - 1];
		ends[at] = end;
	}
	return count;
}
