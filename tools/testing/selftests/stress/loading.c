// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the module. */
#include <sys/syscall.h>

#include "lib/stress.h"
#include "selftests/lib/fixture.h"

/* A thousand cycles that each leaked one page would exceed this. */
#define SLACK_KIB 3072

static int unload(void)
{
	return syscall(SYS_delete_module, "uregsample", O_NONBLOCK) ? errno : 0;
}

STRESS_TEST(unload_is_refused_while_open_or_mapped)
{
	ASSERT_EQ(0, session_open(&self->session));
	ASSERT_EQ(EWOULDBLOCK, unload());
	ASSERT_EQ(0, session_configure(&self->session, CONFIG(TINY_BUFFERS)));
	ASSERT_EQ(0, session_map(&self->session));
	close(self->session.fd);
	self->session.fd = -1;
	ASSERT_EQ(EWOULDBLOCK, unload());
}

/* Half of the sessions are closed as they run, just before the unload. */
static void sample_once(struct session *session, unsigned long cycle)
{
	const struct uregsample_config configs[] = {
		{ .wakeup_bytes = 1, TINY_BUFFERS },
		{ CPU_CLOCK, ONE_PID(getpid()),
		  .flags = UREGSAMPLE_CONFIG_OFF_CPU, .min_block_ns = 1,
		  TINY_BUFFERS },
		{ ON_PROBED, ONE_PID(getpid()), TINY_BUFFERS },
	};

	MUST(!session_begin(session, configs[cycle % ARRAY_SIZE(configs)]));
	do {
		probed(0);
	} while (!session_next_sample(session, 0));
	MUST(cycle % 2 || session_balances(session));
	session_close(session);
}

STRESS_TEST(load_sample_unload)
{
	const unsigned long cycles = knob("URS_STRESS_CYCLES", 1000);
	const char *path = getenv("URS_MODULE");
	long before = kernel_pages_kib();
	int module;

	ASSERT_TRUE(path);
	module = open(path, O_RDONLY);
	for (unsigned long cycle = 0; cycle < cycles; cycle++) {
		ASSERT_EQ(0, unload());
		ASSERT_EQ(0, syscall(SYS_finit_module, module, "", 0));
		sample_once(&self->session, cycle);
	}
	TH_LOG("%lu cycles; the kernel's pages grew by %ld KiB", cycles,
	       kernel_pages_kib() - before);
	EXPECT_LT(kernel_pages_kib(), before + SLACK_KIB);
}

TEST_HARNESS_MAIN
