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

static void end_wait(struct run *run, u64 length, u64 cost)
{
	u32 count = urs_governor_admit_wait(&run->governor, run->now, length);

	if (!count)
		return;
	urs_governor_charge(&run->governor, run->now, run->now + cost);
	run->now += cost;
	run->samples++;
	run->weight += count * length;
}

/* Two threads take turns, and twenty others wake together every second. */
TEST(short_waits_never_thin_those_of_a_second)
{
	const u64 turn = 20 * NSEC_PER_USEC, cost = 100 * NSEC_PER_USEC;
	const u64 seconds = 60, rate = 100;
	struct run run;

	begin(&run, rate, 250);
	run.governor.is_for_waits = true;
	for (u64 second = 2; second < 2 + seconds; second++) {
		for (; run.now < second * NSEC_PER_SEC; run.now += turn)
			end_wait(&run, turn, cost);
		for (int i = 0; i < 20; i++) {
			ASSERT_TRUE(urs_governor_keeps_wait(&run.governor,
							    NSEC_PER_SEC));
			end_wait(&run, NSEC_PER_SEC, cost);
		}
	}
	EXPECT_LE(run.samples, (seconds + 3) * rate);
	EXPECT_GT(run.samples, seconds * rate / 4);
}

TEST(long_waits_of_very_many_threads_keep_to_the_rate)
{
	const u64 length = 100 * NSEC_PER_MSEC, threads = 10000;
	const u64 seconds = 60, rate = 20000;
	struct run run;

	begin(&run, rate, 1000);
	run.governor.is_for_waits = true;
	for (; run.now < (1 + seconds) * NSEC_PER_SEC;
	     run.now += length / threads)
		end_wait(&run, length, 0);
	EXPECT_LE(run.samples, (seconds + 3) * rate);
	EXPECT_GT(run.weight, seconds * threads * NSEC_PER_SEC / 100 * 98);
	EXPECT_LT(run.weight, seconds * threads * NSEC_PER_SEC / 100 * 102);
}

/* The waits alone would take four times the budget, and the events a tenth. */
TEST(waits_leave_time_for_the_events)
{
	const u64 length = 16 * NSEC_PER_MSEC, cost = 50 * NSEC_PER_USEC;
	u64 events = 0, samples = 0, next_event = 0;
	struct urs_governor timer;
	struct run run;

	begin(&run, 20000, 250);
	run.governor.is_for_waits = true;
	urs_governor_init(&timer, 20000, &run.time, NULL);
	for (; run.now < 31 * NSEC_PER_SEC; run.now += 10 * NSEC_PER_USEC) {
		u64 period = WEIGHT;

		end_wait(&run, length, cost);
		if (run.now < next_event)
			continue;
		next_event = run.now + 2 * NSEC_PER_MSEC;
		events++;
		if (!urs_governor_admit(&timer, run.now, &period))
			continue;
		urs_governor_charge(&timer, run.now, run.now + cost);
		run.now += cost;
		samples++;
	}
	EXPECT_GT(samples, events / 2);
	EXPECT_LE((samples + run.samples) * cost, 31 * NSEC_PER_SEC / 4);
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
