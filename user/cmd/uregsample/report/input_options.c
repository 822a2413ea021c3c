// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/report/input_options.h"

#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

enum {
	OPTION_EXECUTABLE = 0x400,
	OPTION_UNIT,
	OPTION_CONTAINER,
	OPTION_STACK_DSOS,
	OPTION_STACK_SYMBOLS,
	OPTION_KERNEL,
	OPTION_USER,
	OPTION_TIME,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_FRAMES,
};

static const struct argp_option filters[] = {
	{ "pid", 'p', "PIDS", 0, "These processes" },
	{ "tid", 't', "TIDS", 0, "These threads" },
	{ "thread", 0, NULL, OPTION_ALIAS },
	{ "cpu", 'C', "CPUS", 0, "These CPUs" },
	{ "comm", 'c', "NAMES", 0, "Threads with these names" },
	{ "comms", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ "executable", OPTION_EXECUTABLE, "FILES", 0,
	  "Processes that run these programs" },
	{ "cgroup", 'G', "PATHS", 0, "These cgroups, and those below them" },
	{ "unit", OPTION_UNIT, "NAMES", 0, "These systemd units" },
	{ "container", OPTION_CONTAINER, "IDS", 0, "These containers" },
	{ "event", 'e', "NAMES", 0, "These events" },
	{ "dsos", 'd', "FILES", 0, "Samples taken in these binaries" },
	{ "symbols", 'S', "NAMES", 0, "Samples taken in these functions" },
	{ "stack-dsos", OPTION_STACK_DSOS, "FILES", 0,
	  "Stacks with any frame in these binaries" },
	{ "file", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ "stack-symbols", OPTION_STACK_SYMBOLS, "NAMES", 0,
	  "Stacks with any frame of these functions" },
	{ "symbol", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ "exclude", 'x', "FILTER=LIST", 0,
	  "All but what one of the filters above selects: -x comm=cc1,as" },
	{ "kernel", OPTION_KERNEL, NULL, 0, "Samples taken in the kernel" },
	{ "kernel-only", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ "user", OPTION_USER, NULL, 0, "Samples taken in user mode" },
	{ "user-only", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ "time", OPTION_TIME, "FROM,TO", 0,
	  "From the profile's start: 1.5s,3s; either may be left out" },
	{ "since", OPTION_SINCE, "WHEN", 0,
	  "From then on: 10m (ago), 14:30, \"2026-01-31 14:30\" or @SECONDS" },
	{ "until", OPTION_UNTIL, "WHEN", 0, "Up to then" },
	{ "frames", OPTION_FRAMES, "KIND", 0,
	  "These frames of each stack: " URS_FRAME_CHOICES },
	{}
};

/* The options that take a list, by field. --exclude uses the same names. */
static const struct {
	int key;
	const char *option;
} list_options[URS_FILTER_FIELDS] = {
	[URS_FILTER_PID] = { 'p', "--pid" },
	[URS_FILTER_TID] = { 't', "--tid" },
	[URS_FILTER_CPU] = { 'C', "--cpu" },
	[URS_FILTER_COMM] = { 'c', "--comm" },
	[URS_FILTER_EXECUTABLE] = { OPTION_EXECUTABLE, "--executable" },
	[URS_FILTER_CGROUP] = { 'G', "--cgroup" },
	[URS_FILTER_UNIT] = { OPTION_UNIT, "--unit" },
	[URS_FILTER_CONTAINER] = { OPTION_CONTAINER, "--container" },
	[URS_FILTER_EVENT] = { 'e', "--event" },
	[URS_FILTER_DSO] = { 'd', "--dsos" },
	[URS_FILTER_SYMBOL] = { 'S', "--symbols" },
	[URS_FILTER_STACK_DSO] = { OPTION_STACK_DSOS, "--stack-dsos" },
	[URS_FILTER_STACK_SYMBOL] = { OPTION_STACK_SYMBOLS, "--stack-symbols" },
};

/* A comma inside brackets belongs to a C++ name. */
static size_t item_length(const char *text)
{
	size_t length;
	int depth = 0;

	for (length = 0; text[length] && (depth || text[length] != ',');
	     length++) {
		depth += !!strchr("(<[", text[length]);
		depth -= depth && strchr(")>]", text[length]);
	}
	return length;
}

/* Adds each item of the list, and all of @text too: a name may hold a comma. */
static void add_patterns(struct urs_patterns *patterns, const char *option,
			 const char *text)
{
	if (!text[strspn(text, ", ")])
		urs_usage_error("%s: needs a name", option);
	*urs_vec_push(&patterns->list) = urs_strdup(text);
	if (!text[item_length(text)])
		return;
	while (*(text += strspn(text, ", "))) {
		size_t length = item_length(text), kept = length;

		while (text[kept - 1] == ' ')
			kept--;
		*urs_vec_push(&patterns->list) = urs_need(strndup(text, kept));
		text += length;
	}
}

static int parse_bound(const char *text, u64 *time)
{
	*time = 0;
	return text[strspn(text, " ")] ? urs_parse_duration(text, time) : 0;
}

static int parse_range(const char *text, struct urs_filter *filter)
{
	const char *split = strpbrk(text, ",-") ?: strstr(text, "..");
	urs_autofree char *from = NULL;
	const char *to;
	int error;

	if (!split)
		return urs_fail(-EINVAL,
				"\"%s\" is not a range such as 1.5s,3s or 10s,",
				text);
	from = urs_need(strndup(text, split - text));
	to = split + (*split == '.' ? 2 : 1);
	/* perf's --time takes timestamps, which have no unit. */
	filter->may_be_timestamps = !text[strspn(text, "0123456789.,- ")];
	error = parse_bound(from, &filter->from);
	if (!error)
		error = parse_bound(to, &filter->to);
	if (!error && to[strspn(to, " ")] && filter->to <= filter->from)
		return urs_fail(-EINVAL, "\"%s\" does not end after it starts",
				text);
	return error;
}

