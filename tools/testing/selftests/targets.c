// SPDX-License-Identifier: GPL-2.0
/* Who is sampled and where, and what a sample says about that. */
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/fixture.h"

#define CGROUP "/sys/fs/cgroup/selftest"
#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
#define ON_ANY_TRIGGER                                          \
	.event = UREGSAMPLE_EVENT_SOFTWARE,                     \
	.event_config = PERF_COUNT_SW_PAGE_FAULTS, .period = 1, \
	.cpu_budget = 1000, SMALL_BUFFERS

static void trigger_as(void *name)
{
	prctl(PR_SET_NAME, name);
	trigger();
}

static void *trigger_in_thread(void *name)
{
	trigger_as(name);
	return NULL;
}

static void run_thread(char *name)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, trigger_in_thread, name));
	pthread_join(thread, NULL);
}

/* The first letters of the names of those who triggered, in order. */
static const char *who_triggered(struct session *session)
{
	static char letters[32];
	const struct sample *sample;
	size_t count = 0;

	while ((sample = next_triggered(session)) &&
	       count < sizeof(letters) - 1)
		letters[count++] = sample->record.comm[0];
	letters[count] = 0;
	return letters;
}

TEST_F(device, sample_says_who_where_and_when)
{
	const struct sample *sample;
	uint64_t before;

	pin_to_cpu(1);
	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	prctl(PR_SET_NAME, "a long old name");
	before = now_ns();
	trigger_as("short");
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	EXPECT_GE(sample->record.header.time, before);
	EXPECT_LE(sample->record.header.time, now_ns());
	EXPECT_EQ(1, sample->record.header.cpu);
	EXPECT_EQ(getpid(), sample->record.pid);
	EXPECT_EQ(gettid(), sample->record.tid);
	EXPECT_STREQ("short", sample->record.comm);
	EXPECT_EQ(1, sample->record.period);
	EXPECT_EQ(UREGSAMPLE_ABI_64, sample->record.abi);
	EXPECT_EQ(-1, sample->record.syscall);
	EXPECT_EQ(self->session.info.user_regs, sample->user.mask);
	EXPECT_EQ(0, sample->record.chain[UREGSAMPLE_CONTEXT_KERNEL]);
	EXPECT_EQ(sample_ip(sample), sample->chain[0]);
}

static void read_zeros(void *unused)
{
	static char buffer[256 * KIB];
	int fd = open("/dev/zero", O_RDONLY);

	while (read(fd, buffer, sizeof(buffer)) > 0)
		;
}

TEST_F(device, kernel_sample_has_both_contexts)
{
	const struct sample *sample;
	unsigned int depth;

	BEGIN(CPU_CLOCK, ONE_PID(child_start(read_zeros, NULL)), SMALL_BUFFERS);
	do {
		sample =
			session_next_sample(&self->session, SESSION_TIMEOUT_MS);
		ASSERT_TRUE(sample);
		depth = sample->record.chain[UREGSAMPLE_CONTEXT_KERNEL];
	} while (sample->record.syscall != SYS_read || depth < 3);
	EXPECT_TRUE(sample->record.flags & UREGSAMPLE_SAMPLE_KERNEL);
	EXPECT_FALSE(sample->record.flags & UREGSAMPLE_SAMPLE_CHAIN_CUT);
	for (unsigned int i = 0; i < depth; i++)
		EXPECT_LT((int64_t)sample->chain[i], 0);
	EXPECT_EQ(sample_ip(sample), sample->chain[depth]);
	EXPECT_NEAR(1000 * MS / 999, sample->record.period, 1);
}

TEST_F(device, user_only_has_nothing_of_the_kernel)
{
	child_start(read_zeros, NULL);
	spinner_start(-1);
	BEGIN(CPU_CLOCK, .flags = UREGSAMPLE_CONFIG_USER_ONLY, SMALL_BUFFERS);
	for (int i = 0; i < 50; i++) {
		const struct sample *sample =
			session_next_sample(&self->session, SESSION_TIMEOUT_MS);

		ASSERT_TRUE(sample);
		EXPECT_FALSE(sample->record.flags & UREGSAMPLE_SAMPLE_KERNEL);
		EXPECT_EQ(0, sample->record.chain[UREGSAMPLE_CONTEXT_KERNEL]);
	}
}

