// SPDX-License-Identifier: GPL-2.0
/* Who has ended a wait: the samples of wakers, and the WAKEUP records. */
#include <arpa/inet.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/fixture.h"

#define MARK 0x3a4e3a4e3a4e3a4eULL
#define SLEEPERS 12
#define WITH_WAKERS(more)                                                 \
	.event = UREGSAMPLE_EVENT_NONE,                                   \
	.flags = UREGSAMPLE_CONFIG_OFF_CPU | UREGSAMPLE_CONFIG_UNBIASED | \
		 UREGSAMPLE_CONFIG_WAKERS | (more),                       \
	.cpu_budget = 1000

struct waker {
	struct uregsample_sample record;
	bool marked; /* its stack has the mark */
};

/* What the records say of one thread. */
struct seen {
	unsigned int waker_samples; /* of any thread */
	unsigned int marked_samples;
	unsigned int wakeups;
	unsigned int marked_wakeups; /* of any thread */
	unsigned int matched; /* switch-ins that have the last wake-up's time */
	uint64_t woken; /* of the last switch-in */
	struct waker last; /* of the thread's last wake-up */
};

static uint64_t *mark;
static int ends[2];
static volatile unsigned int *bytes_read; /* shared with the readers */

static struct seen read_all(struct session *session, pid_t tid)
{
	static struct waker last[SESSION_MAX_CPUS];
	const struct uregsample_header *record;
	struct seen seen = {};
	uint64_t woken = 1;

	MUST(!session_stop(session));
	while ((record = session_next(session, 0))) {
		const struct uregsample_wakeup *wakeup = (const void *)record;
		const struct uregsample_switch_in *in = (const void *)record;
		struct waker *waker = &last[record->cpu];

		if (record->type == UREGSAMPLE_RECORD_SAMPLE &&
		    session->sample.record.kind == UREGSAMPLE_KIND_WAKER) {
			waker->record = session->sample.record;
			waker->marked =
				sample_holds(&session->sample, mark, MARK);
			seen.waker_samples++;
			seen.marked_samples += waker->marked;
		} else if (record->type == UREGSAMPLE_RECORD_WAKEUP) {
			MUST(wakeup->waker_time == waker->record.header.time);
			seen.marked_wakeups += waker->marked;
			if (wakeup->tid != (uint32_t)tid)
				continue;
			seen.wakeups++;
			seen.last = *waker;
			woken = record->time;
		} else if (record->type == UREGSAMPLE_RECORD_SWITCH_IN &&
			   in->tid == (uint32_t)tid) {
			seen.matched += in->woken == woken &&
					in->blocked_count == 1;
			seen.woken = in->woken;
		}
	}
	MUST(session_balances(session));
	return seen;
}

static void read_to_the_end(void *unused)
{
	char byte;

	close(ends[1]);
	while (read(ends[0], &byte, 1) == 1)
		++*bytes_read;
}

static pid_t start_reader(void)
{
	pid_t child;

	bytes_read = mmap(NULL, sizeof(*bytes_read), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(bytes_read != MAP_FAILED);
	child = child_start(read_to_the_end, NULL);
	wait_until_blocked(child, SYS_read);
	return child;
}

/* A task that is being woken still looks blocked, so the byte has to be gone. */
static void wake_reader(pid_t child)
{
	unsigned int before = *bytes_read;

	MUST(write(ends[1], "", 1) == 1);
	while (*bytes_read == before)
		sleep_ms(1);
	wait_until_blocked(child, SYS_read);
}

static void expect_writer(struct __test_metadata *_metadata,
			  struct session *session, uint32_t flags, int tries)
{
	uint64_t local = MARK;
	pid_t child = start_reader();
	struct seen seen;

	mark = &local;
	for (;;) {
		ASSERT_EQ(0, session_begin(session, CONFIG(WITH_WAKERS(flags),
							   ONE_PID(child))));
		for (int i = 0; i < 5; i++)
			wake_reader(child);
		seen = read_all(session, child);
		if (seen.marked_wakeups == seen.wakeups || !--tries)
			break;
		session_close(session);
	}
	mark = NULL;
	/* On PREEMPT_RT the reader can also wait for the writer's spin lock. */
	EXPECT_GE(seen.wakeups, 5);
	EXPECT_EQ(seen.wakeups, seen.matched);
	EXPECT_EQ(seen.wakeups, seen.marked_wakeups);
	/* None for this thread's own sleeps, as it is no target. */
	EXPECT_EQ(seen.wakeups, seen.waker_samples);
	EXPECT_EQ(gettid(), seen.last.record.tid);
	EXPECT_EQ(SYS_write, seen.last.record.syscall);
	EXPECT_EQ(!flags,
		  seen.last.record.chain[UREGSAMPLE_CONTEXT_KERNEL] > 2);
}

TEST_F(device, writer_outside_the_target_is_the_waker)
{
	MUST(!pipe(ends));
	expect_writer(_metadata, &self->session, 0, 1);
}

TEST_F(device, user_only_gives_the_waker_no_kernel_frames)
{
	MUST(!pipe(ends));
	expect_writer(_metadata, &self->session, UREGSAMPLE_CONFIG_USER_ONLY,
		      1);
}

/* The wake-up comes from a softirq, which the sender runs. */
TEST_F(device, sender_on_the_loopback_is_the_waker)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	socklen_t size = sizeof(address);

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	ends[0] = socket(AF_INET, SOCK_DGRAM, 0);
	ends[1] = socket(AF_INET, SOCK_DGRAM, 0);
	MUST(!bind(ends[0], (struct sockaddr *)&address, size));
	MUST(!getsockname(ends[0], (struct sockaddr *)&address, &size));
	MUST(!connect(ends[1], (struct sockaddr *)&address, size));
	/* A busy CPU may leave a packet to ksoftirqd instead. */
	expect_writer(_metadata, &self->session, 0, 10);
}

