// SPDX-License-Identifier: GPL-2.0
#include "daemon/sampler.h"

#include "base/error.h"
#include "profile/summary.h"
#include "runtimes/advice.h"
#include "runtimes/runtimes.h"
#include "source/host.h"
#include "source/memory_sizes.h"

#define JIT_BYTES_PER_SECOND (8 * MIB)
#define SAMPLES_MAX 250000
#define NODES_MAX 500000
#define LOCATIONS_MAX 100000

/*
 * The module keeps to the rate by sampling one wait in so many, with their
 * weight. A minimum length would cost less, but a wait would then be sampled
 * only at its end, and could not be shared among the intervals that it spans.
 */
static int add_waits(const struct urs_config *config,
		     struct urs_source_config *sampling)
{
	static const struct urs_event_config waits = { URS_EVENT_OFF_CPU };
	/* Only a clock's samples add up with waits to wall time. */
	int error =
		sampling->events.count ?
			0 :
			urs_event_list_parse("cpu-clock", &sampling->events);

	/* The limit applies to each event, and must not thin the others. */
	sampling->max_rate =
		urs_max(config->off_cpu_rate, 2 * sampling->frequency);
	return error ?: urs_event_list_add(&sampling->events, &waits);
}

int urs_sampler_open(struct urs_sampler *sampler,
		     const struct urs_config *config)
{
	struct urs_source_config sampling = config->sampling;
	int error = config->off_cpu ? add_waits(config, &sampling) : 0;

	urs_runtimes_configure(&sampling, NULL);
	sampling.queue_size = URS_DAEMON_QUEUE_SIZE;
	sampling.max_wait = urs_config_max_wait(config);
	return error ?: urs_source_open_live(&sampling, &sampler->source);
}

static void begin_profile(struct urs_sampler *sampler, u64 time)
{
	sampler->profile = urs_profile_new();
	sampler->profile->start_time = time;
	sampler->counted_samples = 0;
	sampler->counted = (struct urs_counters){};
}

int urs_sampler_start(struct urs_sampler *sampler,
		      const struct urs_config *config)
{
	const struct urs_collect_options options = {
		.no_inline = !config->with_inlines,
		.jit_rate = JIT_BYTES_PER_SECOND,
	};
	const struct urs_source_info *info = &sampler->source->info;
	int error = urs_collector_new(sampler->source, &options,
				      &sampler->collector);

	if (error)
		return error;
	begin_profile(sampler, sampler->source->start_time);
	urs_note("sampling %s at %llu Hz, source %s", info->events[0].name,
		 config->sampling.frequency, info->name);
	return 0;
}

void urs_sampler_close(struct urs_sampler *sampler)
{
	if (sampler->collector)
		urs_collector_free(sampler->collector);
	if (sampler->source)
		urs_source_free(sampler->source);
	if (sampler->profile)
		urs_profile_free(sampler->profile);
	*sampler = (struct urs_sampler){};
}

static void update_stats(struct urs_sampler *sampler, struct urs_stats *stats)
{
	const struct urs_counters *now = &sampler->profile->counters;
	struct urs_counters *before = &sampler->counted;
	struct urs_summary summary = {};

	urs_summary_add(&summary, sampler->profile, sampler->counted_samples);
	for (unsigned int end = 0; end < URS_END_COUNT; end++)
		stats->ends[end] += summary.ends[end];
	for (unsigned int loss = 0; loss < URS_LOSS_COUNT; loss++)
		stats->lost[loss] += now->lost[loss] - before->lost[loss];
	stats->lost_map_events +=
		now->lost_map_events - before->lost_map_events;
	stats->throttles += now->throttles - before->throttles;
	stats->ring_bytes += now->ring_bytes - before->ring_bytes;
	sampler->counted_samples = sampler->profile->samples.count;
	*before = *now;
}

int urs_sampler_step(struct urs_sampler *sampler, struct urs_stats *stats,
		     int timeout_ms)
{
	int more = urs_collector_step(sampler->collector, sampler->profile,
				      timeout_ms);

	update_stats(sampler, stats);
	urs_advice_print("");
	return more;
}

int urs_sampler_drain(struct urs_sampler *sampler, struct urs_stats *stats)
{
	int more;

	urs_source_stop(sampler->source);
	do {
		more = urs_sampler_step(sampler, stats, -1);
	} while (more > 0);
	return more;
}

bool urs_sampler_is_full(const struct urs_sampler *sampler)
{
	const struct urs_profile *profile = sampler->profile;

	return profile->samples.count >= SAMPLES_MAX ||
	       profile->nodes.count >= NODES_MAX ||
	       profile->locations.count >= LOCATIONS_MAX;
}

struct urs_profile *urs_sampler_cut(struct urs_sampler *sampler,
				    struct urs_stats *stats)
{
	struct urs_profile *profile = sampler->profile;
	struct urs_summary summary = {};

	profile->wall_offset = urs_host_wall_offset();
	profile->end_time = urs_max(profile->end_time, profile->start_time);
	urs_summary_add(&summary, profile, 0);
	stats->complete_ratio = urs_summary_percent_complete(&summary) / 100;
	urs_collector_restart(sampler->collector);
	begin_profile(sampler, profile->end_time);
	return profile;
}
