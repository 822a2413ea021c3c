// SPDX-License-Identifier: GPL-2.0
/* The event HEAP: what each role does, and that no free is ever missed. */
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/fake_heap.h"
#include "lib/fixture.h"

/* Samples every block. */
#define BEGIN_EXACT(...)                                                 \
	do {                                                             \
		BEGIN(ON_HEAP, .period = 1, SMALL_BUFFERS, __VA_ARGS__); \
		ASSERT_EQ(0, fake_heap_probe(&self->session));           \
	} while (0)
#define EXPECT_STORY(text) EXPECT_STREQ(text, story(&self->session))

/*
 * What has happened since the last call: " +ID:SIZE" for each sample, and then
 * " -ID:SIZE" for each free, or with x for an exit and e for an exec.
 */
static const char *story(struct session *session)
{
	static char text[1024];
	FILE *out = fmemopen(text, sizeof(text), "w");
	struct uregsample_free freed;
	const struct sample *sample;

	text[0] = '\0';
	while ((sample = session_next_sample(session, 0)))
		fprintf(out, " +%llu:%llu", sample->allocation.id,
			sample->allocation.size);
	while (heap_read(session, &freed, 1).count)
		fprintf(out, " %c%llu:%llu", "-xe"[freed.cause], freed.id,
			freed.size);
	fclose(out);
	return text;
}

static struct uregsample_heap totals(struct session *session)
{
	return heap_read(session, NULL, 0);
}

TEST_F(device, a_sample_has_its_block_and_stack)
{
	const struct sample *sample;

	BEGIN(ON_HEAP, SMALL_BUFFERS);
	ASSERT_EQ(0, fake_heap_probe(&self->session));
	EXPECT_EQ(512 * KIB, self->session.info.period);
	fake_malloc(MIB, 0x1000);
	sample = session_next_sample(&self->session, 0);
	ASSERT_NE(NULL, sample);
	EXPECT_EQ(MIB, sample->record.period);
	EXPECT_EQ(0x1000, sample->allocation.address);
	EXPECT_EQ(512 * KIB, sample->allocation.period);
	EXPECT_EQ((uintptr_t)fake_realloc, sample->allocation.function);
	EXPECT_EQ(1, sample->record.window_count);
	fake_free(0x2000);
	fake_free(0x1000);
	fake_free(0x1000);
	spin_ms(20);
	EXPECT_TRUE(session_balances(&self->session));
	EXPECT_STORY(" -1:1048576");
	EXPECT_EQ(5, totals(&self->session).probe_hits);
	EXPECT_GT(totals(&self->session).target_ns, 10 * MS);
}

TEST_F(device, resizing_frees_only_if_it_succeeds)
{
	BEGIN_EXACT();
	fake_malloc(10, 0x10);
	fake_realloc(20, 0, 0x10, NULL);
	EXPECT_STORY(" +1:10");
	fake_realloc(5, 0x10, 0x10, NULL);
	EXPECT_STORY(" +2:5 -1:10");
	fake_wrapper(30, 0x20, 0x10, NULL);
	EXPECT_STORY(" +3:30 -2:5");
	fake_wrapper(40, 0, 0x20, NULL);
	EXPECT_STORY("");
	fake_realloc(0, 0, 0x20, NULL);
	EXPECT_STORY(" -3:30");
	EXPECT_EQ(0, totals(&self->session).missed_calls);
}

TEST_F(device, stored_results_counts_and_reused_addresses)
{
	uint64_t block = 0x30;

	BEGIN_EXACT();
	fake_store(8, ENOMEM, &block, NULL, 3);
	EXPECT_STORY("");
	fake_store(8, 0, &block, NULL, 3);
	EXPECT_STORY(" +1:24");
	fake_malloc(0, block);
	EXPECT_STORY(" +2:0 -1:24");
}

static void allocate_and_free(void)
{
	fake_malloc(99, 0x99);
	fake_free(0x10);
}

static void *reuse_the_address(void *unused)
{
	fake_malloc(7, 0x20);
	return NULL;
}

static void let_another_thread_allocate(void)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, reuse_the_address, NULL));
	pthread_join(thread, NULL);
}

TEST_F(device, only_the_outermost_call_allocates)
{
	pin_to_cpu(0);
	BEGIN_EXACT();
	fake_malloc(1, 0x10);
	fake_realloc(2, 0x20, 0, allocate_and_free);
	EXPECT_STORY(" +1:1 +2:2 -1:1");
	fake_realloc(3, 0x30, 0x20, let_another_thread_allocate);
	EXPECT_STORY(" +3:7 +4:3 -2:2");
}

