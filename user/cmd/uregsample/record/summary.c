// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/record/summary.h"

#include <math.h>
#include <stdio.h>
#include <uregsample.h>

#include "base/error.h"
#include "runtimes/advice.h"

#define CAUSES_SHOWN 3
#define PERF_STACK_SIZE_MAX 65528

/* A list of phrases in a sentence: "a, b or c". */
struct phrases {
	const char *items[URS_EVENTS_MAX];
	size_t count;
};

static void add_phrase(struct phrases *phrases, const char *text)
{
	for (size_t i = 0; i < phrases->count; i++)
		if (!strcmp(phrases->items[i], text))
			return;
	phrases->items[phrases->count++] = text;
}

/* The caller frees the result. */
static char *join(const struct phrases *phrases, const char *last_separator)
{
	char *text = urs_strdup(phrases->count ? phrases->items[0] : "");

	for (size_t i = 1; i < phrases->count; i++) {
		urs_autofree char *start = text;

		text = urs_format("%s%s%s", start,
				  i + 1 < phrases->count ? ", " :
							   last_separator,
				  phrases->items[i]);
	}
	return text;
}

/* Names @first, if there is one, and each option that gives fewer samples. */
static char *advise(const struct urs_source_info *source, const char *first)
{
	struct phrases advice = {};

	if (first)
		add_phrase(&advice, first);
	for (u32 i = 0; i < source->nr_events; i++) {
		if (source->events[i].kind == URS_EVENT_OFF_CPU)
			add_phrase(&advice, "raise --min-block");
		else
			add_phrase(&advice, source->events[i].period ?
						    "raise -c" :
						    "lower -F");
	}
	return join(&advice, " or ");
}

static const char *larger_rings(const struct urs_source_info *source)
{
	return source->limits.ring_size < UREGSAMPLE_MAX_RING_SIZE ?
		       "raise --buffer-size" :
		       NULL;
}

static const char *remedy_for(const struct urs_source_info *source,
			      unsigned int end)
{
	u64 stack_size = source->limits.stack_size;

	if (end == URS_END_STACK_CUT && stack_size == UREGSAMPLE_MAX_STACK_SIZE)
		return NULL;
	if (end == URS_END_STACK_CUT && stack_size == PERF_STACK_SIZE_MAX &&
	    !strcmp(source->name, "perf"))
		return "record with the module, as perf_event_open copies at most 64 KiB";
	return urs_end_describe(end)->remedy;
}

static void explain_cut_stacks(const struct urs_record_outcome *outcome)
{
	const struct urs_summary *summary = &outcome->summary;
	unsigned int ends[URS_END_COUNT + 1];
	unsigned int count = urs_summary_causes(summary, ends);

	for (unsigned int i = 0; i < urs_min(count, CAUSES_SHOWN); i++) {
		const char *remedy = remedy_for(&outcome->source, ends[i]);

		urs_note("  %llu (%.1f%%) %s%s%s", summary->ends[ends[i]],
			 urs_summary_percent_ended(summary, ends[i]),
			 urs_end_describe(ends[i])->text, remedy ? ": " : "",
			 remedy ?: "");
	}
}

static void explain_flags(const struct urs_summary *summary)
{
	if (summary->kernel_chain_cut)
		urs_note(
			"  %llu have more than %d kernel frames, of which the outer ones are missing",
			summary->kernel_chain_cut, UREGSAMPLE_MAX_CHAIN);
	if (summary->guest)
		urs_note(
			"  %llu were running a KVM guest, and show the host's side",
			summary->guest);
	if (summary->scaled)
		urs_note(
			"  %llu have estimated weights, as events took turns on the PMU: record fewer at once",
			summary->scaled);
}

static void explain_losses(const struct urs_record_outcome *outcome,
			   const struct urs_counters *counters)
{
	double percent = urs_summary_percent_lost(&outcome->summary);

	for (int loss = 0; loss < URS_LOSS_COUNT; loss++) {
		urs_autofree char *advice = advise(
			&outcome->source,
			loss == URS_LOSS_BUSY ? NULL :
						larger_rings(&outcome->source));

		if (counters->lost[loss])
			urs_note("  %llu lost (%s): %s", counters->lost[loss],
				 urs_loss_name(loss), advice);
	}
	if (percent >= 0.05)
		urs_note(
			"  %.1f%% of the weight has no samples, and shows as [lost]",
			percent);
	if (counters->lost_map_events)
		urs_note(
			"  %llu changes to processes were missed, which may have cut some stacks",
			counters->lost_map_events);
}

