// SPDX-License-Identifier: GPL-2.0
#include <pwd.h>
#include <strings.h>
#include <unistd.h>
#include <uregsample.h>

#include "base/clock.h"
#include "cmd/common/options.h"
#include "cmd/common/sampling_checks.h"

enum {
	OPTION_AT = 0x100,
	OPTION_BUFFER_SIZE,
	OPTION_CALL_GRAPH,
	OPTION_CPU_BUDGET,
	OPTION_DURATION,
	OPTION_IDLE,
	OPTION_MAX_RATE,
	OPTION_MIN_BLOCK,
	OPTION_NO_DELTAS,
	OPTION_NO_INHERIT,
	OPTION_OFF_CPU,
	OPTION_SOURCE,
	OPTION_STACK_SIZE,
	OPTION_USER_ONLY,
	OPTION_WAKERS,
	OPTION_WALL,
};

static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0,
	  "What to sample (default: COMMAND and its children):", 1 },
	{ "pid", 'p', "PID,...", 0,
	  "These processes, with their threads and descendants" },
	{ "no-inherit", OPTION_NO_INHERIT, NULL, 0,
	  "Leave out the descendants of -p or COMMAND" },
	{ "tid", 't', "TID,...", 0, "These threads" },
	{ "uid", 'u', "USER", 0, "The processes of this user" },
	{ "all-cpus", 'a', NULL, 0, "The whole system" },
	{ "cpu", 'C', "LIST", 0, "What runs on these CPUs, such as 0,2-3" },
	{ "cgroup", 'G', "NAME", 0, "What runs in or below this cgroup" },
	{ "delay", 'D', "TIME", 0,
	  "Start after this long; a plain number is milliseconds" },
	{ "duration", OPTION_DURATION, "TIME", 0,
	  "Stop after this long, such as 10s" },
	{ "user-only", OPTION_USER_ONLY, NULL, 0,
	  "Leave out time in the kernel" },
	{ "all-user", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ "idle", OPTION_IDLE, NULL, 0, "Sample idle CPUs too" },

	{ NULL, 0, NULL, 0, "When to sample:", 2 },
	{ "event", 'e', "EVENT,...", 0,
	  "See 'uregsample list' (default: cycles, or cpu-clock without a PMU)" },
	{ "freq", 'F', "HZ", 0,
	  "Samples a second on each CPU, or max (default: 999)" },
	{ "count", 'c', "N", 0, "Sample one in N events instead" },
	{ "off-cpu", OPTION_OFF_CPU, NULL, 0,
	  "Sample waits, weighted by their length" },
	{ "wall", OPTION_WALL, NULL, 0, "Sample both CPU time and waits" },
	{ "wakers", OPTION_WAKERS, NULL, 0,
	  "Give each wait the stack of whoever ended it" },
	{ "min-block", OPTION_MIN_BLOCK, "TIME", 0,
	  "Leave out shorter waits, such as 1ms" },
	{ "at", OPTION_AT, "FILE:SYMBOL", 0,
	  "Sample entries to this function, with its arguments; may be repeated" },

	{ NULL, 0, NULL, 0, "How to sample:", 3 },
	{ "source", OPTION_SOURCE, "NAME", 0,
	  "device or perf (default: the device if the module is loaded)" },
	{ "stack-size", OPTION_STACK_SIZE, "SIZE", 0,
	  "The most stack bytes of a sample, up to 8MiB (default: 1MiB)" },
	{ "buffer-size", OPTION_BUFFER_SIZE, "SIZE", 0,
	  "The ring of each CPU" },
	{ "mmap-pages", 'm', "PAGES", 0, "The same in pages, as with perf" },
	{ "no-deltas", OPTION_NO_DELTAS, NULL, 0,
	  "Have the module send every stack whole" },
	{ "max-rate", OPTION_MAX_RATE, "HZ", 0,
	  "Lower the rate beyond so many samples a second on a CPU" },
	{ "cpu-budget", OPTION_CPU_BUDGET, "PERCENT", 0,
	  "Lower the rate beyond this share of a CPU's time" },
	{ "verbose", 'v', NULL, 0,
	  "Print the settings in effect, and the module's counts" },
	/* perf needs these to record stacks at all. */
	{ NULL, 'g', NULL, OPTION_HIDDEN },
	{ "call-graph", OPTION_CALL_GRAPH, "MODE", OPTION_HIDDEN },
	{},
};

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

static u32 parse_user(const char *text)
{
	const struct passwd *account = getpwnam(text);

	if (account)
		return account->pw_uid;
	if (!is_number(text) || strtoull(text, NULL, 10) >= UINT32_MAX)
		urs_usage_error("-u: there is no user '%s'", text);
	return strtoul(text, NULL, 10);
}

static u64 parse_delay(const char *text)
{
	urs_autofree char *with_unit =
		urs_format("%s%s", text, is_number(text) ? "ms" : "");
	u64 delay = 0;

	urs_option_check("-D", urs_parse_duration(with_unit, &delay));
	if (delay > INT64_MAX / 2)
		urs_usage_error("-D: '%s' is too long", text);
	return delay;
}

/* As with perf, a value with a unit is a size. */
static u64 parse_pages(const char *text)
{
	u64 page_size = getpagesize();

	if (!is_number(text))
		return urs_option_value("-m", text, urs_parse_size,
					UREGSAMPLE_MAX_RING_SIZE);
	return page_size *
	       urs_option_value("-m", text, urs_parse_count,
				UREGSAMPLE_MAX_RING_SIZE / page_size);
}