static jmp_buf escape;

static void jump_out(void)
{
	longjmp(escape, 1);
}

static __attribute__((noinline)) void allocate_deeper(void)
{
	char room[256] = {};

	keep(room);
	fake_malloc(3, 0x30);
	keep(room);
}

TEST_F(device, a_call_that_never_returns_hides_no_other)
{
	BEGIN_EXACT();
	fake_malloc(1, 0x10);
	for (volatile int i = 0; i < 2; i++)
		if (!setjmp(escape))
			fake_realloc(2, 0x20, 0x10, jump_out);
	allocate_deeper();
	EXPECT_STORY(" +1:1 +2:3 -1:1");
	EXPECT_EQ(2, totals(&self->session).missed_calls);
}

TEST_F(device, mappings_are_freed_in_parts)
{
	uint64_t start = (uintptr_t)map_anonymous(4 * MIB);
	int fd = open("/proc/self/exe", O_RDONLY);
	void *file = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	void *shared =
		mmap(NULL, MIB, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	void *reserved =
		mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	BEGIN_EXACT();
	fake_remap(1, (uintptr_t)file, 0, NULL, 0);
	fake_remap(MIB, (uintptr_t)reserved, 0, NULL, 0);
	fake_remap(4 * MIB - 1, start, 0, NULL, 0);
	fake_free(start);
	fake_unmap(start + 1, MIB);
	fake_remap(MIB, -1, start, NULL, MIB);
	EXPECT_STORY(" +1:4194304");
	fake_unmap(start + MIB, MIB);
	EXPECT_STORY(" -1:1048576");
	fake_remap(MIB, (uintptr_t)shared, start + 3 * MIB, NULL, MIB);
	EXPECT_STORY(" +2:1048576 -1:1048576");
	fake_remap(3 * MIB, start, 0, NULL, 0);
	EXPECT_STORY(" +3:3145728 -1:1048576 -1:1048576");
}

static void leak_and_end(void *how)
{
	fake_free(0x10);
	fake_malloc(2, 0x10);
	if (how)
		execl("/bin/true", "true", NULL);
}

TEST_F(device, each_process_has_its_own_blocks)
{
	BEGIN_EXACT();
	fake_malloc(1, 0x10);
	EXPECT_STORY(" +1:1");
	EXPECT_EQ(0, child_wait(child_start(leak_and_end, NULL)));
	EXPECT_STORY(" +2:2 x2:2");
	EXPECT_EQ(0, child_wait(child_start(leak_and_end, "exec")));
	EXPECT_STORY(" +3:2 e3:2");
}

TEST_F(device, a_vfork_child_with_its_own_memory_has_its_own_blocks)
{
	pid_t child;

	BEGIN_EXACT();
	fake_malloc(1, 0x10);
	EXPECT_STORY(" +1:1");
	child = (pid_t)syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);
	if (!child) {
		leak_and_end(NULL);
		_exit(0);
	}
	EXPECT_EQ(0, child_wait(child));
	EXPECT_STORY(" +2:2 x2:2");
}

TEST_F(device, a_full_table_is_counted)
{
	pin_to_cpu(0);
	BEGIN_EXACT(.event_config = 2);
	for (int i = 1; i <= 3; i++)
		fake_malloc(i, i);
	for (int i = 1; i <= 3; i++)
		fake_free(i);
	EXPECT_STORY(" +1:1 +2:2 +0:3 -1:1 -2:2");
	fake_malloc(4, 4);
	EXPECT_STORY(" +3:4");
	EXPECT_EQ(1, totals(&self->session).untracked);
}

TEST_F(device, a_full_ring_loses_no_free)
{
	static struct uregsample_free frees[400];
	const int count = sizeof(frees) / sizeof(*frees);

	BEGIN(ON_HEAP, .period = 1, .stack_size = 1024, .ring_size = 16 * KIB);
	ASSERT_EQ(0, fake_heap_probe(&self->session));
	for (int i = 1; i <= count; i++)
		fake_malloc(1, i);
	for (int i = 1; i <= count; i++)
		fake_free(i);
	EXPECT_TRUE(session_balances(&self->session));
	EXPECT_GT(self->session.stats.lost[UREGSAMPLE_LOSS_RING_FULL], 0);
	EXPECT_EQ(count, heap_read(&self->session, frees, count).count);
}

