// SPDX-License-Identifier: GPL-2.0
/* Configuration: defaults, errors, sized structs and the order of states. */
#include <elf.h>
#include <sys/stat.h>

#include "lib/fixture.h"
#include "lib/tracing.h"

#define SOFTWARE(name) \
	.event = UREGSAMPLE_EVENT_SOFTWARE, .event_config = PERF_COUNT_SW_##name
#define FUNCTION_IN(path) \
	.event = UREGSAMPLE_EVENT_FUNCTION, .probe_path = (uintptr_t)(path)

TEST_F(device, describes_itself)
{
	const struct uregsample_info *info = &self->session.info;
	struct stat status;

	ASSERT_EQ(0, session_open(&self->session));
	EXPECT_EQ(UREGSAMPLE_MAGIC, info->magic);
	EXPECT_EQ(UREGSAMPLE_ABI_VERSION, info->abi_version);
	EXPECT_TRUE(info->machine == EM_X86_64 || info->machine == EM_AARCH64);
	EXPECT_EQ(getpagesize(), info->page_size);
	EXPECT_EQ(0, info->ring_count);
	ASSERT_EQ(0, fstat(self->session.fd, &status));
	EXPECT_EQ(S_IFCHR | 0600, status.st_mode);
}

TEST_F(device, resolves_defaults)
{
	const struct uregsample_info *info = &self->session.info;
	struct session other;
	bool has_pmu;

	ASSERT_EQ(0, session_open(&other));
	has_pmu = !session_configure(&other,
				     CONFIG(.event = UREGSAMPLE_EVENT_HARDWARE,
					    SMALL_BUFFERS));
	session_close(&other);

	BEGIN();
	EXPECT_EQ(has_pmu ? UREGSAMPLE_EVENT_HARDWARE :
			    UREGSAMPLE_EVENT_SOFTWARE,
		  info->event);
	EXPECT_EQ(0, info->event_config);
	EXPECT_EQ(999, info->frequency);
	EXPECT_EQ(MIB, info->stack_size);
	EXPECT_EQ(4 * MIB, info->ring_size);
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN), info->ring_count);
	spin_ms(20);
	EXPECT_TRUE(session_next_sample(&self->session, SESSION_TIMEOUT_MS));
}

TEST_F(device, read_alone_starts_a_session_on_the_parameters)
{
	const struct uregsample_info_record *first;

	setting_set(PARAMETER("frequency"), 123);
	setting_set(PARAMETER("stack_size"), 8192);
	setting_set(PARAMETER("ring_size"), 65536);
	ASSERT_EQ(0, session_open(&self->session));
	first = (const void *)session_next(&self->session, SESSION_TIMEOUT_MS);
	ASSERT_TRUE(first);
	ASSERT_EQ(UREGSAMPLE_RECORD_INFO, first->header.type);
	EXPECT_EQ(UREGSAMPLE_MAGIC, first->info.magic);
	EXPECT_EQ(123, first->info.frequency);
	EXPECT_EQ(8192, first->info.stack_size);
	EXPECT_EQ(65536, first->info.ring_size);
	spinner_start(-1);
	EXPECT_TRUE(session_next_sample(&self->session, SESSION_TIMEOUT_MS));
}

struct refusal {
	const char *field;
	int error;
	struct uregsample_config config;
};