/* Each of perf's modes asks for stacks, which we always take and unwind. */
static void check_call_graph(const char *text)
{
	static const char *const modes[] = { "dwarf", "fp", "lbr" };
	size_t length = strcspn(text, ",");

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		if (length == strlen(modes[i]) &&
		    !strncasecmp(text, modes[i], length))
			return;
	urs_usage_error("--call-graph: '%s' is not dwarf, fp or lbr", text);
}

static void add_function(const char *name, struct urs_event_list *events)
{
	const struct urs_event_config event = { URS_EVENT_FUNCTION,
						.function.name = name };
	const char *colon = strchr(name, ':');

	if (!colon || colon == name || !colon[1])
		urs_usage_error(
			"--at: '%s' is not FILE:SYMBOL, such as libc.so.6:malloc",
			name);
	urs_option_check("--at", urs_event_list_add(events, &event));
}

static bool parse_target(int key, char *value,
			 struct urs_session_options *session)
{
	struct urs_source_config *config = &session->source;

	switch (key) {
	case 'p':
		urs_option_check("-p", urs_parse_ids(value, &config->pids));
		break;
	case 't':
		urs_option_check("-t", urs_parse_ids(value, &config->tids));
		break;
	case 'u':
		config->uid = parse_user(value);
		config->has_uid = true;
		break;
	case OPTION_NO_INHERIT:
		config->no_inherit = true;
		break;
	case 'D':
		config->delay = parse_delay(value);
		break;
	case 'a':
		session->all = true;
		break;
	case 'C':
		urs_option_check("-C", urs_parse_ids(value, &config->cpus));
		break;
	case 'G':
		config->cgroup = value;
		break;
	case OPTION_DURATION:
		session->duration = urs_option_value(
			"--duration", value, urs_parse_duration, INT64_MAX);
		break;
	case OPTION_USER_ONLY:
		config->user_only = true;
		break;
	case OPTION_IDLE:
		config->with_idle = true;
		break;
	default:
		return false;
	}
	return true;
}

static bool parse_event(int key, char *value,
			struct urs_session_options *session)
{
	struct urs_source_config *config = &session->source;

	switch (key) {
	case 'e':
		urs_option_check("-e",
				 urs_event_list_parse(value, &config->events));
		break;
	case 'F':
		config->frequency =
			!strcasecmp(value, "max") ?
				URS_FREQUENCY_MAX :
				urs_option_value("-F", value,
						 urs_parse_frequency,
						 INT32_MAX);
		break;
	case 'c':
		config->period = urs_option_value(
			"-c", value,
			strchr(value, 'B') ? urs_parse_size : urs_parse_count,
			INT64_MAX);
		break;
	case OPTION_OFF_CPU:
		session->off_cpu = true;
		break;
	case OPTION_WALL:
		session->wall = true;
		break;
	case OPTION_WAKERS:
		config->wakers = true;
		break;
	case OPTION_MIN_BLOCK:
		urs_option_check("--min-block",
				 urs_parse_duration(value, &config->min_block));
		break;
	case OPTION_AT:
		add_function(value, &config->events);
		break;
	default:
		return false;
	}
	return true;
}

static bool parse_method(int key, char *value,
			 struct urs_session_options *session)
{
	struct urs_source_config *config = &session->source;

	switch (key) {
	case OPTION_SOURCE:
		urs_option_check("--source",
				 urs_source_kind_parse(value, &config->kind));
		break;
	case OPTION_STACK_SIZE:
		config->stack_size =
			urs_option_value("--stack-size", value, urs_parse_size,
					 UREGSAMPLE_MAX_STACK_SIZE);
		if (config->stack_size < sizeof(u64))
			urs_usage_error(
				"--stack-size: '%s' is less than a word",
				value);
		break;
	case OPTION_BUFFER_SIZE:
		config->buffer_size =
			urs_option_value("--buffer-size", value, urs_parse_size,
					 UREGSAMPLE_MAX_RING_SIZE);
		break;
	case 'm':
		session->mmap_size = parse_pages(value);
		break;
	case 'v':
		config->verbose = true;
		break;
	case OPTION_NO_DELTAS:
		config->no_deltas = true;
		break;
	case OPTION_MAX_RATE:
		config->max_rate = urs_option_value(
			"--max-rate", value, urs_parse_frequency, INT32_MAX);
		break;
	case OPTION_CPU_BUDGET:
		urs_option_check("--cpu-budget",
				 urs_parse_percent(value, &config->cpu_budget));
		if (config->cpu_budget <= 0)
			urs_usage_error("--cpu-budget: it must be more than 0");
		break;
	case OPTION_CALL_GRAPH:
		check_call_graph(value);
		break;
	default:
		return key == 'g';
	}
	return true;
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct urs_session_options *session = state->input;

	if (key == ARGP_KEY_ARG) {
		session->command = &state->argv[state->next - 1];
		state->next = state->argc;
	} else if (key == ARGP_KEY_END) {
		urs_sampling_options_finish(session);
	} else if (!parse_target(key, value, session) &&
		   !parse_event(key, value, session) &&
		   !parse_method(key, value, session)) {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

const struct argp urs_sampling_argp = { options, parse };

const struct argp_child urs_live_argps[] = {
	{ &urs_sampling_argp },
	{ &urs_unwinding_argp, 0, "Unwinding:", 5 },
	{},
};
