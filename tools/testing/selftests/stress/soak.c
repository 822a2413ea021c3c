// SPDX-License-Identifier: GPL-2.0
/*
 * The highest rate for a long time, with flat memory in the kernel and in
 * uregsampled. A second session checks every record, and the counters.
 */
#include <signal.h>
#include <sys/param.h>

#include "lib/stress.h"
#include "selftests/lib/fixture.h"

#define STAGES 10
/* What the kernel's caches and the daemon's heap may drift by. */
#define SLACK_KIB 8192
#define PROFILES "/tmp/soak"

static long resident_kib(pid_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	return read_kib(path, "VmRSS:");
}

static void run_daemon(void *frequency)
{
	execlp("uregsampled", "uregsampled", "--config=/dev/null",
	       "--event=cpu-clock", "--frequency", frequency, "--interval=10s",
	       "--retention-size=4MiB", "--directory=" PROFILES, NULL);
	must(false, "uregsampled");
}

static void work_a_moment(void *unused)
{
	spin_ms(20);
	sleep_ms(1);
}

static void keep_forking(void *unused)
{
	for (;;)
		child_wait(child_start(work_a_moment, NULL));
}

STRESS_TEST(soak)
{
	const uint64_t stage_ns =
		knob("URS_SOAK_SECONDS", 3600) * 1000 * MS / STAGES;
	struct session *session = &self->session;
	long highest = setting_get(PARAMETER("max_frequency"));
	long kernel = 0, reader = 0;
	char frequency[32];
	pid_t daemon;

	snprintf(frequency, sizeof(frequency), "%ld", highest);
	daemon = child_start(run_daemon, frequency);
	for (long cpu = 1; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		child_start(keep_forking, NULL);
	BEGIN(CPU_CLOCK, .frequency = highest,
	      .flags = UREGSAMPLE_CONFIG_OFF_CPU);
	for (int stage = 1; stage <= STAGES; stage++) {
		for (uint64_t end = now_ns() + stage_ns; now_ns() < end;)
			ASSERT_TRUE(session_next(session, SESSION_TIMEOUT_MS));
		ASSERT_EQ(0, session_stats(session));
		TH_LOG("%llu taken, %llu delivered, %llu skipped; kernel %ld KiB (%ld in pages), uregsampled %ld KiB",
		       session->stats.taken, session->stats.delivered,
		       session->stats.skipped, kernel_kib(), kernel_pages_kib(),
		       resident_kib(daemon));
		/* After a warm-up. */
		if (stage <= 3) {
			kernel = MAX(kernel, kernel_kib());
			reader = MAX(reader, resident_kib(daemon));
		}
	}
	EXPECT_LT(kernel_kib(), kernel + SLACK_KIB);
	EXPECT_LT(resident_kib(daemon), reader + SLACK_KIB);
	EXPECT_TRUE(session_balances(session));
	kill(daemon, SIGTERM);
	EXPECT_EQ(0, child_wait(daemon));
	EXPECT_EQ(0, system("uregsample report -i " PROFILES " -n 3 >&2"));
}

TEST_HARNESS_MAIN
