// SPDX-License-Identifier: GPL-2.0
/* Stacks under NUMA balancing. selftests.boots gives this a guest with two nodes. */
#include <alloca.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>

#include "selftests/lib/fixture.h"

#define MARK 0x0a11ce0a11ce0a11ULL
#define FRAME_SIZE (128 * KIB)

static long hidden_pages(void)
{
	FILE *file = fopen("/proc/vmstat", "re");
	char line[128];
	long count = 0;

	MUST(file);
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "numa_pte_updates ", 17))
			count = strtol(line + 17, NULL, 10);
	}
	fclose(file);
	return count;
}

struct run {
	struct session *session;
	bool whole;
};

/* Leaves a large outer frame untouched until the kernel has hidden pages. */
static void *sample_below_idle_frame(void *argument)
{
	uint64_t *frame = alloca(FRAME_SIZE);
	long before = hidden_pages();
	struct run *run = argument;
	const struct sample *sample;

	for (size_t i = 0; i < FRAME_SIZE / 8; i++)
		frame[i] = MARK + i;
	keep(frame);
	while (hidden_pages() - before < (long)(FRAME_SIZE / getpagesize()))
		spin_ms(100);
	MUST(!session_start(run->session));
	trigger();
	sample = next_triggered(run->session);
	run->whole = sample;
	for (size_t i = 0; run->whole && i < FRAME_SIZE / 8; i++)
		run->whole = sample_holds(sample, &frame[i], MARK + i);
	return NULL;
}

TEST_F_TIMEOUT(device, pages_that_balancing_hides_are_read, 120)
{
	struct run run = { &self->session };
	pthread_t thread;

	if (access("/sys/devices/system/node/node1", F_OK))
		SKIP(return, "it runs in a guest with two nodes");
	if (access("/proc/sys/kernel/numa_balancing", F_OK))
		SKIP(return, "this kernel has no NUMA balancing");
	setting_set("/proc/sys/kernel/numa_balancing", 1);
	ASSERT_EQ(0, session_open(&self->session));
	ASSERT_EQ(0, session_configure(&self->session, CONFIG(ON_TRIGGER)));
	ASSERT_EQ(0,
		  pthread_create(&thread, NULL, sample_below_idle_frame, &run));
	pthread_join(thread, NULL);
	EXPECT_TRUE(run.whole);
}

TEST_F(device, each_node_has_a_ring_in_its_own_memory)
{
	struct session *session = &self->session;

	if (access("/sys/devices/system/node/node1", F_OK))
		SKIP(return, "it runs in a guest with two nodes");
	BEGIN(ON_PROBED, ONE_PID(getpid()), SMALL_BUFFERS,
	      .flags = UREGSAMPLE_CONFIG_SHARE_RINGS);
	for (unsigned int cpu = 0, nodes = 0; nodes != 3; cpu++) {
		const struct session_ring *ring;
		unsigned int node, found;

		pin_to_cpu((int)cpu);
		ASSERT_EQ(0, getcpu(NULL, &node));
		nodes |= 1 << node;
		probed(0);
		ASSERT_TRUE(session_next_sample(session, SESSION_TIMEOUT_MS));
		ring = &session->rings[session->ring_cpu];
		ASSERT_EQ(0, syscall(SYS_get_mempolicy, &found, NULL, 0,
				     ring->producer + ring->layout.data_offset,
				     MPOL_F_NODE | MPOL_F_ADDR));
		EXPECT_EQ(node, found);
	}
}

TEST_HARNESS_MAIN
