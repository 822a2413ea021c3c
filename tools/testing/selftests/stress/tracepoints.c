// SPDX-License-Identifier: GPL-2.0
/* Tracepoints, which fire under any lock and inside the sample path itself. */
#include <glob.h>
#include <sched.h>

#include "lib/stress.h"
#include "selftests/lib/fixture.h"
#include "selftests/lib/tracing.h"

static glob_t ids;

static void do_nothing(void *unused)
{
}

static void stir_the_kernel(void)
{
	munmap(memset(map_anonymous(32 * KIB), 1, 32 * KIB), 32 * KIB);
	MUST(!child_wait(child_start(do_nothing, NULL)));
	sleep_ms(1);
}

static void sample_a_tracepoint(void)
{
	const char *path = ids.gl_pathv[random_below(ids.gl_pathc)];

	/* perf lets no one sample it. */
	if (strstr(path, "irq_work_exit"))
		return;
	sample_while(CONFIG(.event = UREGSAMPLE_EVENT_TRACEPOINT,
			    .event_config = setting_get(path),
			    .period = 1 + random_below(3), .max_rate = 500,
			    .flags = UREGSAMPLE_CONFIG_RANDOM_GAPS |
				     UREGSAMPLE_CONFIG_UNBIASED,
			    TINY_BUFFERS),
		     stir_the_kernel, 3);
}

STRESS_TEST(those_near_the_sample_path)
{
	ASSERT_EQ(0, glob(TRACING "events/{sched,lock,irq,irq_vectors,ipi,kmem,"
				  "mmap_lock,timer,workqueue,rcu,tlb,signal,"
				  "raw_syscalls}/*/id",
			  GLOB_BRACE, NULL, &ids));
	EXPECT_TRUE(watch_children(sample_a_tracepoint, 4));
	globfree(&ids);
}

TEST_HARNESS_MAIN