TEST_F(device, a_lowered_rate_lengthens_the_period)
{
	const struct sample *sample;
	unsigned int large = 0, lowered = 0;

	BEGIN(ON_HEAP, .period = 64, .max_rate = 2, SMALL_BUFFERS);
	ASSERT_EQ(0, fake_heap_probe(&self->session));
	for (int i = 1; i <= 200; i++)
		fake_malloc(i % 10 ? 64 : 1ULL << 40, i);
	while ((sample = session_next_sample(&self->session, 0))) {
		const struct uregsample_allocation *block = &sample->allocation;

		large += block->size > 64;
		lowered += block->period > 64;
		EXPECT_EQ(block->size > 64 ? block->size : block->period,
			  sample->record.period);
	}
	EXPECT_EQ(20, large);
	EXPECT_GT(lowered, 0);
}

TEST_F(device, bad_requests_are_refused)
{
	struct uregsample_probe good = fake_free_probe(), bad[4];
	struct uregsample_heap heap = { sizeof(heap) };
	struct session *session = &self->session;
	int fd = open("/proc/self/exe", O_RDONLY);

	ASSERT_EQ(0, session_open(session));
	EXPECT_EQ(-EBADFD, probes_add(session, fd, &good, 1));
	EXPECT_EQ(-1, ioctl(session->fd, UREGSAMPLE_IOC_HEAP, &heap));
	EXPECT_EQ(-EINVAL,
		  session_configure(session,
				    CONFIG(.event = UREGSAMPLE_EVENT_HEAP)));
	EXPECT_EQ(-EINVAL,
		  session_configure(session, CONFIG(ON_HEAP, .frequency = 9)));
	EXPECT_EQ(-EINVAL,
		  session_configure(session,
				    CONFIG(ON_HEAP, .period = 1ULL << 33)));
	EXPECT_EQ(-EINVAL,
		  session_configure(session,
				    CONFIG(ON_HEAP, .event_config = 1 << 23)));
	ASSERT_EQ(0,
		  session_configure(session, CONFIG(ON_HEAP, SMALL_BUFFERS)));
	bad[0] = bad[1] = bad[2] = bad[3] = good;
	bad[0].role = UREGSAMPLE_ROLE_RETURN + 1;
	bad[1].address = UREGSAMPLE_NO_REGISTER;
	bad[2].count = 40;
	bad[3].offset = 1ULL << 40;
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(-EINVAL, probes_add(session, fd, &bad[i], 1));
	EXPECT_EQ(-EFAULT, probes_add(session, fd, NULL, 1));
	EXPECT_EQ(-EBADF, probes_add(session, -1, &good, 1));
	EXPECT_EQ(-EINVAL, probes_add(session, session->fd, &good, 1));
	EXPECT_EQ(-ENOSPC,
		  probes_add(session, fd, &good, UREGSAMPLE_MAX_PROBES + 1));
	EXPECT_EQ(0, probes_add(session, fd, &good, 1));
	EXPECT_EQ(0, session_stop(session));
	EXPECT_EQ(-EBADFD, probes_add(session, fd, &good, 1));
}

TEST_F(device, a_configured_session_takes_no_probes_without_privilege)
{
	struct uregsample_probe probe = fake_free_probe();
	int fd = open("/proc/self/exe", O_RDONLY);

	BEGIN(ON_HEAP, SMALL_BUFFERS);
	MUST(!seteuid(65534));
	EXPECT_EQ(-EPERM, probes_add(&self->session, fd, &probe, 1));
	MUST(!seteuid(0));
}

static bool is_mapped_with(int fd, const uint32_t *code)
{
	void *mapped = mmap(NULL, sizeof(*code), PROT_READ | PROT_EXEC,
			    MAP_PRIVATE, fd, 0);
	bool same = !memcmp(mapped, code, sizeof(*code));

	munmap(mapped, sizeof(*code));
	return same;
}

TEST_F(device, an_overwritten_file_gets_no_breakpoint)
{
	const struct timespec long_ago[2] = { { 1 }, { 1 } };
	struct uregsample_probe probe = fake_free_probe();
	int fd = memfd_create("code", 0);
	uint32_t code;

	memcpy(&code, fake_free, sizeof(code));
	MUST(write(fd, &code, sizeof(code)) > 0 && !futimens(fd, long_ago));
	probe.offset = 0;
	BEGIN(ON_HEAP, SMALL_BUFFERS);
	ASSERT_EQ(0, probes_add(&self->session, fd, &probe, 1));
	EXPECT_FALSE(is_mapped_with(fd, &code));
	MUST(pwrite(fd, &code, sizeof(code), 0) > 0);
	EXPECT_TRUE(is_mapped_with(fd, &code));
}

TEST_HARNESS_MAIN
