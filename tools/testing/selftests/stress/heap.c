// SPDX-License-Identifier: GPL-2.0
/* HEAP sessions that come and go while their targets allocate, fork and die. */
#include <inttypes.h>

#include "lib/stress.h"
#include "selftests/lib/fake_heap.h"
#include "selftests/lib/fixture.h"

#define THREADS 6
#define ADDRESSES 64
#define PAGES 32

static uint64_t pages, page_size;

static void free_any(void)
{
	fake_free(random_below(ADDRESSES));
}

static void end_thread(void)
{
	pthread_exit(NULL);
}

static void do_exec(void)
{
	execl("/bin/true", "true", NULL);
}

static uint64_t any_page(void)
{
	return pages + random_below(PAGES) * page_size;
}

/* Threads share the addresses, so every race of a buggy program occurs too. */
static void call_at_random(void)
{
	uint64_t size = random_below(8) ? random_below(4 * page_size) :
					  -random_below(2 * page_size);

	switch (random_below(6)) {
	case 0:
		fake_wrapper(size, random_below(ADDRESSES),
			     random_below(ADDRESSES), free_any);
		break;
	case 1:
		fake_remap(size, any_page(), any_page(), NULL, size / 2);
		break;
	case 2:
		fake_unmap(any_page(), size);
		break;
	case 3:
		fake_store(size, 0, (uint64_t *)random_below(ADDRESSES), NULL,
			   size);
		break;
	case 4:
		fake_malloc(size, random_below(ADDRESSES));
		break;
	default:
		free_any();
	}
}

static void *call_then_end_inside(void *unused)
{
	for (int i = 0; i < 100; i++)
		call_at_random();
	fake_realloc(1, 1, 2, random_below(40) ? end_thread : do_exec);
	return NULL;
}

static void run_threads(void *unused)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, call_then_end_inside, NULL);
	sleep_ms(random_below(200));
}

static void run_processes(void *unused)
{
	for (;;) {
		pid_t child = child_start(run_threads, NULL);

		sleep_ms(random_below(200));
		child_kill(child);
	}
}

/* Returns how many frees there were. */
static uint64_t read_for_a_while(struct session *session)
{
	uint64_t deadline = now_ns() + random_below(500) * MS, count = 0;
	struct uregsample_free frees[16];

	do {
		session_next(session, 10);
		count += heap_read(session, frees, random_below(17)).count;
	} while (now_ns() < deadline || count < 20);
	return count;
}

STRESS_TEST(sessions_come_and_go)
{
	uint64_t deadline = stress_deadline(), frees = 0;
	struct session sessions[2];
	pid_t target;

	page_size = getpagesize();
	pages = (uintptr_t)map_anonymous(PAGES * page_size);
	target = child_start(run_processes, NULL);
	do {
		for (int i = 0; i < 2; i++) {
			MUST(!session_begin(
				&sessions[i],
				CONFIG(.event = UREGSAMPLE_EVENT_HEAP,
				       .event_config = 1 + random_below(200),
				       .period = 1 + random_below(page_size),
				       .flags = UREGSAMPLE_CONFIG_DESCENDANTS |
						i * UREGSAMPLE_CONFIG_UNBIASED,
				       ONE_PID(target), TINY_BUFFERS)));
			ASSERT_EQ(0, fake_heap_probe(&sessions[i]));
		}
		frees += read_for_a_while(&sessions[0]);
		/* One is stopped, and the other only closed. */
		EXPECT_TRUE(session_balances(&sessions[0]));
		session_close(&sessions[0]);
		frees += read_for_a_while(&sessions[1]);
		session_close(&sessions[1]);
	} while (now_ns() < deadline);
	child_kill(target);
	TH_LOG("%" PRIu64 " frees", frees);
}

static void allocate_many(void *unused)
{
	for (int i = 1; i <= 1000; i++)
		fake_malloc(1, i);
}

STRESS_TEST(an_exit_gives_back_every_entry)
{
	static struct uregsample_free frees[1001];
	struct session *session = &self->session;

	BEGIN(ON_HEAP, .period = 1, .event_config = 1000, TINY_BUFFERS);
	ASSERT_EQ(0, fake_heap_probe(session));
	for (int round = 0; round < 2; round++) {
		EXPECT_EQ(0, child_wait(child_start(allocate_many, NULL)));
		EXPECT_EQ(1000, heap_read(session, frees, 1001).count);
	}
	EXPECT_EQ(0, heap_read(session, NULL, 0).untracked);
	EXPECT_TRUE(session_balances(session));
}

TEST_HARNESS_MAIN
