// SPDX-License-Identifier: GPL-2.0
/* Rings that CPUs share and leave, and waits that are thinned by their length. */
#include <alloca.h>
#include <sched.h>

#include "lib/stress.h"
#include "selftests/lib/fixture.h"

#define THREADS 6

static void move_to_any_cpu(void)
{
	pin_to_cpu((int)random_below(sysconf(_SC_NPROCESSORS_ONLN)));
}

static void fault_below_a_changing_frame(void)
{
	move_to_any_cpu();
	for (int i = 0; i < 10; i++) {
		keep(memset(alloca(KIB), i, KIB));
		trigger();
	}
}

static void fault_for_ever(void *unused)
{
	for (;;)
		fault_below_a_changing_frame();
}

/* Half of the sessions are closed as they run, while rings are being added. */
static void outgrow_rings(void)
{
	struct session session;
	pid_t child;

	MUST(!session_begin(&session,
			    CONFIG(ON_TRIGGER, TINY_BUFFERS,
				   .flags = UREGSAMPLE_CONFIG_SHARE_RINGS)));
	child = child_start(fault_for_ever, NULL);
	for (uint64_t i = random_below(6); i; i--) {
		fault_below_a_changing_frame();
		for (int n = 0; n < 100 && session_next(&session, 0); n++)
			;
	}
	MUST(random_below(2) || session_balances(&session));
	session_close(&session);
	child_kill(child);
}

STRESS_TEST(rings_are_added)
{
	EXPECT_TRUE(watch_children(outgrow_rings, 3));
}

static void *wait_in_many_ways(void *longest_ms)
{
	for (int i = 0; i < 20; i++) {
		sched_yield();
		usleep(1 + i % 2 * (uintptr_t)longest_ms * 100);
	}
	return NULL;
}

static void run_waiters(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_create(&threads[i], NULL, wait_in_many_ways,
				     (void *)random_below(50)));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void thin_waits(void)
{
	sample_while(CONFIG(.event = UREGSAMPLE_EVENT_NONE,
			    .flags = UREGSAMPLE_CONFIG_OFF_CPU |
				     UREGSAMPLE_CONFIG_UNBIASED,
			    .min_block_ns = random_below(2) * MS,
			    .max_rate = 10 << random_below(6), TINY_BUFFERS),
		     run_waiters, 3);
}

STRESS_TEST(waits_are_thinned_by_length)
{
	EXPECT_TRUE(watch_children(thin_waits, 2));
}

TEST_HARNESS_MAIN