TEST_F(device, idle_can_be_left_out)
{
	const struct sample *sample;
	struct session busy;

	ASSERT_EQ(0, session_begin(&busy,
				   CONFIG(CPU_CLOCK,
					  .flags = UREGSAMPLE_CONFIG_NO_IDLE,
					  SMALL_BUFFERS)));
	BEGIN(CPU_CLOCK, SMALL_BUFFERS);
	for (int idle = 0; idle < 20;) {
		sample =
			session_next_sample(&self->session, SESSION_TIMEOUT_MS);
		ASSERT_TRUE(sample);
		idle += sample->record.user == UREGSAMPLE_USER_IDLE;
	}
	ASSERT_EQ(0, session_stop(&busy));
	while ((sample = session_next_sample(&busy, 0)))
		EXPECT_NE(UREGSAMPLE_USER_IDLE, sample->record.user);
	session_close(&busy);
}

static void raise_family(void *unused)
{
	trigger_as("parent");
	run_thread("thread");
	child_wait(child_start(trigger_as, "grandchild"));
}

TEST_F(device, trees_hold_threads_and_later_children)
{
	uint32_t pids[] = { child_hold(raise_family, NULL),
			    child_hold(trigger_as, "second") };

	BEGIN(ON_ANY_TRIGGER, .pids = (uintptr_t)pids, .pid_count = 2);
	for (size_t i = 0; i < ARRAY_SIZE(pids); i++) {
		child_release((pid_t)pids[i]);
		child_wait((pid_t)pids[i]);
	}
	child_wait(child_start(trigger_as, "outsider"));
	trigger_as("me");
	EXPECT_STREQ("ptgs", who_triggered(&self->session));
}

TEST_F(device, single_thread_is_alone)
{
	BEGIN(ON_ANY_TRIGGER, ONE_TID(gettid()));
	raise_family(NULL);
	EXPECT_STREQ("p", who_triggered(&self->session));
}

TEST_F(device, reused_pid_is_not_a_target)
{
	pid_t target = child_hold(trigger_as, "target"), heir;
	struct {
		uint64_t unused[4], exit_signal, more[3], set_tid, set_tid_size;
	} arguments = { .exit_signal = SIGCHLD,
			.set_tid = (uintptr_t)&target,
			.set_tid_size = 1 };

	BEGIN(ON_ANY_TRIGGER, ONE_PID(target));
	child_release(target);
	child_wait(target);
	heir = (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));
	if (!heir) {
		trigger_as("heir");
		_exit(0);
	}
	ASSERT_EQ(target, heir);
	child_wait(heir);
	EXPECT_STREQ("t", who_triggered(&self->session));
}

static void trigger_and_exec(void *unused)
{
	trigger_as("before");
	execl("/bin/true", "true", NULL);
}

TEST_F(device, sampling_can_begin_at_exec)
{
	pid_t child = child_hold(trigger_and_exec, NULL);
	const struct sample *sample;

	BEGIN(ON_ANY_TRIGGER, ONE_PID(child),
	      .flags = UREGSAMPLE_CONFIG_ON_EXEC);
	child_release(child);
	child_wait(child);
	while ((sample = session_next_sample(&self->session, 0)))
		EXPECT_STREQ("true", sample->record.comm);
	EXPECT_GT(self->session.seen.records[UREGSAMPLE_RECORD_SAMPLE], 10);
}

static void spin_a_moment(void *unused)
{
	spin_ms(5);
}

/* A counter of each child's own would never reach its period. */
TEST_F(device, children_shorter_than_the_period_are_seen)
{
	const struct sample *sample;
	int seen = 0;

	BEGIN(CPU_CLOCK, .frequency = 25, ONE_PID(getpid()), SMALL_BUFFERS);
	for (int i = 0; i < 500 && seen < 5; i++) {
		child_wait(child_start(spin_a_moment, NULL));
		while ((sample = session_next_sample(&self->session, 0)))
			seen += sample->record.pid != (uint32_t)getpid();
	}
	EXPECT_GE(seen, 5);
}

TEST_F(device, cpu_mask_narrows_the_rings)
{
	const uint8_t second = 2;

	BEGIN(ON_TRIGGER, SMALL_BUFFERS, .cpu_mask = (uintptr_t)&second,
	      .cpu_mask_size = 1);
	EXPECT_EQ(1, self->session.info.ring_count);
	pin_to_cpu(0);
	trigger_as("0");
	pin_to_cpu(1);
	trigger_as("1");
	EXPECT_STREQ("1", who_triggered(&self->session));
}

static void trigger_in_cgroup(void *unused)
{
	trigger_as("outside");
	MUST(write_text(CGROUP "/inner/cgroup.procs", "0"));
	trigger_as("inside");
}

