// SPDX-License-Identifier: GPL-2.0
/* Waits: their lengths, their stacks, and those that outlast the session. */
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/fixture.h"

#define MARK 0x0ffc0ffc0ffc0ffcULL
#define WAITS_ONLY                                                          \
	.event = UREGSAMPLE_EVENT_NONE, .flags = UREGSAMPLE_CONFIG_OFF_CPU, \
	.cpu_budget = 1000, SMALL_BUFFERS

/* What a reader makes of one thread's waits in one system call. */
struct waits {
	unsigned int count;
	unsigned int marked; /* with the thread's mark on their stack */
	unsigned int with_chain;
	unsigned int preempted;
	unsigned int open_at_stop;
	unsigned int on_cpu_samples;
	uint64_t total;
};

static uint64_t *mark;

static void note_wait(struct waits *waits, const struct sample *sample)
{
	const void *bytes =
		sample_memory(sample, (uintptr_t)mark, sizeof(*mark));

	waits->count++;
	waits->marked += bytes && *(const uint64_t *)bytes == MARK;
	waits->with_chain += sample->record.chain[UREGSAMPLE_CONTEXT_KERNEL] >
			     2;
	waits->preempted +=
		!!(sample->record.flags & UREGSAMPLE_SAMPLE_PREEMPTED);
}

static struct waits read_waits(struct session *session, pid_t tid, int syscall)
{
	const struct uregsample_sample *sample = &session->sample.record;
	const struct uregsample_header *record;
	struct waits waits = {};
	uint64_t since = 0;

	MUST(!session_stop(session));
	while ((record = session_next(session, 0))) {
		const struct uregsample_switch_in *in = (const void *)record;
		bool stop = record->type == UREGSAMPLE_RECORD_STOP;

		if (record->type == UREGSAMPLE_RECORD_SAMPLE &&
		    sample->tid == (uint32_t)tid) {
			if (sample->kind == UREGSAMPLE_KIND_EVENT) {
				waits.on_cpu_samples++;
			} else if (sample->syscall == syscall) {
				since = record->time - sample->period;
				note_wait(&waits, &session->sample);
			}
		} else if (since &&
			   (stop ||
			    (record->type == UREGSAMPLE_RECORD_SWITCH_IN &&
			     in->tid == (uint32_t)tid))) {
			waits.total += record->time - since;
			waits.open_at_stop += stop;
			since = 0;
		}
	}
	MUST(session_balances(session));
	return waits;
}

/* Returns how long it really took. */
static uint64_t timed_sleep(unsigned int ms)
{
	uint64_t start = now_ns();

	sleep_ms(ms);
	return now_ns() - start;
}

TEST_F(device, sleep_has_its_length_and_stack)
{
	uint64_t local = MARK, slept = 0;
	struct waits waits;

	mark = &local;
	BEGIN(WAITS_ONLY, ONE_TID(gettid()));
	for (int i = 0; i < 3; i++)
		slept += timed_sleep(150);
	waits = read_waits(&self->session, gettid(), SYS_clock_nanosleep);
	EXPECT_EQ(3, waits.count - waits.preempted);
	EXPECT_EQ(waits.count, waits.marked);
	EXPECT_EQ(waits.count, waits.with_chain);
	EXPECT_EQ(0, waits.on_cpu_samples);
	EXPECT_NEAR(slept, waits.total, 10);
}

TEST_F(device, min_block_drops_short_waits_unseen)
{
	uint64_t local = MARK, slept;
	unsigned int long_ones = 1;
	struct waits waits;

	mark = &local;
	BEGIN(WAITS_ONLY, ONE_TID(gettid()), .min_block_ns = 300 * MS);
	for (int i = 0; i < 20; i++)
		long_ones += timed_sleep(1) >= 300 * MS;
	slept = timed_sleep(400);
	waits = read_waits(&self->session, gettid(), SYS_clock_nanosleep);
	ASSERT_GE(waits.count, 1);
	EXPECT_LE(waits.count, long_ones);
	EXPECT_EQ(waits.count, waits.marked);
	EXPECT_EQ(waits.count, waits.with_chain);
	EXPECT_LT(self->session.stats.taken, 10);
	if (long_ones == 1)
		EXPECT_NEAR(slept, waits.total, 10);
}

static void read_for_ever(void *unused)
{
	int ends[2];
	char byte;

	MUST(!pipe(ends));
	MUST(read(ends[0], &byte, 1) == 1);
}

static void expect_sleeper(struct __test_metadata *_metadata,
			   struct session *session, uint64_t min_block_ns)
{
	uint64_t local = MARK, before, least;
	struct waits waits;
	pid_t child;

	mark = &local;
	child = child_start(read_for_ever, NULL);
	wait_until_blocked(child, SYS_read);
	ASSERT_EQ(0, session_open(session));
	ASSERT_EQ(0, session_configure(session,
				       CONFIG(WAITS_ONLY, ONE_PID(child),
					      .min_block_ns = min_block_ns)));
	before = now_ns();
	ASSERT_EQ(0, session_start(session));
	least = timed_sleep(100);
	waits = read_waits(session, child, SYS_read);
	EXPECT_EQ(1, waits.count);
	EXPECT_EQ(1, waits.marked);
	EXPECT_EQ(1, waits.open_at_stop);
	EXPECT_GE(waits.total, least);
	EXPECT_LE(waits.total, now_ns() - before);
	mark = NULL;
}

