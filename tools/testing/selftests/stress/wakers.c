// SPDX-License-Identifier: GPL-2.0
/* Wake-ups of every kind, from tasks that die, while sessions come and go. */
#include <arpa/inet.h>
#include <signal.h>
#include <sys/time.h>

#include "lib/stress.h"
#include "selftests/lib/fixture.h"

#define THREADS 8
#define ROUNDS 50

static void echo(void *fd)
{
	char byte;

	while (read(*(int *)fd, &byte, 1) == 1)
		MUST(write(*(int *)fd, &byte, 1) == 1);
}

static void connect_on_loopback(int ends[2])
{
	struct sockaddr_in addresses[2] = {};
	socklen_t size = sizeof(*addresses);

	for (int i = 0; i < 2; i++) {
		addresses[i].sin_family = AF_INET;
		addresses[i].sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		ends[i] = socket(AF_INET, SOCK_DGRAM, 0);
		MUST(!bind(ends[i], (struct sockaddr *)&addresses[i], size));
		MUST(!getsockname(ends[i], (struct sockaddr *)&addresses[i],
				  &size));
	}
	for (int i = 0; i < 2; i++)
		MUST(!connect(ends[i], (struct sockaddr *)&addresses[!i],
			      size));
}

/* The peer is killed in the midst of its wait or its wake-up. */
static void ping_pong(void)
{
	char byte = 0;
	int ends[2];
	pid_t peer;

	if (random_below(2))
		connect_on_loopback(ends);
	else
		MUST(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	peer = child_start(echo, &ends[1]);
	for (uint64_t i = random_below(ROUNDS); i; i--) {
		MUST(write(ends[0], &byte, 1) == 1);
		MUST(read(ends[0], &byte, 1) == 1);
	}
	MUST(write(ends[0], &byte, 1) == 1);
	child_kill(peer);
	close(ends[0]);
	close(ends[1]);
}

static void *meet_often(void *barrier)
{
	for (int i = 0; i < ROUNDS; i++)
		pthread_barrier_wait(barrier);
	return NULL;
}

static void ignore(int number)
{
}

/* Futexes wake all, timers send signals, and the exit wakes whoever is left. */
static void meet_and_exit(void *unused)
{
	const struct itimerval often = { { 0, 5000 }, { 0, 5000 } };
	static pthread_barrier_t barrier;
	pthread_t thread;

	signal(SIGALRM, ignore);
	setitimer(ITIMER_REAL, &often, NULL);
	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_create(&thread, NULL, meet_often, &barrier));
	for (uint64_t i = random_below(ROUNDS); i; i--)
		pthread_barrier_wait(&barrier);
}

static void read_one_byte(void *ends)
{
	char byte;

	close(((int *)ends)[1]);
	MUST(!read(((int *)ends)[0], &byte, 1));
}

static void wake_all_readers(void)
{
	pid_t readers[THREADS];
	int ends[2];

	MUST(!pipe(ends));
	for (int i = 0; i < THREADS; i++)
		readers[i] = child_start(read_one_byte, ends);
	sleep_ms(random_below(20));
	close(ends[1]);
	close(ends[0]);
	for (int i = 0; i < THREADS; i++)
		MUST(!child_wait(readers[i]));
}

static void wake_somehow(void)
{
	switch (random_below(3)) {
	case 0:
		ping_pong();
		break;
	case 1:
		MUST(!child_wait(child_start(meet_and_exit, NULL)));
		break;
	default:
		wake_all_readers();
	}
}

STRESS_TEST(wakers_of_every_kind)
{
	EXPECT_TRUE(watch_children(wake_somehow, 4));
}

/* Nobody reads, so the rings fill and the rate falls. */
static void wake_in_a_short_session(void)
{
	struct session session;

	MUST(!session_begin(&session,
			    CONFIG(.event = UREGSAMPLE_EVENT_NONE,
				   .flags = UREGSAMPLE_CONFIG_OFF_CPU |
					    UREGSAMPLE_CONFIG_UNBIASED |
					    UREGSAMPLE_CONFIG_WAKERS,
				   .min_block_ns = random_below(3) * MS / 2,
				   .max_rate = random_below(2) * 50,
				   TINY_BUFFERS)));
	wake_somehow();
	MUST(session_balances(&session));
	session_close(&session);
}

STRESS_TEST(sessions_that_end_among_wakers)
{
	EXPECT_TRUE(watch_children(wake_in_a_short_session, 4));
}

TEST_HARNESS_MAIN