TEST_F(device, cgroup_selects_and_labels)
{
	const struct sample *sample;
	struct stat inner;

	mkdir(CGROUP, 0700);
	mkdir(CGROUP "/inner", 0700);
	ASSERT_EQ(0, stat(CGROUP "/inner", &inner));
	BEGIN(ON_ANY_TRIGGER, .flags = UREGSAMPLE_CONFIG_CGROUP,
	      .cgroup_fd = open(CGROUP, O_RDONLY));
	child_wait(child_start(trigger_in_cgroup, NULL));
	rmdir(CGROUP "/inner");
	rmdir(CGROUP);
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	EXPECT_STREQ("inside", sample->record.comm);
	EXPECT_EQ(inner.st_ino, sample->record.cgroup);
}

static bool samples_cpu_1_after(struct session *session, uint64_t time)
{
	uint64_t deadline = time + SESSION_TIMEOUT_MS * MS;

	pin_to_cpu(1);
	while (now_ns() < deadline) {
		const struct sample *sample;

		spin_ms(5);
		while ((sample = session_next_sample(session, 0))) {
			if (sample->record.header.cpu == 1 &&
			    sample->record.header.time > time)
				return true;
		}
	}
	return false;
}

TEST_F(device, cpu_is_sampled_whenever_it_comes_online)
{
	setting_set(CPU1_ONLINE, 0);
	BEGIN(ONE_PID(getpid()), SMALL_BUFFERS);
	for (int round = 0; round < 2; round++) {
		setting_set(CPU1_ONLINE, 0);
		setting_set(CPU1_ONLINE, 1);
		EXPECT_TRUE(samples_cpu_1_after(&self->session, now_ns()));
	}
	EXPECT_TRUE(session_balances(&self->session));
}

TEST_F(device, no_inherit_takes_threads_but_no_children)
{
	BEGIN(ON_TRIGGER, SMALL_BUFFERS, .flags = UREGSAMPLE_CONFIG_NO_INHERIT);
	child_wait(child_start(trigger_as, "child"));
	run_thread("thread");
	EXPECT_STREQ("t", who_triggered(&self->session));
}

static void start_grandchild(void *unused)
{
	pid_t grandchild = child_hold(trigger_as, "grandchild");

	raise(SIGSTOP);
	child_release(grandchild);
	child_wait(grandchild);
	trigger_as("child");
}

TEST_F(device, descendants_that_exist_are_taken_on_request)
{
	pid_t child = child_start(start_grandchild, NULL);
	struct session plain;

	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	ASSERT_EQ(0, session_begin(&plain,
				   CONFIG(ON_ANY_TRIGGER, ONE_PID(child))));
	/* The second pid is an ancestor of the caller, which stays out. */
	BEGIN(ON_ANY_TRIGGER, .flags = UREGSAMPLE_CONFIG_DESCENDANTS,
	      .pids = (uintptr_t)(uint32_t[]){ child, getppid() },
	      .pid_count = 2);
	child_release(child);
	child_wait(child);
	trigger_as("self");
	EXPECT_STREQ("gc", who_triggered(&self->session));
	EXPECT_STREQ("c", who_triggered(&plain));
	session_close(&plain);
}

static void trigger_as_user(void *name)
{
	MUST(!setresuid(1000, 1001, 1001));
	trigger_as(name);
}

TEST_F(device, uid_takes_the_tasks_of_one_real_user)
{
	BEGIN(ON_ANY_TRIGGER, .flags = UREGSAMPLE_CONFIG_UID, .uid = 1000);
	child_wait(child_start(trigger_as, "root"));
	child_wait(child_start(trigger_as_user, "user"));
	EXPECT_STREQ("u", who_triggered(&self->session));
}

TEST_F(device, kernel_only_keeps_the_user_side)
{
	child_start(read_zeros, NULL);
	spinner_start(-1);
	BEGIN(CPU_CLOCK, SMALL_BUFFERS,
	      .flags = UREGSAMPLE_CONFIG_KERNEL_ONLY |
		       UREGSAMPLE_CONFIG_NO_IDLE);
	for (int with_stack = 0; with_stack < 50;) {
		const struct sample *sample =
			session_next_sample(&self->session, SESSION_TIMEOUT_MS);

		ASSERT_TRUE(sample);
		ASSERT_TRUE(sample->record.flags & UREGSAMPLE_SAMPLE_KERNEL);
		with_stack += sample->record.window_count;
	}
}

TEST_HARNESS_MAIN
