// SPDX-License-Identifier: GPL-2.0
/* Readers that stall, die, corrupt the tail or outlive their mappings. */
#include <signal.h>

#include "lib/stress.h"
#include "selftests/lib/fixture.h"

#define BUSY                                                             \
	CONFIG(CPU_CLOCK, .frequency = 499,                              \
	       .flags = random_below(2) ? UREGSAMPLE_CONFIG_OFF_CPU : 0, \
	       .wakeup_bytes = 1 + random_below(4096), TINY_BUFFERS)

static void begin(struct session *session, bool mapped)
{
	MUST(!session_begin(session, BUSY));
	MUST(!mapped || !session_map(session));
}

static void stall(void)
{
	struct session session;

	begin(&session, random_below(2));
	do {
		spin_ms(20);
		MUST(!session_stats(&session));
	} while (!session.stats.lost[UREGSAMPLE_LOSS_RING_FULL]);
	MUST(session_balances(&session));
	session_close(&session);
}

STRESS_TEST(stall)
{
	EXPECT_TRUE(watch_children(stall, 2));
}

static void read_until_killed(void *unused)
{
	struct session session;

	for (;;) {
		begin(&session, random_below(2));
		fcntl(session.fd, F_SETFL, O_ASYNC);
		for (int i = 0; i < 20; i++)
			session_next(&session, 10);
		MUST(session_balances(&session));
		session_close(&session);
	}
}

static void kill_reader(void)
{
	pid_t child = child_start(read_until_killed, NULL);

	sleep_ms(random_below(1U << random_below(10)));
	kill(child, SIGKILL);
	MUST(child_wait(child) == 128 + SIGKILL);
}

STRESS_TEST(are_killed)
{
	EXPECT_TRUE(watch_children(kill_reader, 3));
}

static void scribble(void)
{
	struct session session;

	begin(&session, true);
	for (int i = 0; i < 100000; i++) {
		struct session_ring *ring =
			&session.rings[random_below(session.info.ring_count)];
		uint64_t head = __atomic_load_n(
			(const uint64_t *)ring->producer, __ATOMIC_RELAXED);

		ring->consumer[random_below(ring->layout.consumer_size / 8)] =
			random_word();
		ring->consumer[0] = i % 4 ? head + 64 - random_below(17 * KIB) :
					    random_word();
	}
	MUST(session_stats_balance(&session));
	session_close(&session);
}

STRESS_TEST(scribble_on_the_tail)
{
	EXPECT_TRUE(watch_children(scribble, 2));
}

/* Keeps only the first and the last page, which the kernel goes on writing. */
static void split_and_look(void *argument)
{
	const struct session_ring *ring = argument;
	size_t page = getpagesize(), size = ring->layout.producer_size;
	char *area = (char *)ring->producer, *moved = map_anonymous(page);

	MUST(!munmap(area + page, size - 2 * page));
	MUST(mremap(area + size - page, page, page,
		    MREMAP_MAYMOVE | MREMAP_FIXED, moved) == moved);
	spin_ms(10);
	asm volatile("" : : "r"(*area), "r"(*moved));
	MUST(!madvise(moved, page, MADV_DONTNEED));
}

static void fork_split_and_close(void)
{
	struct session session;
	pid_t child;

	begin(&session, true);
	child = child_start(split_and_look, &session.rings[0]);
	if (random_below(2))
		MUST(session_balances(&session));
	close(session.fd);
	session.fd = -1;
	for (int i = 0; i < 50 && session_next(&session, 0); i++)
		;
	session_close(&session);
	MUST(!child_wait(child));
}

STRESS_TEST(fork_split_and_close_while_mapped)
{
	EXPECT_TRUE(watch_children(fork_split_and_close, 3));
}

/* Returns the bytes that it got. */
static void *read_to_the_end(void *argument)
{
	const struct session *session = argument;
	size_t total = 0;
	char buffer[997];
	ssize_t got;

	while ((got = read(session->fd, buffer, 1 + total % sizeof(buffer))) >
	       0)
		total += got;
	MUST(!got);
	return (void *)total;
}

static void read_from_threads(void)
{
	size_t total = 0;
	struct session session;
	pthread_t threads[4];

	begin(&session, false);
	MUST(!fcntl(session.fd, F_SETFL, 0));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		MUST(!pthread_create(&threads[i], NULL, read_to_the_end,
				     &session));
	sleep_ms(200);
	MUST(session_stats_balance(&session));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		void *got;

		pthread_join(threads[i], &got);
		total += (size_t)got;
	}
	MUST(total ==
	     session.stats.ring_bytes + sizeof(struct uregsample_info_record));
	session_close(&session);
}

STRESS_TEST(read_from_several_threads)
{
	EXPECT_TRUE(watch_children(read_from_threads, 2));
}

STRESS_TEST(sixteen_sessions)
{
	static struct session sessions[16];
	uint64_t deadline;

	/* All of them together must stay within the machine's budget. */
	setting_set(PARAMETER("max_cpu_budget"), 500);
	for (size_t i = 0; i < ARRAY_SIZE(sessions); i++)
		begin(&sessions[i], i % 2);
	spinner_start(-1);
	for (deadline = stress_deadline(); now_ns() < deadline;)
		session_next(&sessions[random_below(ARRAY_SIZE(sessions))], 1);
	for (size_t i = 0; i < ARRAY_SIZE(sessions); i++) {
		EXPECT_TRUE(session_balances(&sessions[i]));
		EXPECT_GT(sessions[i].stats.delivered, 0);
		session_close(&sessions[i]);
	}
}

TEST_HARNESS_MAIN
