// SPDX-License-Identifier: GPL-2.0
/* The module's governor, on a clock of our own. */
#include "kselftest_harness.h"

#include "../../../../module/capture/governor.h"
#include "base/clock.h"

#define WEIGHT 1000

struct run {
	struct urs_governor governor;
	struct urs_bucket time;
	u64 now;
	u64 events, samples, weight, busy;
	u64 by_turn[2]; /* the weight given to even and to odd events */
};

static void begin(struct run *run, u32 max_rate, u32 budget)
{
	*run = (struct run){ .time.refill = budget, .now = NSEC_PER_SEC };
	urs_governor_init(&run->governor, max_rate, &run->time, NULL);
}

/* The program runs for @gap between two events, and a sample takes @cost. */
static void go_on(struct run *run, u64 seconds, u64 gap, u64 cost)
{
	for (u64 end = run->now + seconds * NSEC_PER_SEC; run->now < end;
	     run->now += gap) {
		u64 period = WEIGHT;

		run->events++;
		if (!urs_governor_admit(&run->governor, run->now, &period))
			continue;
		urs_governor_charge(&run->governor, run->now, run->now + cost);
		run->now += cost;
		run->samples++;
		run->busy += cost;
		run->weight += period;
		run->by_turn[run->events % 2] += period;
	}
}

TEST(within_the_limits_nothing_is_skipped)
{
	struct run run;

	begin(&run, 1000, 250);
	go_on(&run, 20, 800 * NSEC_PER_USEC, 200 * NSEC_PER_USEC);
	EXPECT_EQ(run.events, run.samples);
}

TEST(rate_is_capped_and_no_weight_is_lost)
{
	struct run run;

	begin(&run, 1000, 250);
	go_on(&run, 20, 10 * NSEC_PER_USEC, 1);
	EXPECT_LE(run.samples, 20500 + 24);
	EXPECT_GE(run.samples, 10000);
	EXPECT_EQ(run.events * WEIGHT, run.weight + run.governor.period);
	/* Two threads that take turns get half each. */
	EXPECT_GT(run.by_turn[0], run.weight * 45 / 100);
	EXPECT_GT(run.by_turn[1], run.weight * 45 / 100);
}

TEST(time_is_capped)
{
	static const u64 costs[] = { 20 * NSEC_PER_USEC, NSEC_PER_MSEC,
				     15 * NSEC_PER_MSEC };
	struct run run;

	for (size_t i = 0; i < ARRAY_SIZE(costs); i++) {
		begin(&run, 0, 100);
		go_on(&run, 20, 50 * NSEC_PER_USEC, costs[i]);
		EXPECT_LE(run.busy, 2200 * NSEC_PER_MSEC);
		EXPECT_GE(run.busy, 1000 * NSEC_PER_MSEC);
	}
}

TEST(one_stall_is_forgiven)
{
	struct run run;

	begin(&run, 20000, 250);
	go_on(&run, 1, NSEC_PER_MSEC, 2 * NSEC_PER_SEC);
	go_on(&run, 1, NSEC_PER_MSEC, 10 * NSEC_PER_USEC);
	EXPECT_EQ(run.events, run.samples);
}

TEST(rate_recovers)
{
	struct run run;

	begin(&run, 20000, 10);
	go_on(&run, 2, 100 * NSEC_PER_USEC, NSEC_PER_MSEC);
	EXPECT_GT(run.governor.divisor, 100);
	go_on(&run, 3, NSEC_PER_MSEC, NSEC_PER_USEC);
	EXPECT_EQ(1, run.governor.divisor);
	EXPECT_EQ(UREGSAMPLE_RATE_RECOVERED, run.governor.reason);
}

TEST(waits_are_kept_by_their_length)
{
	static const u64 lengths[] = { 3 * NSEC_PER_USEC, 70 * NSEC_PER_USEC };
	u64 reported[ARRAY_SIZE(lengths)] = {};
	struct run run;

	begin(&run, 20000, 250);
	urs_governor_set_ring_divisor(&run.governor, 256);
	for (int round = 0; round < 1000000; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
			reported[i] += urs_governor_admit_wait(
				&run.governor, run.now, lengths[i]);
		ASSERT_EQ(1, urs_governor_admit_wait(&run.governor, run.now,
						     256 * NSEC_PER_USEC));
	}
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		EXPECT_GT(reported[i], 950000);
		EXPECT_LT(reported[i], 1050000);
	}
}

TEST(ring_divisor_thins_until_it_is_lifted)
{
	struct run run;

	begin(&run, 20000, 250);
	urs_governor_set_ring_divisor(&run.governor, 64);
	go_on(&run, 10, NSEC_PER_MSEC, 1);
	EXPECT_LT(run.samples, run.events / 50);
	urs_governor_set_ring_divisor(&run.governor, 1);
	run.samples = 0;
	go_on(&run, 1, NSEC_PER_MSEC, 1);
	EXPECT_EQ(1000, run.samples);
	EXPECT_EQ(11000 * WEIGHT, run.weight);
}

TEST_HARNESS_MAIN
