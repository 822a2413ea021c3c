// SPDX-License-Identifier: GPL-2.0
/* Live samples through perf_event_open(2), where the module is not loaded. */
#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "source/event_spec.h"
#include "source/host.h"
#include "source/live.h"
#include "source/perf/rings.h"

#define STACK_SIZE_MAX 65528
#define RING_SIZE_MAX (16 * MIB)
/* A ring holds the samples of at least this many milliseconds. */
#define RING_MS 250
/* The kernel lengthens a shorter clock period, but reports the one we gave. */
#define CLOCK_PERIOD_MIN 10000

struct perf_source {
	struct urs_live live;
	struct urs_perf_layout layout;
	struct urs_perf_rings rings;
	u64 round_end; /* later records wait for the next round */
	bool warned_of_cpus;
};

static struct perf_source *perf_source_of(struct urs_source *source)
{
	return container_of(source, struct perf_source, live.source);
}

static void stop(struct urs_live *live)
{
	urs_perf_rings_enable(&perf_source_of(&live->source)->rings, false);
}

static int next_round(struct urs_source *source, struct urs_round *round)
{
	struct perf_source *perf = perf_source_of(source);

	if (!urs_live_begin_round(&perf->live, stop, round))
		return 0;
	if (perf->live.cpus_changed && !perf->warned_of_cpus)
		urs_warn(
			"a CPU has been offline: without the module it is not sampled again");
	perf->warned_of_cpus = perf->live.cpus_changed;
	perf->round_end = round->time;
	round->nr_partitions = perf->rings.rings.count;
	urs_vec_for_each(ring, &perf->rings.rings)
		round->bytes += urs_perf_ring_snapshot(ring);
	return 1;
}

/* The kernel reports a loss before the next record, and none may follow. */
static int read_last_loss(struct perf_source *perf, struct urs_perf_ring *ring,
			  struct urs_record *record)
{
	u64 lost = urs_perf_ring_lost(&perf->rings, ring);

	if (lost <= ring->reported_lost)
		return 0;
	*record = (struct urs_record){
		.type = URS_RECORD_LOST,
		.time = perf->round_end,
		.cpu = URS_NO_CPU,
		.lost[URS_LOSS_RING_FULL] = lost - ring->reported_lost,
	};
	ring->reported_lost = lost;
	return 1;
}

static int next_record(struct urs_source *source, u32 partition,
		       struct urs_record *record)
{
	struct perf_source *perf = perf_source_of(source);
	struct urs_perf_ring *ring = &perf->rings.rings.items[partition];
	const struct perf_event_header *header;

	urs_perf_ring_release(ring);
	while ((header = urs_perf_ring_peek(ring)) &&
	       urs_perf_record_time(&perf->layout, header) <= perf->round_end) {
		ring->tail += header->size;
		if (urs_perf_parse_record(&perf->layout, header, record) <= 0)
			continue;
		if (record->type == URS_RECORD_LOST)
			ring->reported_lost += record->lost[URS_LOSS_RING_FULL];
		return 1;
	}
	return perf->live.ended ? read_last_loss(perf, ring, record) : 0;
}

static void free_source(struct urs_source *source)
{
	struct perf_source *perf = perf_source_of(source);

	urs_perf_rings_close(&perf->rings);
	urs_live_close(&perf->live);
	free(perf);
}

static const struct urs_source_ops perf_ops = { next_round, next_record,
						free_source };

