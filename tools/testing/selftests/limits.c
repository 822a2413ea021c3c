// SPDX-License-Identifier: GPL-2.0
/* A session cannot take the machine over, and its weights stay right. */
#include <alloca.h>

#include "lib/fixture.h"

#define MAX_SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

struct outcome {
	uint64_t events; /* that the test caused */
	uint64_t samples;
	uint64_t weight;
	uint64_t elapsed;
	uint32_t reasons; /* a bit for each that was reported */
	uint32_t divisor; /* the last */
};

static void collect(struct session *session, struct outcome *outcome)
{
	const struct uregsample_header *record;

	while ((record = session_next(session, 0))) {
		const struct uregsample_rate *rate = (const void *)record;

		if (record->type == UREGSAMPLE_RECORD_RATE) {
			outcome->reasons |= 1U << rate->reason;
			outcome->divisor = rate->divisor;
		} else if (record->type == UREGSAMPLE_RECORD_SAMPLE) {
			outcome->samples++;
			outcome->weight += session->sample.record.period;
		}
	}
}

static struct outcome trigger_for(struct session *session, unsigned int ms)
{
	struct outcome outcome = {};
	uint64_t start = now_ns();

	pin_to_cpu(0);
	while (now_ns() - start < ms * MS || outcome.events < 1000) {
		trigger();
		if (++outcome.events % 8 == 0)
			collect(session, &outcome);
	}
	collect(session, &outcome);
	outcome.elapsed = now_ns() - start;
	return outcome;
}

TEST_F(device, rate_cap_lowers_the_rate_and_keeps_the_weight)
{
	struct session *session = &self->session;
	struct outcome outcome;

	pin_to_cpu(0);
	BEGIN(ON_TRIGGER, SMALL_BUFFERS, .max_rate = 100);
	outcome = trigger_for(session, 500);
	EXPECT_TRUE(outcome.reasons & 1U << UREGSAMPLE_RATE_MAX_RATE);
	/* Half a second's burst, and a few samples while the rate comes down. */
	EXPECT_LE(outcome.samples,
		  100 * outcome.elapsed / (1000 * MS) + 50 + 24);
	EXPECT_GE(outcome.samples, 50);

	/* After a pause the next event is sampled, with the weight of those skipped. */
	sleep_ms(1200);
	trigger();
	collect(session, &outcome);
	EXPECT_EQ(1, outcome.divisor);
	EXPECT_GT(outcome.weight, outcome.events);
	EXPECT_TRUE(session_balances(session));
	EXPECT_LE(outcome.weight,
		  session->stats.taken + session->stats.skipped);
	EXPECT_GT(session->stats.skipped, outcome.events / 4);
}

static void expect_share(struct __test_metadata *_metadata,
			 struct session *session, unsigned int thousandths)
{
	const size_t size = 48 * KIB;
	char *costly = memset(alloca(size), 1, size);
	struct outcome outcome = trigger_for(session, 500);

	asm volatile("" : : "r"(costly) : "memory");
	EXPECT_TRUE(outcome.reasons & 1U << UREGSAMPLE_RATE_CPU_BUDGET);
	EXPECT_TRUE(session_balances(session));
	EXPECT_GT(session->stats.skipped, session->stats.taken);
	/* With the burst, and room for an emulator that is itself preempted. */
	EXPECT_LT(session->stats.busy_ns,
		  (outcome.elapsed + 500 * MS) * thousandths / 1000 +
			  outcome.elapsed / 4);
}

TEST_F(device, cpu_budget_lowers_the_rate)
{
	struct uregsample_config config = { ON_TRIGGER, SMALL_BUFFERS };

	config.cpu_budget = 2;
	ASSERT_EQ(0, session_begin(&self->session, config));
	expect_share(_metadata, &self->session, 2);
}

TEST_F(device, no_session_can_raise_the_machine_budget)
{
	setting_set(PARAMETER("max_cpu_budget"), 2);
	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	expect_share(_metadata, &self->session, 2);
}

TEST_F(device, default_budget_leaves_the_default_rate_alone)
{
	setting_set(PARAMETER("max_cpu_budget"), 500);
	BEGIN(CPU_CLOCK, ONE_PID(getpid()));
	spin_ms(700);
	EXPECT_TRUE(session_balances(&self->session));
	EXPECT_GT(self->session.stats.delivered, 20);
	EXPECT_EQ(0, self->session.stats.skipped);
	EXPECT_EQ(self->session.stats.taken, self->session.stats.delivered);
}

TEST_F(device, slow_samples_leave_perf_max_sample_rate_alone)
{
	const size_t size = 900 * KIB;
	char *costly = memset(alloca(size), 1, size);
	long before = setting_get(MAX_SAMPLE_RATE);

	BEGIN(CPU_CLOCK, .frequency = 10000, ONE_PID(getpid()));
	spin_ms(300);
	asm volatile("" : : "r"(costly) : "memory");
	EXPECT_TRUE(session_balances(&self->session));
	/* perf acts on handlers that take a quarter of its shortest period. */
	EXPECT_GT(self->session.stats.busy_ns / self->session.stats.taken,
		  2500);
	EXPECT_EQ(before, setting_get(MAX_SAMPLE_RATE));
}

TEST_F(device, throttling_is_reported)
{
	const struct uregsample_header *record;

	setting_set(MAX_SAMPLE_RATE, 1);
	spinner_start(0);
	BEGIN(CPU_CLOCK, .frequency = 5000, SMALL_BUFFERS);
	do {
		record = session_next(&self->session, SESSION_TIMEOUT_MS);
		ASSERT_TRUE(record);
		ASSERT_LT(self->session.seen.records[UREGSAMPLE_RECORD_SAMPLE],
			  2000);
	} while (record->type != UREGSAMPLE_RECORD_THROTTLE);
	EXPECT_TRUE(session_balances(&self->session));
	EXPECT_GT(self->session.stats.throttles, 0);
}

TEST_F(device, default_sizes_shrink_to_the_memory_limit)
{
	const struct uregsample_info *info = &self->session.info;
	const uint64_t limit = 3 * MIB * sysconf(_SC_NPROCESSORS_ONLN);

	BEGIN(.memory_limit = limit);
	EXPECT_EQ(MIB, info->stack_size);
	EXPECT_EQ(limit, (uint64_t)(info->ring_size + info->cache_size) *
				 info->ring_count);
}

TEST_F(device, module_bounds_all_sessions_together)
{
	const struct uregsample_config config = { CPU_CLOCK, SMALL_BUFFERS,
						  .cpu_mask = (uintptr_t) "\1",
						  .cpu_mask_size = 1 };
	struct session second;

	ASSERT_EQ(0, session_begin(&self->session, config));
	ASSERT_EQ(0, session_open(&second));
	setting_set(PARAMETER("max_sessions"), 1);
	EXPECT_EQ(-EBUSY, session_configure(&second, config));
	setting_set(PARAMETER("max_sessions"), 2);
	setting_set(PARAMETER("max_memory_mb"), 1);
	EXPECT_EQ(-ENOMEM, session_configure(&second, config));
	EXPECT_TRUE(strstr(second.error.message, "max_memory_mb"));
	session_close(&self->session);
	EXPECT_EQ(0, session_configure(&second, config));
	session_close(&second);
}

TEST_HARNESS_MAIN
