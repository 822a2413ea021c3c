// SPDX-License-Identifier: GPL-2.0
#include "cmd/common/sampling_checks.h"

#include <linux/perf_event.h>

#include "cmd/common/options.h"

#define DEFAULT_STACK_SIZE MIB

static void refuse_together(bool both, const char *one, const char *other)
{
	if (both)
		urs_usage_error("%s and %s do not go together", one, other);
}

static bool has_clock(const struct urs_event_list *events)
{
	for (u32 i = 0; i < events->count; i++) {
		struct urs_event_info info;

		if (events->items[i].kind != URS_EVENT_COUNTER)
			continue;
		urs_event_spec_describe(&events->items[i].counter, &info);
		if (info.unit == URS_UNIT_CPU_NS)
			return true;
	}
	return false;
}

static void add_waits(struct urs_session_options *session)
{
	static const struct urs_event_config waits = { URS_EVENT_OFF_CPU };
	struct urs_event_config clock = {
		URS_EVENT_COUNTER,
		.counter = { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK }
	};
	struct urs_source_config *config = &session->source;

	/* Beside other events, -c is meant for them. */
	if (config->events.count && config->period)
		clock.counter.frequency = URS_DEFAULT_FREQUENCY;
	if (session->wall && !has_clock(&config->events))
		urs_option_check("--wall",
				 urs_event_list_add(&config->events, &clock));
	urs_option_check("--off-cpu",
			 urs_event_list_add(&config->events, &waits));
}

static void check_events(const struct urs_source_config *config)
{
	bool uses_frequency = !config->events.count;
	bool uses_period = !config->events.count;

	for (u32 i = 0; i < config->events.count; i++) {
		const struct urs_event_config *event = &config->events.items[i];
		struct urs_event_rate rate =
			urs_source_config_rate(config, event);

		uses_frequency |= rate.frequency;
		uses_period |= rate.period || event->kind == URS_EVENT_HEAP;
		refuse_together(config->user_only &&
					event->kind == URS_EVENT_COUNTER &&
					event->counter.kernel_only,
				"--user-only", ":k");
	}
	if (config->frequency && !uses_frequency)
		urs_usage_error(
			"-F: none of these events has a frequency: --at, --heap and tracepoints take -c, and --wall adds a clock to the waits");
	if (config->period && !uses_period)
		urs_usage_error(
			"-c: none of these events has a period: --off-cpu takes --min-block");
}

void urs_sampling_options_finish(struct urs_session_options *session)
{
	struct urs_source_config *config = &session->source;
	bool has_waits = session->off_cpu || session->wall;
	bool is_system_wide = session->all || config->has_uid ||
			      config->cgroup || config->cpus.list.count;

	refuse_together(config->frequency && config->period, "-F", "-c");
	refuse_together(session->all && urs_source_config_has_tasks(config),
			"-a", "-p or -t");
	refuse_together(session->mmap_size && config->buffer_size, "-m",
			"--buffer-size");
	if (config->no_inherit && !urs_source_config_has_tasks(config) &&
	    (is_system_wide || !session->command))
		urs_usage_error(
			"--no-inherit needs -p, or a command as the target");
	if (config->min_block && !has_waits)
		urs_usage_error("--min-block needs --off-cpu or --wall");
	if (config->wakers && !has_waits)
		urs_usage_error("--wakers needs --off-cpu or --wall");
	if (has_waits)
		add_waits(session);
	check_events(config);

	/* A size that suits perf's stacks of 8 KiB may be too small for ours. */
	if (session->mmap_size)
		config->buffer_size =
			urs_max(session->mmap_size,
				2 * (config->stack_size ?: DEFAULT_STACK_SIZE));
}