static int check_limits(const struct urs_source_config *config)
{
	const char *feature = urs_source_config_needs_module(config);
	u64 rate = urs_read_number(
		"/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);

	if (feature)
		return urs_fail(-EOPNOTSUPP, "%s needs the module", feature);
	if (config->frequency > rate)
		return urs_fail(
			-EINVAL,
			"a frequency of %llu is above kernel.perf_event_max_sample_rate, %llu",
			config->frequency, rate);
	return 0;
}

static void fill_attr(const struct urs_source_config *config,
		      const struct urs_event_spec *event,
		      struct perf_event_attr *attr)
{
	u64 frequency = config->frequency ?: URS_DEFAULT_FREQUENCY;
	u64 regs = urs_machines[URS_MACHINE_NATIVE].general_regs;
	u64 stack_size = config->stack_size ?: STACK_SIZE_MAX;

	*attr = (struct perf_event_attr){
		.type = event->type,
		.config = event->config,
		.precise_ip = event->precise,
		.freq = !config->period,
		.sample_period = config->period ?: frequency,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_regs_user = config->user_regs ?: regs,
		.sample_regs_intr = config->interrupted_regs,
		.sample_stack_user = urs_min(stack_size, STACK_SIZE_MAX) &
				     ~7ULL,
		.read_format = URS_PERF_FORMAT_LOST,
		.sample_id_all = 1,
		.disabled = 1,
		.enable_on_exec = config->from_exec,
		.exclude_kernel = config->user_only || event->user_only,
		.exclude_callchain_user = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	/* With PERF_SAMPLE_PERIOD, a software event ignores a fixed period. */
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	if (config->interrupted_regs)
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
	if (config->with_cgroup_ids && urs_host_perf_has_cgroup2())
		attr->sample_type |= PERF_SAMPLE_CGROUP;
	/* Many PMUs refuse to leave anything out. */
	attr->exclude_idle = !config->with_idle &&
			     event->type == PERF_TYPE_SOFTWARE;
}

static u64 ring_size_for(const struct urs_source_config *config,
			 const struct perf_event_attr *attr)
{
	u64 rate = attr->freq ? attr->sample_freq : URS_DEFAULT_FREQUENCY;
	u64 ms = urs_max(RING_MS, 2 * config->max_wait / NSEC_PER_MSEC);
	u64 wanted = config->buffer_size;

	if (!wanted)
		wanted = urs_min(RING_SIZE_MAX,
				 rate * (attr->sample_stack_user + KIB) * ms /
					 1000);
	return urs_power_of_two_from(wanted);
}

/* Drops a feature that may have caused @error. Returns whether it did. */
static bool relax_attr(struct perf_event_attr *attr, int error)
{
	if (error == -EINVAL && attr->read_format) {
		attr->read_format = 0;
		return true;
	}
	if (error != -EACCES || attr->exclude_kernel)
		return false;
	/* All that perf_event_paranoid 2 allows. */
	attr->exclude_kernel = 1;
	attr->exclude_callchain_kernel = 1;
	return true;
}

static int open_event(struct perf_source *perf,
		      const struct urs_source_config *config,
		      const struct urs_event_spec *event)
{
	struct urs_event_info *info = &perf->live.source.info.events[0];
	struct perf_event_attr *attr = &perf->layout.attr;
	int error;

	fill_attr(config, event, attr);
	urs_event_spec_describe(event, info);
	info->frequency = attr->freq ? attr->sample_freq : 0;
	info->period = config->period;
	if (info->unit == URS_UNIT_CPU_NS && info->period &&
	    info->period < CLOCK_PERIOD_MIN)
		return urs_fail(
			-EINVAL,
			"a period of %llu is below %d ns, the least for %s",
			info->period, CLOCK_PERIOD_MIN, info->name);
	do {
		error = urs_perf_rings_open(attr, config,
					    ring_size_for(config, attr),
					    perf->live.epoll_fd, &perf->rings);
	} while (relax_attr(attr, error));
	if (error)
		return urs_fail(error, "%s: %s", info->name, urs_error_text());
	if (attr->exclude_kernel && !config->user_only && !event->user_only)
		urs_warn(
			"time in the kernel is left out: kernel.perf_event_paranoid allows no more");
	return 0;
}

static int start(struct perf_source *perf,
		 const struct urs_source_config *config)
{
	static const struct urs_event_spec cycles = {
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES
	};
	static const struct urs_event_spec cpu_clock = {
		PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK
	};
	int error = check_limits(config);

	if (!error)
		error = urs_sideband_open(config, false, perf->live.epoll_fd,
					  &perf->live.sideband);
	if (error)
		return error;
	perf->layout.machine = URS_MACHINE_NATIVE;
	perf->live.source.info.nr_events = 1;
	if (config->events.count)
		error = open_event(perf, config,
				   &config->events.items[0].counter);
	else if (open_event(perf, config, &cycles))
		error = open_event(perf, config, &cpu_clock);
	if (error)
		return error;
	perf->live.source.start_time = urs_host_now();
	if (!config->from_exec)
		urs_perf_rings_enable(&perf->rings, true);
	return 0;
}

int urs_perf_source_open(const struct urs_source_config *config,
			 struct urs_source **source)
{
	struct perf_source *perf = urs_new(struct perf_source);
	int error = urs_live_init(&perf->live, &perf_ops, config, "perf");

	error = error ?: start(perf, config);
	if (error)
		free_source(&perf->live.source);
	else
		*source = &perf->live.source;
	return error;
}