static void nap(void *unused)
{
	sleep_ms(300);
}

TEST_F(device, timer_shows_nothing_of_the_task_that_it_interrupts)
{
	const struct uregsample_sample *waker;
	struct seen seen;
	pid_t child;

	pin_to_cpu(0);
	spinner_start(0);
	child = child_hold(nap, NULL);
	BEGIN(WITH_WAKERS(0), ONE_PID(child), .min_block_ns = 200 * MS);
	child_release(child);
	child_wait(child);
	seen = read_all(&self->session, child);
	waker = &seen.last.record;
	ASSERT_GE(seen.matched, 1);
	EXPECT_EQ(UREGSAMPLE_USER_INTERRUPT, waker->user);
	EXPECT_EQ(0, waker->pid | waker->tid | waker->cgroup | waker->comm[0]);
	EXPECT_GT(waker->chain[UREGSAMPLE_CONTEXT_KERNEL], 2);
}

/* The children are older than the mark, so it shows only in our own wake-ups. */
static struct seen wake_all(struct session *session, const pid_t *children)
{
	uint64_t local = MARK;
	struct seen seen;

	mark = &local;
	MUST(!session_begin(session,
			    CONFIG(WITH_WAKERS(0), .pids = (uintptr_t)children,
				   .pid_count = SLEEPERS)));
	close(ends[1]);
	for (int i = 0; i < SLEEPERS; i++)
		child_wait(children[i]);
	seen = read_all(session, children[0]);
	mark = NULL;
	return seen;
}

/* A woken reader may wait for the pipe's mutex, and need a wake-up of its own. */
static int samples_for_all(const struct seen *seen)
{
	return (int)seen->marked_samples - (int)seen->marked_wakeups + SLEEPERS;
}

TEST_F(device, wake_up_all_shares_a_sample)
{
	pid_t children[SLEEPERS];
	struct seen seen;

	MUST(!pipe(ends));
	for (int i = 0; i < SLEEPERS; i++)
		children[i] = start_reader();
	seen = wake_all(&self->session, children);
	EXPECT_GE(seen.matched, 1);
	EXPECT_GE(seen.marked_wakeups, SLEEPERS);
	/* On PREEMPT_RT interrupts are on between two wake-ups. */
	if (access("/sys/kernel/realtime", F_OK))
		EXPECT_LE(samples_for_all(&seen), 2);
}

static void poll_for_the_end(void *unused)
{
	struct pollfd end = { .fd = ends[0], .events = POLLIN };

	close(ends[1]);
	MUST(ppoll(&end, 1, NULL, NULL) == 1);
}

static void epoll_for_the_end(void *unused)
{
	struct epoll_event event = { .events = EPOLLIN };
	int set = epoll_create1(0);

	close(ends[1]);
	MUST(!epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event));
	MUST(epoll_pwait(set, &event, 1, -1, NULL) == 1);
}