TEST_F(device, thread_that_never_wakes_counts)
{
	expect_sleeper(_metadata, &self->session, 0);
}

TEST_F(device, thread_that_never_wakes_counts_with_min_block)
{
	expect_sleeper(_metadata, &self->session, 10 * MS);
}

/* The module's kernel thread can never run on this sleeper's CPU. */
TEST_F(device, sleeper_behind_a_real_time_task_counts)
{
	const struct sched_param priority = { .sched_priority = 50 };
	pid_t child, hog;

	pin_to_cpu(1);
	child = child_start(read_for_ever, NULL);
	pin_to_cpu(0);
	wait_until_blocked(child, SYS_read);
	ASSERT_EQ(0, session_open(&self->session));
	ASSERT_EQ(0, session_configure(&self->session,
				       CONFIG(WAITS_ONLY, ONE_PID(child))));
	hog = spinner_start(1);
	setting_set("/proc/sys/kernel/sched_rt_runtime_us", -1);
	ASSERT_EQ(0, sched_setscheduler(hog, SCHED_FIFO, &priority));
	EXPECT_EQ(0, session_start(&self->session));
	child_kill(hog);
	EXPECT_EQ(1, read_waits(&self->session, child, SYS_read).count);
}

#ifdef __aarch64__
static void be_traced(void *unused)
{
	MUST(!ptrace(PTRACE_TRACEME, 0, NULL, NULL));
	raise(SIGSTOP);
	getppid();
}

TEST_F(device, register_that_a_tracer_borrows_is_withheld)
{
	pid_t child = child_start(be_traced, NULL);
	const struct sample *sample;

	ASSERT_EQ(child, waitpid(child, NULL, 0));
	ASSERT_EQ(0, ptrace(PTRACE_SYSCALL, child, NULL, NULL));
	ASSERT_EQ(child, waitpid(child, NULL, 0));
	BEGIN(WAITS_ONLY, ONE_PID(child));
	sample = session_next_sample(&self->session, SESSION_TIMEOUT_MS);
	ASSERT_TRUE(sample);
	EXPECT_EQ(1 << 6, sample->user.mask & 3 << 6);
}
#endif

TEST_F(device, preemption_is_marked_beside_on_cpu_samples)
{
	pid_t rival = spinner_start(0), child = spinner_start(0);
	struct waits waits;

	BEGIN(CPU_CLOCK, .flags = UREGSAMPLE_CONFIG_OFF_CPU, ONE_PID(child),
	      SMALL_BUFFERS);
	pin_to_cpu(0);
	spin_ms(400);
	waits = read_waits(&self->session, child, -1);
	child_kill(rival);
	EXPECT_GT(waits.count, 0);
	EXPECT_EQ(waits.count, waits.preempted);
	EXPECT_GT(waits.on_cpu_samples, 0);
}

TEST_F(device, wait_may_end_outside_the_cpu_mask)
{
	struct waits waits;

	pin_to_cpu(0);
	BEGIN(WAITS_ONLY, ONE_TID(gettid()), .cpu_mask = (uintptr_t) "\1",
	      .cpu_mask_size = 1);
	pin_to_cpu(1);
	sleep_ms(1);
	waits = read_waits(&self->session, gettid(), SYS_sched_setaffinity);
	EXPECT_GE(waits.count, 1);
	EXPECT_EQ(0, waits.open_at_stop);
	EXPECT_GT(self->session.seen.records[UREGSAMPLE_RECORD_SWITCH_IN], 0);
}

static void read_one_byte(void *fd)
{
	char byte;

	MUST(read(*(int *)fd, &byte, 1) == 1);
}

/* The child is woken, but a real-time task keeps its CPU for a while. */
static void expect_wake_time(struct __test_metadata *_metadata,
			     struct session *session, uint64_t min_block_ns)
{
	const struct sched_param priority = { .sched_priority = 50 };
	const struct uregsample_switch_in *in;
	uint64_t before, after;
	int ends[2];
	pid_t child;

	pin_to_cpu(0);
	MUST(!pipe(ends));
	child = child_start(read_one_byte, ends);
	wait_until_blocked(child, SYS_read);
	ASSERT_EQ(0,
		  session_begin(session, CONFIG(WAITS_ONLY, ONE_PID(child),
						.min_block_ns = min_block_ns)));
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &priority));
	before = now_ns();
	MUST(write(ends[1], "", 1) == 1);
	after = now_ns();
	spin_ms(20);
	child_wait(child);
	do {
		in = (const void *)session_next(session, 0);
		ASSERT_TRUE(in);
	} while (in->header.type != UREGSAMPLE_RECORD_SWITCH_IN);
	EXPECT_GE(in->woken, before);
	EXPECT_LE(in->woken, after);
	EXPECT_GT(in->header.time, in->woken);
}

TEST_F(device, switch_in_says_when_the_thread_was_woken)
{
	expect_wake_time(_metadata, &self->session, 0);
}

TEST_F(device, switch_in_says_when_the_thread_was_woken_with_min_block)
{
	expect_wake_time(_metadata, &self->session, 10 * MS);
}

TEST_HARNESS_MAIN
