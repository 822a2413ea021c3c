// SPDX-License-Identifier: GPL-2.0
/* CPUs that come and go under load, one of them offline at the start. */
#include "lib/stress.h"
#include "selftests/lib/fixture.h"

static void set_online(unsigned long cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%lu/online",
		 cpu);
	must(write_text(path, online ? "1" : "0"), path);
}

static void open_and_close_sessions(void *deadline)
{
	struct session session;

	while (now_ns() < *(uint64_t *)deadline) {
		MUST(!session_begin(&session,
				    CONFIG(.flags = UREGSAMPLE_CONFIG_OFF_CPU,
					   TINY_BUFFERS)));
		spin_ms(random_below(20));
		MUST(session_balances(&session));
		session_close(&session);
	}
}

static bool is_sampled(struct session *session, unsigned long cpu)
{
	uint64_t deadline = now_ns() + 3 * MS * SESSION_TIMEOUT_MS;
	pid_t spinner = spinner_start((int)cpu);
	bool found = false;

	while (!found && now_ns() < deadline) {
		const struct sample *sample = session_next_sample(session, 100);

		found = sample && sample->record.header.cpu == cpu &&
			sample->record.pid == (uint32_t)spinner;
	}
	child_kill(spinner);
	return found;
}

STRESS_TEST(hotplug)
{
	const unsigned long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	unsigned long offline = 1UL << (cpus - 1);
	static struct watchers watchers;
	uint64_t deadline;
	unsigned int changes = 0;
	pid_t churn;

	set_online(cpus - 1, false);
	watchers_begin(&watchers);
	deadline = stress_deadline();
	churn = child_start(open_and_close_sessions, &deadline);
	spinner_start(-1);
	for (; now_ns() < deadline || changes < 10; changes++) {
		unsigned long cpu = 1 + random_below(cpus - 1);

		offline ^= 1UL << cpu;
		set_online(cpu, !(offline >> cpu & 1));
		watchers_read(&watchers);
	}
	EXPECT_EQ(0, child_wait(churn));

	/* In the end every CPU is sampled again. */
	for (unsigned long cpu = 1; cpu < cpus; cpu++) {
		set_online(cpu, true);
		EXPECT_TRUE(is_sampled(&watchers.sessions[0], cpu));
	}
	EXPECT_TRUE(watchers_end(&watchers));
	TH_LOG("%u changes", changes);
}

TEST_HARNESS_MAIN