/* strptime() accepts the 31st of any month. */
static bool is_real_day(struct tm parts)
{
	int day = parts.tm_mday;

	parts.tm_hour = 12;
	timegm(&parts);
	return parts.tm_mday == day;
}

/* The date is local unless it ends in a zone. The day defaults to today. */
static bool parse_date(const char *text, time_t now, time_t *date)
{
	static const char *const layouts[] = {
		"%F %T", "%FT%T", "%F %R", "%FT%R", "%F", "%T", "%R",
	};

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		struct tm parts, zone = {};
		const char *rest;

		localtime_r(&now, &parts);
		parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
		parts.tm_isdst = -1;
		rest = strptime(text, layouts[i], &parts);
		if (rest && !is_real_day(parts))
			return false;
		if (rest && !*rest) {
			*date = mktime(&parts);
			return true;
		}
		rest = rest ? strptime(rest, "%z", &zone) : NULL;
		if (rest && !*rest) {
			*date = timegm(&parts) - zone.tm_gmtoff;
			return true;
		}
	}
	return false;
}

/* Gives ns since the epoch, and never 0, which means "no limit". */
static int parse_date_or_age(const char *text, u64 *time)
{
	u64 now = urs_clock_read(CLOCK_REALTIME), span = 0;
	time_t date;

	if (parse_date(text, (time_t)(now / NSEC_PER_SEC), &date))
		*time = urs_min(date < 0 ? 0 : date, INT64_MAX / NSEC_PER_SEC) *
			NSEC_PER_SEC;
	else if (text[0] == '@' && !urs_parse_duration(text + 1, &span))
		*time = urs_min(span, INT64_MAX);
	else if (!strcmp(text, "now") ||
		 (text[strspn(text, "0123456789")] &&
		  !urs_parse_duration(text + (text[0] == '-'), &span)))
		*time = now - urs_min(span, now);
	else
		return urs_fail(
			-EINVAL,
			"\"%s\" is not a time such as 10m (ago), 14:30, \"2026-01-31 14:30\" or @SECONDS",
			text);
	*time = *time ?: 1;
	return 0;
}

static void set_mode(struct urs_filter *filter, enum urs_filter_mode mode)
{
	if (filter->mode && filter->mode != mode)
		urs_usage_error("--kernel and --user exclude each other");
	filter->mode = mode;
}

static void parse_list(const char *option, enum urs_filter_field field,
		       const char *text, struct urs_filter_list *lists)
{
	if (field <= URS_FILTER_CPU)
		urs_option_check(option,
				 urs_parse_ids(text, &lists[field].ids));
	else
		add_patterns(&lists[field].patterns, option, text);
}

static bool parse_list_option(int key, const char *text,
			      struct urs_filter *filter)
{
	for (int field = 0; field < URS_FILTER_FIELDS; field++) {
		if (list_options[field].key == key) {
			parse_list(list_options[field].option, field, text,
				   filter->include);
			return true;
		}
	}
	return false;
}

static void parse_exclusion(const char *text, struct urs_filter *filter)
{
	for (int field = 0; field < URS_FILTER_FIELDS; field++) {
		urs_autofree char *start = urs_format(
			"%s=", list_options[field].option + strlen("--"));

		if (urs_text_starts_with(text, start)) {
			parse_list("--exclude", field, text + strlen(start),
				   filter->exclude);
			return;
		}
	}
	urs_usage_error(
		"--exclude: \"%s\" is not FILTER=LIST, such as comm=cc1: FILTER is pid, tid, cpu, comm, executable, cgroup, unit, container, event, dsos, symbols, stack-dsos or stack-symbols",
		text);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct urs_input_options *options = state->input;
	struct urs_filter *filter = &options->filter;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->collect;
		break;
	case 'x':
		parse_exclusion(text, filter);
		break;
	case OPTION_KERNEL:
		set_mode(filter, URS_FILTER_KERNEL);
		break;
	case OPTION_USER:
		set_mode(filter, URS_FILTER_USER);
		break;
	case OPTION_TIME:
		urs_option_check("--time", parse_range(text, filter));
		break;
	case OPTION_SINCE:
		urs_option_check("--since",
				 parse_date_or_age(text, &filter->since));
		break;
	case OPTION_UNTIL:
		urs_option_check("--until",
				 parse_date_or_age(text, &filter->until));
		break;
	case OPTION_FRAMES:
		urs_option_check("--frames",
				 urs_frame_choice_parse(text, &filter->frames));
		break;
	case ARGP_KEY_END:
		if (filter->until && filter->until <= filter->since)
			urs_usage_error(
				"--until must come after --since, as in --since 10m --until 5m");
		break;
	default:
		return parse_list_option(key, text, filter) ? 0 :
							      ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_child children[] = {
	{ &urs_unwinding_argp, 0, "Unwinding and naming:", 3 }, {}
};

const struct argp urs_input_argp = {
	.options = filters,
	.parser = parse_option,
	.children = children,
};

const struct argp_child urs_input_argps[] = {
	{ &urs_input_argp, 0,
	  "Filters keep only (lists have commas; names may be shell patterns):",
	  2 },
	{}
};
