// SPDX-License-Identifier: GPL-2.0
/* Gaps, a lowered rate and a full ring may add noise, but no bias. */
#include <alloca.h>
#include <sched.h>
#include <sys/syscall.h>

#include "lib/fixture.h"

#define MARK 0x0b1a50b1a50b1a50ULL
#define CALLS 2000
#define SLEEPERS 100

/* The weight of the samples taken while *@flag was MARK, in percent. */
static uint64_t marked_share(struct session *session, const uint64_t *flag)
{
	uint64_t marked = 0, total = 0;
	const struct sample *sample;

	while ((sample = session_next_sample(session, 0))) {
		total += sample->record.period;
		if (sample_holds(sample, flag, MARK))
			marked += sample->record.period;
	}
	MUST(total > CALLS * 9 / 10 && total < CALLS * 11 / 10);
	return 100 * marked / total;
}

static void call_probed(void)
{
	probed(0);
}

/* Every fourth event is marked, and a fixed gap would see all of them or none. */
static void expect_a_quarter(struct __test_metadata *_metadata,
			     struct session *session,
			     struct uregsample_config config,
			     void (*cause)(void))
{
	uint64_t flag = 0;

	config.period = 8;
	config.flags = UREGSAMPLE_CONFIG_RANDOM_GAPS |
		       UREGSAMPLE_CONFIG_USER_ONLY;
	pin_to_cpu(0);
	ASSERT_EQ(0, session_begin(session, config));
	for (int i = 0; i < CALLS; i++) {
		flag = i % 4 ? 0 : MARK;
		keep(&flag);
		cause();
	}
	ASSERT_EQ(0, session_stop(session));
	/* Five standard deviations. */
	flag = marked_share(session, &flag);
	EXPECT_NEAR(25, flag, 56);
}

TEST_F(device, random_gaps_do_not_follow_a_loop_of_calls)
{
	expect_a_quarter(_metadata, &self->session,
			 CONFIG(ON_PROBED, ONE_PID(getpid())), call_probed);
}

TEST_F(device, random_gaps_do_not_follow_a_loop_of_faults)
{
	expect_a_quarter(_metadata, &self->session, CONFIG(ON_TRIGGER),
			 trigger);
}

TEST_F(device, filling_ring_lowers_the_rate_and_keeps_the_weight)
{
	struct session *session = &self->session;
	const struct uregsample_header *record;
	uint64_t weight = 0, lowered = 0;

	pin_to_cpu(0);
	BEGIN(ON_PROBED, ONE_PID(getpid()), .stack_size = 4 * KIB,
	      .ring_size = 256 * KIB, .flags = UREGSAMPLE_CONFIG_UNBIASED);
	for (int i = 0; i < CALLS; i++)
		probed(i);
	ASSERT_EQ(0, session_stop(session));
	while ((record = session_next(session, 0))) {
		const struct uregsample_rate *rate = (const void *)record;

		if (record->type == UREGSAMPLE_RECORD_SAMPLE)
			weight += session->sample.record.period;
		else if (record->type == UREGSAMPLE_RECORD_RATE)
			lowered += rate->reason == UREGSAMPLE_RATE_RING_FULL;
	}
	EXPECT_TRUE(session_balances(session));
	EXPECT_GT(lowered, 1);
	EXPECT_EQ(session->stats.taken, session->stats.delivered);
	EXPECT_GT(weight, CALLS - 100);
	EXPECT_EQ(CALLS, weight + session->seen.lost_period);
}

static __attribute__((noipa)) void call_below(size_t size)
{
	keep(memset(alloca(size), 1, size));
	probed(0);
	keep(NULL);
}

TEST_F(device, full_ring_takes_no_small_sample_either)
{
	struct session *session = &self->session;
	const __u64 *lost = &session->stats.lost[UREGSAMPLE_LOSS_RING_FULL];
	uint64_t delivered;

	pin_to_cpu(0);
	BEGIN(ON_PROBED, ONE_PID(getpid()), SMALL_BUFFERS,
	      .flags = UREGSAMPLE_CONFIG_NO_DELTA | UREGSAMPLE_CONFIG_UNBIASED);
	while (!session_stats(session) && !*lost)
		call_below(60 * KIB);
	delivered = session->stats.delivered;
	for (int i = 0; i < 300; i++)
		call_below(8);
	EXPECT_TRUE(session_balances(session));
	EXPECT_EQ(delivered, session->stats.delivered);
}

struct sleeper {
	pthread_t thread;
	pid_t tid;
	uint64_t slept; /* by its own clock */
	uint64_t reported;
	uint64_t since, count; /* of the open wait */
};

static struct sleeper sleepers[SLEEPERS];
static pthread_barrier_t barrier;
static int alarm_pipe[2];

static void *sleep_until_told(void *argument)
{
	struct sleeper *sleeper = argument;
	uint64_t start;
	char byte;

	keep(memset(alloca(16 * KIB), 1, 16 * KIB));
	sleeper->tid = gettid();
	pthread_barrier_wait(&barrier);
	start = now_ns();
	MUST(!read(alarm_pipe[0], &byte, 1));
	sleeper->slept = now_ns() - start;
	return NULL;
}