/* Each wake-up has other kernel frames than the one before. */
TEST_F(device, unlike_waiters_share_a_sample)
{
	pid_t children[SLEEPERS];
	struct seen seen;

	MUST(!pipe(ends));
	for (int i = 0; i < SLEEPERS; i++) {
		children[i] = child_start(
			i % 2 ? poll_for_the_end : epoll_for_the_end, NULL);
		wait_until_blocked(children[i],
				   i % 2 ? SYS_ppoll : SYS_epoll_pwait);
	}
	seen = wake_all(&self->session, children);
	EXPECT_GE(seen.marked_wakeups, SLEEPERS);
	EXPECT_GT(seen.last.record.chain[UREGSAMPLE_CONTEXT_KERNEL], 2);
	if (access("/sys/kernel/realtime", F_OK))
		EXPECT_LE(samples_for_all(&seen), 3);
}

TEST_F(device, min_block_takes_no_waker_of_a_short_wait)
{
	const uint64_t min_block = 400 * MS;
	unsigned int long_ones = 1;
	uint64_t before, last;
	struct seen seen;
	pid_t child;

	MUST(!pipe(ends));
	child = start_reader();
	last = now_ns();
	BEGIN(WITH_WAKERS(0), ONE_PID(child), .min_block_ns = min_block);
	for (int i = 0; i < 10; i++) {
		before = now_ns();
		wake_reader(child);
		long_ones += now_ns() - last >= min_block;
		last = before;
	}
	sleep_ms(min_block / MS + 10);
	wake_reader(child);
	seen = read_all(&self->session, child);
	EXPECT_GE(seen.matched, 1);
	EXPECT_LE(seen.waker_samples, long_ones);
}

/* It has to end: on PREEMPT_RT it starves the threads that STOP waits for. */
static void hog_cpu_1(void *unused)
{
	const struct sched_param priority = { .sched_priority = 50 };

	pin_to_cpu(1);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &priority));
	for (uint64_t end = now_ns() + 1000 * MS; now_ns() < end;)
		;
}

TEST_F(device, stop_tells_of_a_thread_that_is_woken_and_has_not_run)
{
	uint64_t before, after;
	pid_t child, hog;
	struct seen seen;

	MUST(!pipe(ends));
	pin_to_cpu(1);
	child = start_reader();
	pin_to_cpu(0);
	BEGIN(WITH_WAKERS(0), ONE_PID(child));
	hog = child_start(hog_cpu_1, NULL);
	sleep_ms(100);
	before = now_ns();
	MUST(write(ends[1], "", 1) == 1);
	after = now_ns();
	sleep_ms(20);
	seen = read_all(&self->session, child);
	child_wait(hog);
	EXPECT_EQ(1, seen.matched);
	EXPECT_GE(seen.woken, before);
	EXPECT_LE(seen.woken, after);
}

static void echo(void *back)
{
	char byte;

	while (read(ends[0], &byte, 1) == 1)
		MUST(write(*(int *)back, &byte, 1) == 1);
}

/* Only the waker's CPU is asked for the waker, and it has a limit of its own. */
TEST_F(device, wakers_keep_to_the_rate)
{
	struct session *session = &self->session;
	uint64_t start = now_ns();
	struct seen seen;
	char byte = 0;
	int back[2];
	pid_t child;

	MUST(!pipe(ends) && !pipe(back));
	pin_to_cpu(1);
	child = child_start(echo, &back[1]);
	pin_to_cpu(0);
	BEGIN(WITH_WAKERS(0), ONE_PID(child), .max_rate = 20);
	for (int i = 0; i < 500; i++) {
		MUST(write(ends[1], &byte, 1) == 1);
		MUST(read(back[0], &byte, 1) == 1);
		sleep_ms(1);
	}
	seen = read_all(session, child);
	EXPECT_GE(seen.wakeups, 10);
	EXPECT_LE(seen.waker_samples, 60 + (now_ns() - start) / (40 * MS));
}

TEST_F(device, wakers_need_waits_that_are_chosen_by_length)
{
	const uint32_t flags[] = { UREGSAMPLE_CONFIG_OFF_CPU,
				   UREGSAMPLE_CONFIG_UNBIASED };

	ASSERT_EQ(0, session_open(&self->session));
	for (int i = 0; i < 2; i++) {
		struct uregsample_config config = {
			CPU_CLOCK, .flags = UREGSAMPLE_CONFIG_WAKERS | flags[i]
		};

		EXPECT_EQ(-EINVAL, session_configure(&self->session, config));
		EXPECT_TRUE(strstr(self->session.error.message, "WAKERS"));
	}
}

TEST_HARNESS_MAIN
