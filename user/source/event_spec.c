// SPDX-License-Identifier: GPL-2.0
#include "source/event_spec.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"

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

int urs_event_spec_parse(const char *text, struct urs_event_spec *spec)
{
	urs_autofree char *name = urs_strdup(text);
	char *modifier = name;

	if (strchr(text, ','))
		return urs_fail(-EINVAL, "'%s': give one event at a time",
				text);
	strsep(&modifier, ":");
	if (!find_event(name, spec))
		return urs_fail(-EINVAL,
				"unknown event '%s': see 'uregsample list'",
				text);
	for (; modifier && *modifier; modifier++) {
		if (*modifier == 'u')
			spec->user_only = true;
		else if (*modifier == 'p' && spec->precise < PRECISE_MAX)
			spec->precise++;
		else
			return urs_fail(
				-EINVAL,
				"'%s': the modifiers are :u, :p, :pp and :ppp",
				text);
	}
	return 0;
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
