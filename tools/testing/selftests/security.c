// SPDX-License-Identifier: GPL-2.0
/* Who may sample, and what they get to see. */
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <linux/capability.h>

#include "lib/fixture.h"
#include "lib/toy_runtime.h"
#include "lib/hidden.h"

#define NOBODY 65534
#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"

static void keep_capabilities(uint64_t kept)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = {
		{ .effective = (uint32_t)kept, .permitted = (uint32_t)kept },
		{ .effective = kept >> 32, .permitted = kept >> 32 },
	};

	MUST(!syscall(SYS_capset, &header, data));
}

static void open_as_nobody(void *in_user_namespace)
{
	struct session session;

	/* First, as a system may let only root make one. It keeps all its rights. */
	if (in_user_namespace)
		MUST(!unshare(CLONE_NEWUSER));
	else
		MUST(!setresuid(NOBODY, NOBODY, NOBODY));
	_exit(-session_open(&session));
}

TEST_F(device, open_needs_the_capability_whatever_the_mode)
{
	EXPECT_EQ(EACCES, child_wait(child_start(open_as_nobody, NULL)));
	ASSERT_EQ(0, chmod(UREGSAMPLE_DEVICE, 0666));
	EXPECT_EQ(EPERM, child_wait(child_start(open_as_nobody, NULL)));
	EXPECT_EQ(EPERM, child_wait(child_start(open_as_nobody, "yes")));
	ASSERT_EQ(0, chmod(UREGSAMPLE_DEVICE, 0600));
}

static void load_stack_ops_with(void *capabilities)
{
	const struct uregsample_stack_op op = { .code = UREGSAMPLE_OP_ADD };
	struct session session;

	keep_capabilities(*(uint64_t *)capabilities);
	MUST(!session_open(&session));
	_exit(-session_configure(&session, CONFIG(SMALL_BUFFERS,
						  .stack_ops = (uintptr_t)&op,
						  .stack_op_count = 1)));
}

TEST_F(device, stack_ops_need_the_right_to_trace)
{
	uint64_t kept = 1ULL << CAP_PERFMON;

	EXPECT_EQ(EPERM, child_wait(child_start(load_stack_ops_with, &kept)));
	kept |= 1ULL << CAP_SYS_PTRACE;
	EXPECT_EQ(0, child_wait(child_start(load_stack_ops_with, &kept)));
}

static void add_recipe_with(void *capabilities)
{
	struct session session;

	MUST(!session_begin(&session, CONFIG(SMALL_BUFFERS)));
	keep_capabilities(*(uint64_t *)capabilities);
	_exit(-toy_install(&session, toy_recipe()));
}

TEST_F(device, each_recipe_needs_the_right_to_trace)
{
	uint64_t kept = 1ULL << CAP_PERFMON;

	EXPECT_EQ(EPERM, child_wait(child_start(add_recipe_with, &kept)));
	kept = 1ULL << CAP_SYS_PTRACE;
	EXPECT_EQ(EPERM, child_wait(child_start(add_recipe_with, &kept)));
	kept |= 1ULL << CAP_PERFMON;
	EXPECT_EQ(0, child_wait(child_start(add_recipe_with, &kept)));
}

static void use_inherited_file(void *argument)
{
	struct session *session = argument;
	char byte;

	keep_capabilities(0);
	MUST(session_configure(session, CONFIG(SMALL_BUFFERS)) == -EPERM);
	MUST(read(session->fd, &byte, 1) == -1 && errno == EPERM);
}

TEST_F(device, an_open_file_is_not_enough)
{
	ASSERT_EQ(0, session_open(&self->session));
	EXPECT_EQ(0,
		  child_wait(child_start(use_inherited_file, &self->session)));
}

/* As a setuid program does with its standard input. */
static void read_with_all_rights(void *argument)
{
	const struct session *session = argument;
	char byte;

	MUST(read(session->fd, &byte, 1) == -1 && errno == EPERM);
}

TEST_F(device, another_program_cannot_be_made_to_start_it)
{
	ASSERT_EQ(0, session_open(&self->session));
	EXPECT_EQ(0, child_wait(child_start(read_with_all_rights,
					    &self->session)));
	EXPECT_EQ(-EBADFD, session_stats(&self->session));
}

static void sample_with_perfmon(void *unused)
{
	struct session session;

	keep_capabilities(1ULL << CAP_PERFMON);
	MUST(!session_open(&session));
	MUST(session_configure(&session, CONFIG(ON_PROBED, SMALL_BUFFERS)) ==
	     -EPERM);
	MUST(session_configure(&session, CONFIG(.event = UREGSAMPLE_EVENT_HEAP,
						ONE_PID(getpid()),
						SMALL_BUFFERS)) == -EPERM);
	MUST(!session_begin(&session, CONFIG(ON_TRIGGER, SMALL_BUFFERS)));
	trigger();
	MUST(next_triggered(&session));
}

