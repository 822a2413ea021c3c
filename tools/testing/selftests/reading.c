// SPDX-License-Identifier: GPL-2.0
/* read(), mmap(), poll() and SIGIO, and the counts of what was lost. */
#include <poll.h>
#include <signal.h>

#include "lib/fixture.h"

#define TINY_RING .stack_size = 2 * KIB, .ring_size = 16 * KIB

static unsigned int count_triggered(struct session *session)
{
	unsigned int count = 0;

	while (next_triggered(session))
		count++;
	return count;
}

static int poll_for(const struct session *session, int timeout_ms)
{
	struct pollfd waiter = { .fd = session->fd, .events = POLLIN };

	MUST(poll(&waiter, 1, timeout_ms) >= 0);
	return waiter.revents;
}

TEST_F(device, read_takes_any_buffer_size)
{
	static const size_t sizes[] = { 1, 3, 8, 15, 100, 4097, 100000 };

	BEGIN(ON_TRIGGER, TINY_RING);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		self->session.read_size = sizes[i];
		count_triggered(&self->session);
		trigger();
		trigger();
		EXPECT_EQ(2, count_triggered(&self->session));
	}
	EXPECT_TRUE(session_balances(&self->session));
}

TEST_F(device, read_into_bad_memory_loses_nothing)
{
	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	count_triggered(&self->session);
	trigger();
	EXPECT_EQ(-1, read(self->session.fd,
			   mmap(NULL, 64, PROT_NONE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			   64));
	EXPECT_EQ(EFAULT, errno);
	EXPECT_EQ(1, count_triggered(&self->session));
}

TEST_F(device, read_merges_the_cpus_by_time)
{
	const struct sample *sample;
	int count = 0;

	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	for (int i = 0; i < 20; i++) {
		pin_to_cpu(i / 2 % 2);
		trigger();
	}
	for (; (sample = next_triggered(&self->session)); count++)
		EXPECT_EQ(count / 2 % 2, sample->record.header.cpu);
	EXPECT_EQ(20, count);
}

static void stop_soon(void *session)
{
	sleep_ms(50);
	MUST(!session_stop(session));
}

TEST_F(device, blocked_read_ends_at_stop)
{
	static char buffer[64 * KIB];
	ssize_t got;

	BEGIN(CPU_CLOCK, ONE_TID(gettid()), SMALL_BUFFERS, .wakeup_ms = 60000);
	ASSERT_EQ(0, fcntl(self->session.fd, F_SETFL, 0));
	child_start(stop_soon, &self->session);
	while ((got = read(self->session.fd, buffer, sizeof(buffer))) > 0)
		;
	EXPECT_EQ(0, got);
	EXPECT_EQ(POLLIN | POLLHUP, poll_for(&self->session, 0));
}

TEST_F(device, mapping_wraps_without_loss)
{
	struct session *session = &self->session;
	unsigned int count = 0;

	pin_to_cpu(0);
	ASSERT_EQ(0, session_open(session));
	ASSERT_EQ(0, session_configure(session, CONFIG(ON_TRIGGER, TINY_RING)));
	ASSERT_EQ(0, session_map(session));
	ASSERT_EQ(0, session_start(session));
	for (int i = 0; i < 500; i++) {
		trigger();
		count += count_triggered(session);
	}
	EXPECT_EQ(500, count);
	EXPECT_TRUE(session_balances(session));
	EXPECT_GT(session->stats.ring_bytes, 4 * session->info.ring_size);
}

TEST_F(device, read_and_mmap_exclude_each_other)
{
	struct session other;
	char byte;

	BEGIN(CPU_CLOCK, TINY_RING);
	ASSERT_EQ(0, session_map(&self->session));
	EXPECT_EQ(-1, read(self->session.fd, &byte, 1));
	EXPECT_EQ(EBUSY, errno);

	ASSERT_EQ(0, session_begin(&other, CONFIG(CPU_CLOCK, TINY_RING)));
	EXPECT_EQ(1, read(other.fd, &byte, 1));
	EXPECT_EQ(-EBUSY, session_map(&other));
	session_close(&other);
}

TEST_F(device, poll_waits_for_the_watermark)
{
	struct session *session = &self->session;

	pin_to_cpu(0);
	BEGIN(ON_TRIGGER, SMALL_BUFFERS, .wakeup_bytes = 64 * KIB,
	      .wakeup_ms = 60000);
	count_triggered(session);
	trigger();
	EXPECT_EQ(0, poll_for(session, 20));
	for (int i = 0; i < 1000 && !poll_for(session, 0); i++)
		trigger();
	ASSERT_EQ(0, session_stats(session));
	EXPECT_NEAR(64 * KIB, session->stats.ring_bytes, 5);
	count_triggered(session);
	EXPECT_EQ(0, poll_for(session, 0));
}

TEST_F(device, poll_reports_an_old_record)
{
	BEGIN(ON_TRIGGER, SMALL_BUFFERS, .wakeup_bytes = 256 * KIB,
	      .wakeup_ms = 20);
	count_triggered(&self->session);
	trigger();
	EXPECT_EQ(POLLIN, poll_for(&self->session, SESSION_TIMEOUT_MS));
}

TEST_F(device, sigio_reports_a_record)
{
	const struct timespec timeout = { SESSION_TIMEOUT_MS / 1000 };
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	BEGIN(ON_TRIGGER, SMALL_BUFFERS, .wakeup_bytes = 1, .wakeup_ms = 60000);
	ASSERT_EQ(0, fcntl(self->session.fd, F_SETOWN, getpid()));
	ASSERT_EQ(0, fcntl(self->session.fd, F_SETFL, O_NONBLOCK | O_ASYNC));
	trigger();
	EXPECT_EQ(SIGIO, sigtimedwait(&signals, NULL, &timeout));
	EXPECT_EQ(1, count_triggered(&self->session));
}

TEST_F(device, sessions_are_independent)
{
	struct session stalled, ended;
	unsigned int count = 0;

	ASSERT_EQ(0, session_begin(&stalled, CONFIG(ON_TRIGGER, TINY_RING)));
	ASSERT_EQ(0, session_begin(&ended, CONFIG(ON_TRIGGER, SMALL_BUFFERS)));
	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	for (int i = 0; i < 200; i++) {
		if (i == 10)
			ASSERT_EQ(0, session_stop(&ended));
		trigger();
		count += count_triggered(&self->session);
	}
	EXPECT_EQ(200, count);
	EXPECT_EQ(10, count_triggered(&ended));
	EXPECT_TRUE(session_balances(&stalled));
	EXPECT_GT(stalled.stats.lost[UREGSAMPLE_LOSS_RING_FULL], 50);
	session_close(&stalled);
	session_close(&ended);
}

TEST_F(device, full_ring_counts_its_losses_and_recovers)
{
	struct session *session = &self->session;
	const uint64_t *lost = &session->seen.lost[UREGSAMPLE_LOSS_RING_FULL];
	unsigned int delivered;

	pin_to_cpu(0);
	BEGIN(ON_TRIGGER, TINY_RING);
	for (int i = 0; i < 200; i++)
		trigger();
	delivered = count_triggered(session);
	trigger();
	EXPECT_EQ(1, count_triggered(session));
	EXPECT_LT(delivered, 100);
	EXPECT_GE(*lost, 200 - delivered);
	EXPECT_EQ(*lost, session->seen.lost_period);
	EXPECT_TRUE(session_balances(session));
}

TEST_F(device, nonsense_tail_is_a_loss_of_its_own)
{
	static const uint64_t offsets[] = { 1ULL << 30, 1ULL << 63,
					    -(1ULL << 30) };
	struct session *session = &self->session;

	pin_to_cpu(0);
	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	ASSERT_EQ(0, session_map(session));
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		*session->rings[0].consumer =
			session->rings[0].tail + offsets[i];
		trigger();
		EXPECT_EQ(0, count_triggered(session));
	}
	trigger();
	EXPECT_EQ(1, count_triggered(session));
	EXPECT_GE(session->seen.lost[UREGSAMPLE_LOSS_BAD_TAIL],
		  ARRAY_SIZE(offsets));
	EXPECT_TRUE(session_balances(session));
}

TEST_F(device, mapping_outlives_the_descriptor)
{
	struct session *session = &self->session;

	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	ASSERT_EQ(0, session_map(session));
	close(session->fd);
	session->fd = -1;
	trigger();
	EXPECT_EQ(1, count_triggered(session));
	EXPECT_EQ(1, setting_get("/sys/module/uregsample/refcnt"));
}

TEST_HARNESS_MAIN
