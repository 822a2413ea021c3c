// SPDX-License-Identifier: GPL-2.0
/* Tasks whose registers mean nothing get none, and a reason. */
#include <elf.h>
#include <linux/io_uring.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "lib/session.h"

#define EVERY(software_event)                                            \
	((struct uregsample_config){ .event = UREGSAMPLE_EVENT_SOFTWARE, \
				     .event_config = (software_event),   \
				     .period = 1,                        \
				     .cpu_budget = 1000,                 \
				     SMALL_BUFFERS })

FIXTURE(reason)
{
	struct session session;
};

static FIXTURE_SETUP(reason)
{
}

static FIXTURE_TEARDOWN(reason)
{
	session_close(&self->session);
}

static void expect_none(struct __test_metadata *_metadata,
			const struct sample *sample, enum uregsample_user why)
{
	ASSERT_NE(NULL, sample);
	EXPECT_EQ(why, sample->record.user);
	EXPECT_EQ(UREGSAMPLE_ABI_NONE, sample->record.abi);
	EXPECT_EQ(-1, sample->record.syscall);
	EXPECT_EQ(0, sample->record.flags & UREGSAMPLE_SAMPLE_USER_REGS);
	EXPECT_EQ(0, sample->record.window_count);
	EXPECT_EQ(0, sample->record.chain[UREGSAMPLE_CONTEXT_USER]);
	EXPECT_NE(0, sample->record.chain[UREGSAMPLE_CONTEXT_KERNEL]);
}

static bool is_named(const struct sample *sample, const char *prefix)
{
	return !strncmp(sample->record.comm, prefix, strlen(prefix));
}

static const struct sample *next_named(struct session *session,
				       const char *prefix)
{
	const struct sample *sample;

	do
		sample = session_next_sample(session, SESSION_TIMEOUT_MS);
	while (sample && !is_named(sample, prefix));
	return sample;
}

TEST_F(reason, idle)
{
	ASSERT_EQ(0, session_begin(&self->session,
				   EVERY(PERF_COUNT_SW_CONTEXT_SWITCHES)));
	expect_none(_metadata, next_named(&self->session, "swapper/"),
		    UREGSAMPLE_USER_IDLE);
}

/* The session's own timer wakes a worker. */
TEST_F(reason, kernel_thread)
{
	ASSERT_EQ(0, session_begin(&self->session,
				   EVERY(PERF_COUNT_SW_CONTEXT_SWITCHES)));
	expect_none(_metadata, next_named(&self->session, "kworker/"),
		    UREGSAMPLE_USER_KERNEL_THREAD);
}

static void *map_ring(int ring, size_t size, off_t offset)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring,
		    offset);
}

/* Has a worker of io_uring do nothing, and then sleep. */
static int wake_io_worker(void)
{
	struct io_uring_params params = {};
	int ring = syscall(SYS_io_uring_setup, 1, &params);
	struct io_uring_sqe *entry;
	uint32_t *queue;

	if (ring < 0)
		return -errno;
	queue = map_ring(ring, params.sq_off.array + sizeof(*queue),
			 IORING_OFF_SQ_RING);
	entry = map_ring(ring, sizeof(*entry), IORING_OFF_SQES);
	if (queue == MAP_FAILED || entry == MAP_FAILED)
		return -errno;
	*entry = (struct io_uring_sqe){ .opcode = IORING_OP_NOP,
					.flags = IOSQE_ASYNC };
	queue[params.sq_off.tail / sizeof(*queue)] = 1;
	if (syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS,
		    NULL, 0) != 1)
		return -errno;
	return 0;
}

TEST_F(reason, io_worker)
{
	const struct sample *sample;

	ASSERT_EQ(0, session_begin(&self->session,
				   EVERY(PERF_COUNT_SW_CONTEXT_SWITCHES)));
	ASSERT_EQ(0, wake_io_worker());
	/* Linux 5.10 has kernel threads for this, and another name. */
	do
		sample = next_named(&self->session, "io");
	while (sample && !is_named(sample, "iou-wrk") &&
	       !is_named(sample, "io_wqe_worker"));
	expect_none(_metadata, sample, UREGSAMPLE_USER_IO_WORKER);
}

static pid_t run_true(void)
{
	pid_t child = fork();
	siginfo_t info;

	if (!child) {
		execl("/bin/true", "true", NULL);
		_exit(1);
	}
	/* A zombie keeps its pid, for its last sample. */
	if (child < 0 || waitid(P_PID, child, &info, WEXITED | WNOWAIT) ||
	    info.si_status)
		return -1;
	return child;
}

/* exec has named the task by the time it faults on the new program's data. */
TEST_F(reason, exec)
{
	const Elf64_Ehdr *linker = (void *)getauxval(AT_BASE);
	const struct sample *sample;

	ASSERT_EQ(0, session_begin(&self->session,
				   EVERY(PERF_COUNT_SW_PAGE_FAULTS)));
	ASSERT_GT(run_true(), 0);
	sample = next_named(&self->session, "true");
	expect_none(_metadata, sample, UREGSAMPLE_USER_EXEC);

	while (sample && sample->record.user == UREGSAMPLE_USER_EXEC)
		sample = next_named(&self->session, "true");
	ASSERT_NE(NULL, sample);
	ASSERT_EQ(UREGSAMPLE_USER_PRESENT, sample->record.user);
	/* The next fault is at the entry of the dynamic linker, ours too. */
	EXPECT_EQ(linker->e_entry % 4096, sample_ip(sample) % 4096);
}

TEST_F(reason, exit)
{
	const struct sample *sample;

	ASSERT_EQ(0, session_begin(&self->session,
				   EVERY(PERF_COUNT_SW_CONTEXT_SWITCHES)));
	ASSERT_GT(run_true(), 0);
	do
		sample = next_named(&self->session, "true");
	while (sample && (sample->record.user == UREGSAMPLE_USER_PRESENT ||
			  sample->record.user == UREGSAMPLE_USER_EXEC));
	expect_none(_metadata, sample, UREGSAMPLE_USER_EXIT);
}

TEST_HARNESS_MAIN
