// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "base/error.h"
#include "base/file.h"
#include "cmd/common/options.h"
#include "cmd/uregsample/commands.h"
#include "source/device/session.h"
#include "source/event_spec.h"
#include "source/perf/rings.h"

static const struct argp list_argp = {
	.doc = "Shows what this machine can sample."
};

/* Asks perf_event_open, since the module's counters use the same PMUs. */
static bool can_sample(const struct urs_event_spec *event)
{
	struct perf_event_attr attr = {
		.type = event->type,
		.config = event->config,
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

static void print_events(void)
{
	struct urs_event_spec cycles = { PERF_TYPE_HARDWARE,
					 PERF_COUNT_HW_CPU_CYCLES };
	struct urs_event_spec event;
	bool has_pmu = can_sample(&cycles);
	size_t count = 0;

	puts("\nEvents, for -e:");
	for (size_t i = 0; urs_event_spec_generic(i, &event); i++) {
		struct urs_event_info info;

		if (!can_sample(&event))
			continue;
		urs_event_spec_describe(&event, &info);
		printf("  %-26s%s%s\n", info.name,
		       event.type == PERF_TYPE_SOFTWARE ? "software" :
							  "hardware",
		       count++ ? "" : ", the default");
	}
	cycles.precise = 1;
	if (has_pmu)
		printf("  %-26s%s\n", "rNNNN", "a raw code of the PMU, in hex");
	if (can_sample(&cycles))
		printf("  %-26s%s\n", "EVENT:p, :pp, :ppp",
		       "precise (PEBS or IBS)");
	if (!count)
		puts("  none: run as root, or lower kernel.perf_event_paranoid to 2");
	else if (!has_pmu)
		puts("  There are no hardware events: this machine has no PMU that can sample.");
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
	struct urs_source_config small = { .stack_size = 4 * KIB,
					   .buffer_size = 256 * KIB,
					   .no_deltas = true };
	struct uregsample_info info;
	urs_autoclose int fd = -1;

	urs_options_parse(&list_argp, argc, argv, NULL);
	if (urs_device_configure(&small, &fd, &info))
		printf("Source: perf_event_open, with stacks up to 64 KiB\n  %s\n",
		       urs_error_text());
	else
		printf("Source: the module (ABI %u), with whole stacks\n",
		       info.abi_version);
	print_events();
	if (fd >= 0)
		print_module(&info);
	return 0;
}
