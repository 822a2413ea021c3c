// SPDX-License-Identifier: GPL-2.0
/* The weights of a real counter: QEMU's PMU counts a cycle each nanosecond. */
#include <alloca.h>
#include <glob.h>
#include <sys/syscall.h>

#include "selftests/lib/fixture.h"

#define ON_CYCLES                                             \
	.event = UREGSAMPLE_EVENT_HARDWARE, .period = 2 * MS, \
	.cpu_mask = (uintptr_t) "\2", .cpu_mask_size = 1, .cpu_budget = 1000
#define ARMV8_CPU_CYCLES 0x11
/* With ours, twice as many as there are counters. */
#define RIVALS 13

struct outcome {
	uint64_t elapsed, weight, scaled, least, most;
};

static void spin_below_large_frame(void *unused)
{
	keep(memset(alloca(512 * KIB), 1, 512 * KIB));
	pin_to_cpu(1);
	for (;;)
		keep(NULL);
}

/* Samples a busy CPU 1 for a second. */
static struct outcome measure(struct session *session,
			      struct uregsample_config config)
{
	struct outcome outcome = { .least = UINT64_MAX };
	uint64_t first = 0;

	pin_to_cpu(0);
	child_start(spin_below_large_frame, NULL);
	MUST(!session_begin(session, config));
	while (outcome.elapsed < 1000 * MS) {
		const struct sample *sample =
			session_next_sample(session, SESSION_TIMEOUT_MS);

		MUST(sample);
		first = first ?: sample->record.header.time;
		outcome.elapsed = sample->record.header.time - first;
		outcome.weight += sample->record.period;
		outcome.scaled +=
			!!(sample->record.flags & UREGSAMPLE_SAMPLE_SCALED);
		if (sample->record.period < outcome.least)
			outcome.least = sample->record.period;
		if (sample->record.period > outcome.most)
			outcome.most = sample->record.period;
	}
	MUST(session_balances(session));
	return outcome;
}

TEST_F(device, own_work_is_not_part_of_the_weight)
{
	const struct uregsample_stats *stats = &self->session.stats;
	struct outcome outcome = measure(&self->session, CONFIG(ON_CYCLES));

	EXPECT_EQ(0, outcome.scaled);
	EXPECT_GT(stats->busy_ns, outcome.elapsed / 50);
	EXPECT_LT(outcome.weight, outcome.elapsed - stats->busy_ns / 2);
	EXPECT_GT(outcome.weight, outcome.elapsed / 10);
}

TEST_F(device, shared_counter_is_scaled_up)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	struct outcome outcome;

	for (int i = 0; i < RIVALS; i++)
		ASSERT_GE(syscall(SYS_perf_event_open, &attr, -1, 1, -1, 0), 0);
	outcome =
		measure(&self->session,
			CONFIG(ON_CYCLES, .flags = UREGSAMPLE_CONFIG_NO_STACK));
	printf("# %llu of %llu ns\n", (unsigned long long)outcome.weight,
	       (unsigned long long)outcome.elapsed);
	EXPECT_GT(outcome.scaled, 0);
	EXPECT_GT(outcome.most, 3 * MS);
	EXPECT_LT(outcome.weight, outcome.elapsed * 5 / 4);
}

TEST_F(device, named_event_takes_random_gaps)
{
	struct uregsample_config config = {
		ON_CYCLES, .event_config = ARMV8_CPU_CYCLES,
		.flags = UREGSAMPLE_CONFIG_NO_STACK |
			 UREGSAMPLE_CONFIG_RANDOM_GAPS
	};
	struct outcome outcome;
	glob_t types;

	ASSERT_EQ(0, glob("/sys/bus/event_source/devices/armv8*/type", 0, NULL,
			  &types));
	config.event = UREGSAMPLE_EVENT_PMU;
	config.pmu_type = setting_get(types.gl_pathv[0]);
	globfree(&types);
	outcome = measure(&self->session, config);
	EXPECT_GT(outcome.most, 2400 * MS / 1000);
	EXPECT_LE(outcome.most, 3 * MS);
	EXPECT_LT(outcome.least, 1600 * MS / 1000);
}

TEST_HARNESS_MAIN
