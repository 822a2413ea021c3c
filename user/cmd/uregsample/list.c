// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/error.h"
#include "base/file.h"
#include "cmd/common/options.h"
#include "cmd/uregsample/commands.h"
#include "source/device/session.h"
#include "source/events/pmu.h"
#include "source/events/tracepoint.h"
#include "source/perf/rings.h"

struct listing {
	const char *pattern; /* or NULL */
	size_t count;
};

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct listing *listing = state->input;

	if (key != ARGP_KEY_ARG || listing->pattern)
		return ARGP_ERR_UNKNOWN;
	listing->pattern = value;
	return 0;
}

static const struct argp list_argp = {
	.parser = parse,
	.args_doc = "[PATTERN]",
	.doc = "Shows what this machine can sample."
	       "\vWith PATTERN, shows the events whose name contains it, tracepoints too: 'sched:*'. It may also be a kind: hardware, software, pmu or tracepoint."
};

/* Asks perf_event_open, since the module's counters use the same PMUs. */
static bool can_sample(const struct urs_event_spec *event)
{
	struct perf_event_attr attr = {
		.type = event->type,
		.config = event->config,
		.config1 = event->config1,
		.config2 = event->config2,
		.precise_ip = event->precise,
		.sample_period = 1000000,
		.disabled = 1,
	};
	urs_autoclose int fd = urs_perf_event_open(&attr, 0, -1, 0);

	attr.exclude_kernel = 1;
	if (fd < 0)
		fd = urs_perf_event_open(&attr, 0, -1, 0);
	return fd >= 0;
}

static void print_event(struct listing *listing, const char *name,
			const char *kind)
{
	urs_autofree char *within = urs_format("*%s*", listing->pattern ?: "");

	if (listing->pattern && strcasecmp(listing->pattern, kind) != 0 &&
	    fnmatch(within, name, FNM_CASEFOLD))
		return;
	printf("  %-25s %s%s\n", name, kind,
	       listing->count++ || listing->pattern ? "" : ", the default");
}

static void print_pmu_event(void *listing, const char *name)
{
	struct urs_event_spec event;

	if (urs_event_spec_parse(name, &event))
		return;
	/* Some, such as mem-loads, exist only as precise events. */
	for (; event.precise < 2; event.precise++) {
		urs_autofree char *typed =
			urs_format("%s%s", name, event.precise ? "p" : "");

		if (can_sample(&event)) {
			print_event(listing, typed, "pmu");
			return;
		}
	}
}

static void print_tracepoint(void *listing, const char *name)
{
	print_event(listing, name, "tracepoint");
}

static void print_counters(struct listing *listing)
{
	struct urs_event_spec event;

	for (size_t i = 0; urs_event_spec_generic(i, &event); i++) {
		struct urs_event_info info;

		if (!can_sample(&event))
			continue;
		urs_event_spec_describe(&event, &info);
		print_event(listing, info.name,
			    event.type == PERF_TYPE_SOFTWARE ? "software" :
							       "hardware");
	}
	urs_pmu_visit_events(print_pmu_event, listing);
}

static void print_events(struct listing *listing)
{
	struct urs_event_spec cycles = { PERF_TYPE_HARDWARE,
					 PERF_COUNT_HW_CPU_CYCLES };
	bool has_pmu = can_sample(&cycles);

	puts("\nEvents, for -e:");
	print_counters(listing);
	if (!listing->count) {
		puts("  none: run as root, or lower kernel.perf_event_paranoid to 2");
		return;
	}
	printf("  %-26s%s\n", "SUBSYSTEM:NAME",
	       "a tracepoint: see 'uregsample list tracepoint'");
	if (has_pmu)
		printf("  %-26s%s\n", "rNNNN", "a raw code of the PMU, in hex");
	printf("  %-26s%s\n", "EVENT:u, EVENT:k",
	       "only in user mode, only in the kernel");
	cycles.precise = 1;
	if (can_sample(&cycles))
		printf("  %-26s%s\n", "EVENT:p, :pp, :ppp",
		       "precise (PEBS or IBS)");
	if (!has_pmu)
		puts("  There are no hardware events: this machine has no PMU that can sample.");
}

static int print_matches(struct listing *listing)
{
	int error;

	print_counters(listing);
	error = urs_tracepoint_for_each(print_tracepoint, listing);
	if (listing->count)
		return 0;
	if (error)
		return urs_fail(error, "no event matches '%s', and %s",
				listing->pattern, urs_error_text());
	return urs_fail(-ENOENT, "no event matches '%s'", listing->pattern);
}

static void print_regs(const char *option, u64 mask)
{
	const char *const *names = urs_machines[URS_MACHINE_NATIVE].reg_names;

	printf("  %-16s", option);
	for (unsigned int reg = 0; reg < URS_REGS_MAX; reg++)
		if ((mask & BIT_ULL(reg)) && names[reg])
			printf(" %s", names[reg]);
	puts(mask ? "" : " none");
}

static void print_module(const struct uregsample_info *info)
{
	printf("\nThrough the module, at up to %u Hz, also:\n",
	       info->max_frequency);
	if (info->features & UREGSAMPLE_FEATURE_OFF_CPU)
		printf("  %-26s%s\n", "--off-cpu, --wall",
		       "waits, weighted by their length");
	if (info->features & UREGSAMPLE_FEATURE_FUNCTION)
		printf("  %-26s%s\n", "--at FILE:SYMBOL",
		       "a function's entries and arguments");
	puts("\nRegisters, for uregsample-dump:");
	print_regs("--user-regs", info->supported_user_regs);
	print_regs("--intr-regs", info->supported_interrupted_regs);
	print_regs("--precise-regs", info->supported_precise_regs);
}

int urs_cmd_list(int argc, char **argv)
{
	struct listing listing = {};
	struct uregsample_info info;
	int error;

	urs_options_parse(&list_argp, argc, argv, &listing);
	if (listing.pattern) {
		error = print_matches(&listing);
		if (error)
			urs_print_error();
		return error ? URS_EXIT_FAILURE : 0;
	}
	error = urs_device_probe(&info);
	if (error)
		printf("Source: perf_event_open, with stacks up to 64 KiB\n  %s\n",
		       urs_error_text());
	else
		printf("Source: the module (ABI %u), with whole stacks\n",
		       info.abi_version);
	print_events(&listing);
	if (!error)
		print_module(&info);
	return 0;
}
