// SPDX-License-Identifier: GPL-2.0
/* Fails each allocation in turn: those of a session's life, and of a load. */
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/stress.h"
#include "selftests/lib/fixture.h"
#include "selftests/lib/tracing.h"

#define FAIL_NTH "/proc/thread-self/fail-nth"
#define FAILSLAB "/sys/kernel/debug/failslab/"
#define FAIL_PAGE "/sys/kernel/debug/fail_page_alloc/"
#define FAIL_USERCOPY "/sys/kernel/debug/fail_usercopy/"

/* By default only the allocations that may not sleep are failed. */
static bool widen_injection(void)
{
	return write_text(FAILSLAB "ignore-gfp-wait", "N") &&
	       write_text(FAILSLAB "verbose", "0") &&
	       write_text(FAIL_PAGE "ignore-gfp-wait", "N") &&
	       write_text(FAIL_PAGE "ignore-gfp-highmem", "N") &&
	       write_text(FAIL_PAGE "min-order", "0") &&
	       write_text(FAIL_PAGE "verbose", "0") &&
	       write_text(FAIL_USERCOPY "verbose", "0");
}

static int live(struct session *session, const struct uregsample_config *config)
{
	bool mapped = config->event == UREGSAMPLE_EVENT_FUNCTION;
	int err = session_open(session);
	char bytes[4 * KIB];

	if (!err)
		err = session_configure(session, *config);
	if (!err && mapped)
		err = session_map(session);
	err = err ?: session_start(session);
	err = err ?: session_stop(session);
	if (!err && !mapped && read(session->fd, bytes, sizeof(bytes)) < 0)
		err = -errno;
	return err;
}

/* Returns whether there was an @nth allocation, and in @err what came of it. */
static bool fail_one(struct session *session,
		     const struct uregsample_config *config, unsigned int nth,
		     int *err)
{
	int fd = open(FAIL_NTH, O_RDWR);
	char left[16] = "";

	MUST(dprintf(fd, "%u", nth) > 0);
	*err = live(session, config);
	/* The failure may fall on these two as well. */
	while (pread(fd, left, sizeof(left) - 1, 0) <= 0)
		strcpy(left, "late");
	while (pwrite(fd, "0", 1, 0) != 1)
		;
	close(fd);
	return left[0] == '0';
}

static void fail_each(struct __test_metadata *_metadata,
		      struct session *session, struct uregsample_config config)
{
	unsigned int nth = 0, refusals = 0;
	bool injected;
	int err;

	if (!on_debug_kernel())
		SKIP(return, "only the debug kernel has fault injection");
	ASSERT_TRUE(widen_injection());
	do {
		injected = fail_one(session, &config, ++nth, &err);
		refusals += !!err;
		EXPECT_TRUE(!err || err == -ENOMEM || err == -EFAULT ||
			    err == -EOPNOTSUPP)
		TH_LOG("allocation %u: %s; %s", nth, strerror(-err),
		       session->error.message);
		if (!err)
			EXPECT_TRUE(session->mapped ?
					    session_balances(session) :
					    session_stats_balance(session));
		session_close(session);
	} while (injected);
	EXPECT_EQ(0, err);
	EXPECT_GT(refusals, 10);
	TH_LOG("%u allocations and copies, %u of them vital", nth, refusals);

	/* No failure has left a session counted against max_sessions. */
	setting_set(PARAMETER("max_sessions"), 1);
	EXPECT_EQ(0, live(session, &config));
}

STRESS_TEST(counter_on_tasks)
{
	const char *cgroup = CGROUPS "/allocations";
	int fd;

	ASSERT_EQ(0, mkdir(cgroup, 0700));
	fd = open(cgroup, O_RDONLY);
	fail_each(_metadata, &self->session,
		  CONFIG(ONE_PID(getpid()), ONE_TID(gettid()), .cgroup_fd = fd,
			 .flags = UREGSAMPLE_CONFIG_CGROUP |
				  UREGSAMPLE_CONFIG_ON_EXEC,
			 TINY_BUFFERS));
	session_close(&self->session);
	close(fd);
	EXPECT_EQ(0, rmdir(cgroup));
	EXPECT_TRUE(removed_cgroups_are_freed());
}