TEST_F(device, names_the_bad_field)
{
	const uint64_t unknown = 1ULL << 63,
		       some = (uintptr_t)(uint32_t[]){ 0 };
	const struct refusal refusals[] = {
		{ "flags", EINVAL, { .flags = 1U << 31 } },
		{ "flags", EINVAL, { .flags = UREGSAMPLE_CONFIG_ON_EXEC } },
		{ "flags",
		  EINVAL,
		  { .flags = UREGSAMPLE_CONFIG_USER_ONLY |
			     UREGSAMPLE_CONFIG_KERNEL_ONLY } },
		{ "flags",
		  EINVAL,
		  { FUNCTION_IN("/"),
		    .flags = UREGSAMPLE_CONFIG_KERNEL_ONLY } },
		{ "reserved", EINVAL, { .reserved = 1 } },
		{ "uid", EINVAL, { .uid = 1 } },
		{ "uid",
		  EINVAL,
		  { .flags = UREGSAMPLE_CONFIG_UID, .uid = ~0U } },
		{ "pmu_type", EINVAL, { .event_config1 = 1 } },
		{ "pmu_type",
		  EINVAL,
		  { .event = UREGSAMPLE_EVENT_PMU,
		    .pmu_type = PERF_TYPE_BREAKPOINT } },
		{ "event",
		  EOPNOTSUPP,
		  { .event = UREGSAMPLE_EVENT_PMU,
		    .pmu_type = 9999,
		    SMALL_BUFFERS } },
		{ "event_config",
		  EINVAL,
		  { TRACEPOINT(unknown), SMALL_BUFFERS } },
		{ "frequency", EINVAL, { TRACEPOINT(1), .frequency = 1 } },
		{ "interrupted_regs",
		  EINVAL,
		  { TRACEPOINT(1), .interrupted_regs = 1 } },
		{ "stack_op_count", EINVAL, { .stack_ops = some } },
		{ "stack_op_count",
		  EINVAL,
		  { .stack_op_count = UREGSAMPLE_MAX_STACK_OPS + 1 } },
		{ "stack_ops", EFAULT, { .stack_op_count = 1 } },
		{ "event", EINVAL, { .event = 99 } },
		{ "event", EINVAL, { .event = UREGSAMPLE_EVENT_NONE } },
		{ "event_config", EINVAL, { .event_config = 1 } },
		{ "event_config", EINVAL, { SOFTWARE(DUMMY) } },
		{ "precise", EINVAL, { .precise = 4 } },
		{ "precise", EINVAL, { CPU_CLOCK, .precise = 1 } },
		{ "period", EINVAL, { .period = MS, .frequency = 1 } },
		{ "period", EINVAL, { CPU_CLOCK, .period = 1000 } },
		{ "period", EINVAL, { .period = unknown } },
		{ "period",
		  EINVAL,
		  { .event = UREGSAMPLE_EVENT_HARDWARE,
		    .event_config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		    .period = 1 } },
		{ "frequency", EINVAL, { .frequency = 20001 } },
		{ "frequency", EINVAL, { FUNCTION_IN("/"), .frequency = 1 } },
		{ "probe_path", EINVAL, { .probe_path = some } },
		{ "probe_path", EINVAL, { FUNCTION_IN("/"), SMALL_BUFFERS } },
		{ "probe_path",
		  ENOENT,
		  { FUNCTION_IN("/absent"), SMALL_BUFFERS } },
		{ "probe_path", EFAULT, { FUNCTION_IN(1), SMALL_BUFFERS } },
		{ "event_config",
		  EINVAL,
		  { FUNCTION_IN("/proc/self/exe"), .event_config = unknown,
		    SMALL_BUFFERS } },
		{ "min_block_ns", EINVAL, { .min_block_ns = 1 } },
		{ "pid_count", EINVAL, { .pids = some } },
		{ "pid_count", EINVAL, { .pid_count = 4097 } },
		{ "tid_count", EINVAL, { .tid_count = ~0U } },
		{ "pids", EFAULT, { .pid_count = 1 } },
		{ "pids", ESRCH, { ONE_PID(0x7fffffff) } },
		{ "tids", ESRCH, { ONE_TID(0) } },
		{ "cpu_mask", EINVAL, { .cpu_mask = some, .cpu_mask_size = 4 } },
		{ "cpu_mask", EFAULT, { .cpu_mask_size = 4 } },
		{ "cpu_mask_size", EINVAL, { .cpu_mask = some } },
		{ "cpu_mask_size",
		  EINVAL,
		  { .cpu_mask = some, .cpu_mask_size = ~0U } },
		{ "cgroup_fd", EINVAL, { .flags = UREGSAMPLE_CONFIG_CGROUP } },
		{ "stack_size", EINVAL, { .stack_size = 8 * MIB + 8 } },
		{ "stack_size", EINVAL, { .stack_size = 4097 } },
		{ "user_regs", EINVAL, { .user_regs = unknown } },
		{ "interrupted_regs", EINVAL, { .interrupted_regs = unknown } },
		{ "interrupted_regs",
		  EINVAL,
		  { SOFTWARE(CONTEXT_SWITCHES), .interrupted_regs = 1 } },
		{ "precise_regs", EINVAL, { .precise_regs = 1 } },
		{ "ring_size", EINVAL, { .ring_size = 3 * MIB } },
		{ "ring_size", EINVAL, { .ring_size = MIB } },
		{ "ring_size", EINVAL, { .ring_size = 512 * MIB } },
		{ "cache_size", EINVAL, { .cache_size = 128 * MIB } },
		{ "memory_limit", EINVAL, { .memory_limit = MIB } },
		{ "wakeup_bytes", EINVAL, { .wakeup_bytes = 4 * MIB } },
		{ "wakeup_ms", EINVAL, { .wakeup_ms = 60001 } },
		{ "max_rate", EINVAL, { .max_rate = 20001 } },
		{ "cpu_budget", EINVAL, { .cpu_budget = 1001 } },
	};
	struct session *session = &self->session;

	ASSERT_EQ(0, session_open(session));
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		const struct refusal *refusal = &refusals[i];
		char *message = session->error.message;

		EXPECT_EQ(-refusal->error,
			  session_configure(session, refusal->config))
		TH_LOG("case %zu, %s", i, refusal->field);
		message[strcspn(message, ":")] = 0;
		EXPECT_STREQ(refusal->field, message);
	}
	/* No refusal has used the session up. */
	EXPECT_EQ(0, session_configure(session, CONFIG(SMALL_BUFFERS)));
}

