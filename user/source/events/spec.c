// SPDX-License-Identifier: GPL-2.0
#include "source/events/spec.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/parse.h"
#include "base/text.h"
#include "source/events/pmu.h"
#include "source/events/tracepoint.h"

#define PRECISE_MAX 3
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

static const struct generic_event {
	u32 type;
	u64 config;
	const char *name;
	const char *alias;
} generic_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions" },
	{ HARDWARE(CACHE_REFERENCES), "cache-references" },
	{ HARDWARE(CACHE_MISSES), "cache-misses" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend",
	  "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend",
	  "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles" },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock" },
	{ SOFTWARE(TASK_CLOCK), "task-clock" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults" },
};

/* In the order of PERF_COUNT_HW_CACHE_*. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
				      "iTLB",	   "branch",	"node" };
static const char *const cache_accesses[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static bool name_cache_event(u64 config, char *name, size_t size)
{
	u64 cache = config & 0xff, access = (config >> 8) & 0xff;
	u64 result = config >> 16;

	if (cache >= ARRAY_SIZE(caches) ||
	    access >= ARRAY_SIZE(cache_accesses) || result > 1)
		return false;
	snprintf(name, size, "%s-%s", caches[cache],
		 cache_accesses[access][result]);
	return true;
}

static bool find_raw_event(const char *name, struct urs_event_spec *spec)
{
	const char *code = name + (!strncmp(name, "r0x", 3) ? 3 : !!name[0]);
	size_t digits = strspn(code, "0123456789abcdefABCDEF");

	*spec = (struct urs_event_spec){ PERF_TYPE_RAW,
					 strtoull(code, NULL, 16) };
	return name[0] == 'r' && digits && digits <= 16 && !code[digits];
}

static bool find_event(const char *name, struct urs_event_spec *spec)
{
	for (size_t i = 0; urs_event_spec_generic(i, spec); i++) {
		const char *alias = i < ARRAY_SIZE(generic_events) ?
					    generic_events[i].alias :
					    NULL;
		struct urs_event_info info;

		urs_event_spec_describe(spec, &info);
		if (!strcasecmp(name, info.name) ||
		    (alias && !strcasecmp(name, alias)))
			return true;
	}
	return find_raw_event(name, spec);
}

static bool are_modifiers(const char *text)
{
	return !text[strspn(text, "ukp")];
}

static int parse_modifiers(const char *text, struct urs_event_spec *spec)
{
	bool user = strchr(text, 'u'), kernel = strchr(text, 'k');
	size_t precise = 0;

	for (const char *at = text; *at; at++)
		precise += *at == 'p';
	if (!are_modifiers(text) || precise > PRECISE_MAX)
		return urs_fail(-EINVAL,
				"the modifiers are :u, :k, :p, :pp and :ppp");
	spec->precise = precise;
	spec->user_only = user && !kernel;
	spec->kernel_only = kernel && !user;
	return 0;
}

static int parse_rate(const char *text, u64 *rate)
{
	int error = urs_parse_count(text, rate);

	if (!error && (!*rate || *rate > INT64_MAX))
		return urs_fail(-EINVAL, "%s is no period or frequency", text);
	return error;
}

/* @pmu is NULL for an event that takes only the terms for its rate. */
static int parse_terms(const char *pmu, char *terms,
		       struct urs_event_spec *spec)
{
	struct urs_pmu_event event = {};
	int error = pmu ? urs_pmu_type(pmu, &event.type) : 0;
	char *term;

	while (!error && (term = strsep(&terms, ","))) {
		if (urs_text_starts_with(term, "period="))
			error = parse_rate(strchr(term, '=') + 1,
					   &spec->period);
		else if (urs_text_starts_with(term, "freq="))
			error = parse_rate(strchr(term, '=') + 1,
					   &spec->frequency);
		else if (*term && pmu)
			error = urs_pmu_apply_term(pmu, term, &event);
		else if (*term)
			error = urs_fail(-EINVAL,
					 "the terms are period=N and freq=N");
	}
	if (!error && spec->period && spec->frequency)
		return urs_fail(-EINVAL,
				"period= and freq= do not go together");
	if (pmu) {
		spec->type = event.type;
		spec->config = event.config[0];
		spec->config1 = event.config[1];
		spec->config2 = event.config[2];
	}
	return error;
}

