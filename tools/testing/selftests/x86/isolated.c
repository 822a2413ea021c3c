// SPDX-License-Identifier: GPL-2.0
/* A nohz_full CPU. selftests.boots gives this a guest in which that is CPU 1. */
#include "selftests/lib/fixture.h"

#define SAMPLES 300

static bool cpu_1_is_isolated(void)
{
	FILE *file = fopen("/sys/devices/system/cpu/nohz_full", "re");
	bool isolated = file && fgetc(file) == '1';

	if (file)
		fclose(file);
	return isolated;
}

static long timer_interrupts_of_cpu_1(void)
{
	FILE *file = fopen("/proc/interrupts", "re");
	char line[512], *rest;
	long count = -1;

	MUST(file);
	while (fgets(line, sizeof(line), file)) {
		rest = strstr(line, "LOC:");
		if (rest && strtol(rest + 4, &rest, 10))
			count = strtol(rest, NULL, 10);
	}
	fclose(file);
	MUST(count >= 0);
	return count;
}

static bool sees_cpu(struct session *session, unsigned int cpu)
{
	uint64_t deadline = now_ns() + SESSION_TIMEOUT_MS * MS;

	while (now_ns() < deadline) {
		const struct sample *sample = session_next_sample(session, 0);

		if (sample && sample->record.header.cpu == cpu)
			return true;
	}
	return false;
}

TEST_F(device, isolated_cpu_is_left_alone_until_the_target_runs_there)
{
	struct session *session = &self->session;
	long before;

	if (!cpu_1_is_isolated())
		SKIP(return, "it runs in a guest with nohz_full=1");
	pin_to_cpu(0);
	BEGIN(ONE_PID(getpid()), SMALL_BUFFERS, .cpu_budget = 1000);
	before = timer_interrupts_of_cpu_1();
	for (int i = 0; i < SAMPLES; i++)
		ASSERT_TRUE(sees_cpu(session, 0));
	EXPECT_LT(timer_interrupts_of_cpu_1() - before, SAMPLES / 3);
	pin_to_cpu(1);
	EXPECT_TRUE(sees_cpu(session, 1));
}

TEST_F(device, target_that_never_leaves_an_isolated_cpu_is_sampled)
{
	pid_t spinner;

	if (!cpu_1_is_isolated())
		SKIP(return, "it runs in a guest with nohz_full=1");
	pin_to_cpu(0);
	spinner = spinner_start(1);
	BEGIN(ONE_PID(spinner), SMALL_BUFFERS);
	EXPECT_TRUE(sees_cpu(&self->session, 1));
}

TEST_F(device, isolated_cpus_alone_make_a_session)
{
	if (!cpu_1_is_isolated())
		SKIP(return, "it runs in a guest with nohz_full=1");
	pin_to_cpu(0);
	BEGIN(ONE_PID(getpid()), SMALL_BUFFERS, .cpu_mask = (uintptr_t) "\2",
	      .cpu_mask_size = 1);
	pin_to_cpu(1);
	EXPECT_TRUE(sees_cpu(&self->session, 1));
}

TEST_HARNESS_MAIN