static void start_sleepers(int count)
{
	MUST(!pipe(alarm_pipe));
	pthread_barrier_init(&barrier, NULL, count + 1);
	for (int i = 0; i < count; i++)
		MUST(!pthread_create(&sleepers[i].thread, NULL,
				     sleep_until_told, &sleepers[i]));
	pthread_barrier_wait(&barrier);
}

/* Adds up the sleepers' waits in read(). Returns how many have an open one. */
static int read_waits(struct session *session, int timeout_ms)
{
	const struct uregsample_sample *sample = &session->sample.record;
	const struct uregsample_header *record;
	int open = 0;

	while ((record = session_next(session, timeout_ms))) {
		const struct uregsample_switch_in *in = (const void *)record;

		timeout_ms = 0;
		for (int i = 0; i < SLEEPERS; i++) {
			struct sleeper *sleeper = &sleepers[i];

			if (record->type == UREGSAMPLE_RECORD_SAMPLE &&
			    sample->tid == (uint32_t)sleeper->tid &&
			    sample->syscall == SYS_read) {
				sleeper->since = record->time - sample->period;
				sleeper->count = sample->count;
			} else if (record->type ==
					   UREGSAMPLE_RECORD_SWITCH_IN &&
				   in->tid == (uint32_t)sleeper->tid) {
				sleeper->reported +=
					(record->time - sleeper->since) *
					sleeper->count;
				sleeper->count = 0;
			}
		}
	}
	for (int i = 0; i < SLEEPERS; i++)
		open += !!sleepers[i].count;
	return open;
}

static void *yield_for_ever(void *unused)
{
	for (;;)
		sched_yield();
	return NULL;
}

TEST_F(device, long_waits_are_all_kept_among_many_short_ones)
{
	struct session *session = &self->session;
	pthread_t thread;
	uint64_t end;

	pin_to_cpu(0);
	BEGIN(.event = UREGSAMPLE_EVENT_NONE,
	      .flags = UREGSAMPLE_CONFIG_OFF_CPU | UREGSAMPLE_CONFIG_UNBIASED,
	      ONE_PID(getpid()), .max_rate = 100, .cpu_budget = 1000);
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0,
			  pthread_create(&thread, NULL, yield_for_ever, NULL));
	while (!session_stats(session) && session->stats.skipped < 100)
		read_waits(session, 10);
	start_sleepers(10);
	for (end = now_ns() + 1500 * MS; now_ns() < end; sleep_ms(50))
		read_waits(session, 0);
	close(alarm_pipe[1]);
	for (int i = 0; i < 10; i++)
		pthread_join(sleepers[i].thread, NULL);
	ASSERT_EQ(0, session_stop(session));
	read_waits(session, 0);
	for (int i = 0; i < 10; i++)
		EXPECT_NEAR(sleepers[i].slept, sleepers[i].reported, 20);
}

TEST_F(device, sleepers_at_start_wait_for_room_in_the_ring)
{
	struct session *session = &self->session;
	uint64_t deadline = now_ns() + SESSION_TIMEOUT_MS * MS;

	start_sleepers(SLEEPERS);
	BEGIN(.event = UREGSAMPLE_EVENT_NONE,
	      .flags = UREGSAMPLE_CONFIG_OFF_CPU | UREGSAMPLE_CONFIG_UNBIASED,
	      ONE_PID(getpid()), SMALL_BUFFERS);
	while (read_waits(session, 100) < SLEEPERS && now_ns() < deadline)
		;
	ASSERT_EQ(0, session_stop(session));
	EXPECT_EQ(SLEEPERS, read_waits(session, 0));
	EXPECT_TRUE(session_balances(session));
	EXPECT_EQ(session->stats.taken, session->stats.delivered);
	EXPECT_GT(session->stats.stack_bytes,
		  session->info.ring_count * session->info.ring_size);
}

TEST_F_TIMEOUT(device, postponed_wait_is_sampled_before_it_ends, 60)
{
	struct session *session = &self->session;
	uint64_t deadline = now_ns() + SESSION_TIMEOUT_MS * MS;

	BEGIN(.event = UREGSAMPLE_EVENT_NONE,
	      .flags = UREGSAMPLE_CONFIG_OFF_CPU | UREGSAMPLE_CONFIG_UNBIASED,
	      .min_block_ns = 100 * MS, ONE_PID(getpid()), SMALL_BUFFERS);
	start_sleepers(1);
	while (!read_waits(session, 500) && now_ns() < deadline)
		;
	EXPECT_EQ(1, sleepers[0].count);
	close(alarm_pipe[1]);
	pthread_join(sleepers[0].thread, NULL);
	read_waits(session, 0);
	EXPECT_NEAR(sleepers[0].slept, sleepers[0].reported, 20);
}

TEST_HARNESS_MAIN