/* "SUBSYSTEM:NAME" */
static int parse_tracepoint(const char *name, struct urs_event_spec *spec)
{
	*spec = (struct urs_event_spec){ PERF_TYPE_TRACEPOINT };
	snprintf(spec->name, sizeof(spec->name), "%s", name);
	return urs_tracepoint_id(name, &spec->config);
}

/* A name without terms or modifiers. */
static int parse_name(char *name, struct urs_event_spec *spec)
{
	urs_autofree char *pmu = NULL;
	int error;

	if (find_event(name, spec))
		return 0;
	if (strchr(name, ':'))
		return parse_tracepoint(name, spec);
	*spec = (struct urs_event_spec){};
	snprintf(spec->name, sizeof(spec->name), "%s", name);
	error = urs_pmu_of_event(name, &pmu);
	return error ?: parse_terms(pmu, name, spec);
}

/* "NAME/TERMS/MODIFIERS" or "PMU/TERMS/MODIFIERS" */
static int parse_with_terms(char *text, struct urs_event_spec *spec)
{
	char *head = strsep(&text, "/"), *terms = strsep(&text, "/");
	bool is_pmu = urs_pmu_exists(head);
	int error = 0;

	if (!text)
		return urs_fail(-EINVAL, "the closing / is missing");
	*spec = (struct urs_event_spec){};
	if (is_pmu)
		snprintf(spec->name, sizeof(spec->name), "%s/%s/", head, terms);
	else
		error = parse_name(head, spec);
	error = error ?: parse_terms(is_pmu ? head : NULL, terms, spec);
	return error ?: parse_modifiers(text + (*text == ':'), spec);
}

/* "NAME:MODIFIERS", where the name of a tracepoint has a colon of its own. */
static int parse_plain(char *text, struct urs_event_spec *spec)
{
	char *colon = strrchr(text, ':');

	if (colon) {
		*colon = '\0';
		if (!are_modifiers(colon + 1) && !strchr(text, ':') &&
		    !find_event(text, spec)) {
			*colon = ':';
			colon = NULL;
		}
	}
	return parse_name(text, spec) ?:
		       parse_modifiers(colon ? colon + 1 : "", spec);
}

int urs_event_spec_parse(const char *text, struct urs_event_spec *spec)
{
	urs_autofree char *copy = urs_strdup(text);
	int error = strchr(copy, '/') ? parse_with_terms(copy, spec) :
					parse_plain(copy, spec);

	if (error == -ENOENT)
		return urs_fail(-EINVAL,
				"unknown event '%s': see 'uregsample list'",
				text);
	return error ? urs_fail(error, "'%s': %s", text, urs_error_text()) : 0;
}

bool urs_event_spec_generic(size_t index, struct urs_event_spec *spec)
{
	u64 cache, access;

	if (index < ARRAY_SIZE(generic_events)) {
		*spec = (struct urs_event_spec){ generic_events[index].type,
						 generic_events[index].config };
		return true;
	}
	index -= ARRAY_SIZE(generic_events);
	cache = index / 2 / ARRAY_SIZE(cache_accesses);
	access = index / 2 % ARRAY_SIZE(cache_accesses);
	*spec = (struct urs_event_spec){
		PERF_TYPE_HW_CACHE, cache | access << 8 | (index % 2) << 16
	};
	return cache < ARRAY_SIZE(caches);
}

void urs_event_spec_describe(const struct urs_event_spec *spec,
			     struct urs_event_info *info)
{
	bool is_clock = spec->type == PERF_TYPE_SOFTWARE &&
			spec->config <= PERF_COUNT_SW_TASK_CLOCK;

	info->kind = URS_EVENT_COUNTER;
	info->unit = is_clock ? URS_UNIT_CPU_NS : URS_UNIT_EVENTS;
	if (spec->name[0]) {
		strcpy(info->name, spec->name);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (generic_events[i].type != spec->type ||
		    generic_events[i].config != spec->config)
			continue;
		snprintf(info->name, sizeof(info->name), "%s",
			 generic_events[i].name);
		return;
	}
	if (spec->type == PERF_TYPE_HW_CACHE &&
	    name_cache_event(spec->config, info->name, sizeof(info->name)))
		return;
	if (spec->type == PERF_TYPE_RAW)
		snprintf(info->name, sizeof(info->name), "r%llx", spec->config);
	else
		snprintf(info->name, sizeof(info->name), "event-%u-%llx",
			 spec->type, spec->config);
}