TEST_F(device, perfmon_is_enough_for_all_but_probes)
{
	EXPECT_EQ(0, child_wait(child_start(sample_with_perfmon, NULL)));
}

static void look_without_syslog(void *unused)
{
	keep_capabilities(1ULL << CAP_PERFMON);
	_exit(kernel_visibility());
}

TEST_F(device, kptr_restrict_hides_the_kernel)
{
	setting_set(KPTR_RESTRICT, 0);
	EXPECT_EQ(KERNEL_VISIBLE,
		  child_wait(child_start(look_without_syslog, NULL)));
	setting_set(KPTR_RESTRICT, 1);
	EXPECT_EQ(KERNEL_HIDDEN,
		  child_wait(child_start(look_without_syslog, NULL)));
	EXPECT_EQ(KERNEL_VISIBLE, kernel_visibility());
	setting_set(KPTR_RESTRICT, 2);
	EXPECT_EQ(KERNEL_HIDDEN, kernel_visibility());
}

/* As pid 1, beside a spinner that is outside. */
static void sample_from_namespace(void *unused)
{
	bool saw_self = false, saw_outsider = false;
	struct session session;

	MUST(!session_begin(&session, CONFIG(CPU_CLOCK, SMALL_BUFFERS)));
	while (!saw_self || !saw_outsider) {
		const struct sample *sample = session_next_sample(&session, 0);

		if (!sample)
			continue;
		MUST(sample->record.pid <= 1 && sample->record.tid <= 1);
		saw_self |= sample->record.pid == 1;
		saw_outsider |= !sample->record.pid && sample->record.abi;
	}
	MUST(!session_open(&session));
	MUST(session_configure(&session, CONFIG(ONE_PID(2))) == -ESRCH);
}

TEST_F(device, pids_are_in_the_readers_namespace)
{
	spinner_start(-1);
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	EXPECT_EQ(0, child_wait(child_start(sample_from_namespace, NULL)));
}

static bool is_zero(const void *memory, size_t size)
{
	const char *bytes = memory;

	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

/* The records' own padding is checked for every test, in lib/sample.c. */
TEST_F(device, no_stale_byte_is_given_out)
{
	struct session *session = &self->session;
	const char *message = session->error.message;

	/* The pages that are freed last are used first. */
	munmap(memset(map_anonymous(4 * MIB), 0xa5, 4 * MIB), 4 * MIB);
	ASSERT_EQ(0, session_open(session));
	ASSERT_EQ(-EINVAL,
		  session_configure(session, CONFIG(.memory_limit = 1)));
	ASSERT_EQ(-EINVAL, session_configure(session, CONFIG(.precise = 4)));
	EXPECT_TRUE(is_zero(message + strlen(message),
			    sizeof(session->error.message) - strlen(message)));

	ASSERT_EQ(0, session_configure(session, CONFIG(SMALL_BUFFERS)));
	ASSERT_EQ(0, session_map(session));
	for (unsigned int i = 0; i < session->info.ring_count; i++) {
		const struct session_ring *ring = &session->rings[i];

		EXPECT_TRUE(
			is_zero(ring->producer, ring->layout.producer_size));
		EXPECT_TRUE(
			is_zero(ring->consumer, ring->layout.consumer_size));
	}
}

static int map_error(const struct session *session, uint64_t offset,
		     uint64_t size, int protection, int flags)
{
	return mmap(NULL, size, protection, flags, session->fd,
		    (off_t)offset) == MAP_FAILED ?
		       errno :
		       0;
}

TEST_F(device, data_pages_cannot_be_made_writable)
{
	struct session *session = &self->session;
	const struct uregsample_ring *layout = &session->rings[0].layout;
	const int writable = PROT_READ | PROT_WRITE;
	int memory = open("/proc/self/mem", O_RDWR);
	char *data;

	ASSERT_GE(memory, 0);
	BEGIN(CPU_CLOCK, SMALL_BUFFERS);
	ASSERT_EQ(0, session_map(session));
	data = (char *)session->rings[0].producer;
	EXPECT_EQ(EPERM,
		  map_error(session, layout->producer_offset,
			    layout->producer_size, writable, MAP_SHARED));
	EXPECT_EQ(EINVAL,
		  map_error(session, layout->producer_offset,
			    layout->producer_size, writable, MAP_PRIVATE));
	EXPECT_EQ(EINVAL,
		  map_error(session, layout->consumer_offset,
			    2 * layout->consumer_size, writable, MAP_SHARED));
	EXPECT_EQ(EINVAL, map_error(session, 1ULL << 40, layout->consumer_size,
				    writable, MAP_SHARED));

	EXPECT_EQ(-1, mprotect(data, layout->producer_size, writable));
	EXPECT_EQ(-1, pwrite(memory, "x", 1, (off_t)data));
	EXPECT_EQ(MAP_FAILED,
		  mremap(session->rings[0].consumer, layout->consumer_size,
			 2 * layout->consumer_size, MREMAP_MAYMOVE));
}

TEST_HARNESS_MAIN