static void explain_throttles(const struct urs_source_info *source, u64 reasons)
{
	urs_autofree char *rate =
		urs_format("was lowered to %llu samples a second",
			   source->limits.max_rate);
	urs_autofree char *budget = urs_format(
		"was lowered to use %g%% of a CPU", source->limits.cpu_budget);
	const struct {
		const char *what;
		const char *option;
	} texts[] = {
		[URS_THROTTLE_KERNEL] = { "was held back by kernel.perf_event_max_sample_rate" },
		[URS_THROTTLE_MAX_RATE] = { rate,
					    source->limits.max_rate <
							    source->limits
								    .max_frequency ?
						    "raise --max-rate" :
						    NULL },
		[URS_THROTTLE_CPU_BUDGET] = { budget,
					      source->limits.cpu_budget < 100 ?
						      "raise --cpu-budget" :
						      NULL },
		[URS_THROTTLE_RING_FULL] = { "was lowered as a ring filled",
					     larger_rings(source) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		urs_autofree char *advice = advise(source, texts[i].option);

		if (reasons & BIT_ULL(i))
			urs_note("  the rate %s: %s", texts[i].what, advice);
	}
}

static const char *why_no_samples(const struct urs_record_outcome *outcome,
				  const struct urs_event_info *event)
{
	if (outcome->ended_during_delay)
		return "the recording ended during the delay: lower -D";
	if (event->kind == URS_EVENT_OFF_CPU)
		return "no thread waited for long enough";
	if (event->unit == URS_UNIT_CPU_NS || !strcmp(event->name, "cycles"))
		return "the targets hardly ran: record for longer, or see where they wait with --wall";
	if (event->kind == URS_EVENT_COUNTER && outcome->user_only)
		return "it did not occur in user mode: record without --user-only";
	return event->period > 1 ? "it occurred too seldom: lower -c" :
				   "it did not occur in the targets";
}

static void explain_empty_events(const struct urs_record_outcome *outcome)
{
	for (u32 i = 0; i < outcome->source.nr_events; i++) {
		const struct urs_event_info *event = &outcome->source.events[i];

		/* With --wall, time on or off the CPU is answer enough. */
		if (outcome->has_samples[i + 1] ||
		    event->kind == URS_EVENT_HEAP ||
		    (outcome->summary.weights[0].samples &&
		     (event->unit == URS_UNIT_CPU_NS ||
		      event->unit == URS_UNIT_OFF_CPU_NS)))
			continue;
		urs_note("  no samples of %s: %s", event->name,
			 why_no_samples(outcome, event));
	}
}

/* Rounds down, so that 100% means all. */
static char *describe_completeness(const struct urs_summary *summary)
{
	double complete = urs_summary_percent_complete(summary);
	double guessed = urs_summary_percent_guessed(summary);
	double shown = floor(complete * 10) / 10;
	double proved = floor(fmax(complete - guessed, 0) * 10) / 10;

	if (!summary->samples)
		return urs_strdup("");
	if (guessed <= 0)
		return urs_format(", %.1f%% complete", shown);
	return urs_format(", %.1f%% complete: %.1f%% proved, %.1f%% guessed",
			  shown, proved, shown - proved);
}

void urs_record_outcome_add(struct urs_record_outcome *outcome,
			    const struct urs_profile *profile, size_t first)
{
	urs_summary_add(&outcome->summary, profile, first);
	for (size_t i = first; i < profile->samples.count; i++)
		outcome->has_samples[profile->samples.items[i].event] = true;
}

void urs_record_summarize(const struct urs_record_outcome *outcome,
			  const struct urs_counters *counters, const char *path)
{
	const struct urs_summary *summary = &outcome->summary;
	urs_autofree char *completeness = describe_completeness(summary);
	urs_autofree char *events = NULL;
	struct phrases names = {};

	for (u32 i = 0; i < outcome->source.nr_events; i++)
		add_phrase(&names,
			   outcome->source.events[i].kind == URS_EVENT_HEAP ?
				   "heap" :
				   outcome->source.events[i].name);
	events = join(&names, " and ");
	urs_note("%llu samples, %llu lost%s (%s, from %s), in %s",
		 summary->samples, summary->lost, completeness, events,
		 outcome->source.name, path);
	if (!summary->lost)
		explain_empty_events(outcome);
	explain_cut_stacks(outcome);
	explain_flags(summary);
	explain_losses(outcome, counters);
	explain_throttles(&outcome->source, counters->throttle_reasons);
	urs_advice_print("  ");
}