TEST_F(device, says_when_the_machine_lacks_an_event)
{
	struct session *session = &self->session;

	ASSERT_EQ(0, session_open(session));
	/* No PMU has this cache. */
	EXPECT_EQ(-EOPNOTSUPP,
		  session_configure(session,
				    CONFIG(.event = UREGSAMPLE_EVENT_CACHE,
					   .event_config = 0xff,
					   SMALL_BUFFERS)));
	EXPECT_TRUE(strstr(session->error.message, "event: this machine"));
}

TEST_F(device, takes_structs_of_older_and_newer_clients)
{
	struct {
		struct uregsample_config known;
		uint64_t added;
	} newer = { { .size = sizeof(newer), SMALL_BUFFERS }, 1 };
	struct uregsample_config older = { .size = 8, .event = 99 };
	struct uregsample_info info = { .size = 16, .features = 77 };
	struct session other;

	ASSERT_EQ(0, session_open(&self->session));
	EXPECT_EQ(-1,
		  ioctl(self->session.fd, UREGSAMPLE_IOC_CONFIGURE, &newer));
	EXPECT_EQ(E2BIG, errno);
	newer.added = 0;
	EXPECT_EQ(0, ioctl(self->session.fd, UREGSAMPLE_IOC_CONFIGURE, &newer));

	ASSERT_EQ(0, session_open(&other));
	EXPECT_EQ(0, ioctl(other.fd, UREGSAMPLE_IOC_CONFIGURE, &older));
	EXPECT_EQ(0, ioctl(other.fd, UREGSAMPLE_IOC_INFO, &info));
	EXPECT_EQ(UREGSAMPLE_MAGIC, info.magic);
	EXPECT_EQ(77, info.features);
	info.size = 0;
	EXPECT_EQ(-1, ioctl(other.fd, UREGSAMPLE_IOC_INFO, &info));
	EXPECT_EQ(EINVAL, errno);
	session_close(&other);
}

TEST_F(device, goes_through_its_states_once)
{
	struct uregsample_ring ring = { .size = sizeof(ring), .index = 9999 };
	struct session *session = &self->session;

	ASSERT_EQ(0, session_open(session));
	EXPECT_EQ(-EBADFD, session_start(session));
	EXPECT_EQ(-EBADFD, session_stop(session));
	EXPECT_EQ(-EBADFD, session_stats(session));
	ASSERT_EQ(0, session_configure(session, CONFIG(SMALL_BUFFERS)));
	EXPECT_EQ(-EBUSY, session_configure(session, CONFIG(SMALL_BUFFERS)));
	EXPECT_EQ(-1, ioctl(session->fd, UREGSAMPLE_IOC_RING, &ring));
	EXPECT_EQ(ENXIO, errno);
	EXPECT_EQ(-1, ioctl(session->fd, _IO(UREGSAMPLE_IOC_TYPE, 99), 0));
	EXPECT_EQ(ENOTTY, errno);

	spin_ms(10);
	ASSERT_EQ(0, session_stats(session));
	EXPECT_EQ(0, session->stats.taken);
	EXPECT_EQ(0, session_start(session));
	EXPECT_EQ(-EBADFD, session_start(session));
	EXPECT_EQ(0, session_stop(session));
	EXPECT_EQ(0, session_stop(session));
	EXPECT_EQ(-EBADFD, session_start(session));
}

TEST_HARNESS_MAIN
