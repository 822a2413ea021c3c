// SPDX-License-Identifier: GPL-2.0
/* Lockdown cannot be undone, so selftests.boots gives this a guest of its own. */
#include "lib/fixture.h"
#include "lib/hidden.h"
#include "lib/tracing.h"

TEST_F(device, lockdown_hides_the_kernel)
{
	uint64_t id = tracepoint_id("sched/sched_switch");

	if (!getenv("URS_OWN_GUEST"))
		SKIP(return, "it runs in a guest of its own");
	EXPECT_EQ(KERNEL_VISIBLE, kernel_visibility());
	ASSERT_TRUE(
		write_text("/sys/kernel/security/lockdown", "confidentiality"));
	EXPECT_EQ(KERNEL_HIDDEN, kernel_visibility());
	ASSERT_EQ(0, session_open(&self->session));
	EXPECT_EQ(-EPERM,
		  session_configure(&self->session, CONFIG(TRACEPOINT(id))));
}

TEST_HARNESS_MAIN