STRESS_TEST(function_and_waits)
{
	fail_each(_metadata, &self->session,
		  CONFIG(ON_PROBED,
			 .flags = UREGSAMPLE_CONFIG_OFF_CPU |
				  UREGSAMPLE_CONFIG_WAKERS |
				  UREGSAMPLE_CONFIG_UNBIASED |
				  UREGSAMPLE_CONFIG_SHARE_RINGS,
			 .min_block_ns = 1, TINY_BUFFERS));
}

STRESS_TEST(heap)
{
	fail_each(_metadata, &self->session,
		  CONFIG(.event = UREGSAMPLE_EVENT_HEAP, ONE_PID(getpid()),
			 TINY_BUFFERS));
}

struct load {
	int err;
	unsigned long left; /* of the countdown to the failure */
	bool reached_init;
};

/* @loads counts the tracepoint that comes just before a module's init. */
static struct load load_failing(int module, int loads, unsigned long nth)
{
	int fd = open(FAIL_NTH, O_RDWR);
	uint64_t before, after;
	struct load load = {};
	char left[16] = "";

	MUST(read(loads, &before, sizeof(before)) > 0);
	MUST(dprintf(fd, "%lu", nth) > 0);
	load.err = syscall(SYS_finit_module, module, "", 0) ? -errno : 0;
	while (pread(fd, left, sizeof(left) - 1, 0) <= 0)
		;
	while (pwrite(fd, "0", 1, 0) != 1)
		;
	close(fd);
	MUST(read(loads, &after, sizeof(after)) > 0);
	load.left = strtoul(left, NULL, 10);
	load.reached_init = after != before;
	return load;
}

static void unload(void)
{
	MUST(!syscall(SYS_delete_module, "uregsample", O_NONBLOCK));
}

static bool file_mentions_us(const char *path)
{
	char text[16 * KIB] = "";
	int fd = open(path, O_RDONLY);

	must(read(fd, text, sizeof(text) - 1) > 0, path);
	close(fd);
	return strstr(text, "uregsample");
}

/*
 * From the last allocation back to the first of our init. Those before it are
 * the kernel's own, and it warns if some of them fail.
 */
STRESS_TEST(load)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr) };
	const unsigned long never = 1000000;
	unsigned int refusals = 0, too_early = 0;
	unsigned long nth;
	int module, loads;

	if (!on_debug_kernel())
		SKIP(return, "only the debug kernel has fault injection");
	ASSERT_TRUE(widen_injection());
	/* How many pages the slabs need varies, and would shift the count. */
	ASSERT_TRUE(write_text(FAIL_PAGE "min-order", "10"));
	attr.config = tracepoint_id("module/module_load");
	loads = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	module = open(getenv("URS_MODULE") ?: "", O_RDONLY);
	ASSERT_TRUE(loads >= 0 && module >= 0);
	for (int warm = 0; warm < 2; warm++) {
		unload();
		nth = never - load_failing(module, loads, never).left;
	}
	unload();
	for (; too_early < 3; nth--) {
		struct load load = load_failing(module, loads, nth);

		too_early += !load.reached_init;
		refusals += load.reached_init && load.err;
		if (!load.err)
			unload();
		ASSERT_FALSE(file_mentions_us("/proc/misc"));
		ASSERT_FALSE(file_mentions_us(
			"/sys/devices/system/cpu/hotplug/states"));
	}
	TH_LOG("%u allocations of the init are vital", refusals);
	EXPECT_GT(refusals, 3);
	ASSERT_EQ(0, syscall(SYS_finit_module, module, "", 0));
	EXPECT_EQ(0, live(&self->session, &CONFIG(TINY_BUFFERS)));
}

TEST_HARNESS_MAIN
