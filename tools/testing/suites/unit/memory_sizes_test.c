// SPDX-License-Identifier: GPL-2.0
/* The sizing rules on machines that no guest can be as large as. */
#include "kselftest_harness.h"

#include "source/memory_sizes.h"

#include "../../../../module/output/sizing.h"
#include "../../../../module/recipe/walk.h"

#define DAEMON_FREQUENCY 99
/* The module's structs, the rings' heads and tails, and their page tables. */
#define KERNEL_FOR_A_CPU (48 * KIB)
/* guest/test_large_machine.py holds the daemon to this, and to the rules. */
#define DAEMON_ITSELF (48 * MIB)
/* Two rounds in the ring thread's queue, one being unwound, and the results. */
#define FULL_QUEUES (4 * URS_DAEMON_QUEUE_SIZE)
/* A profile at the daemon's limits, and the one before it that is being written. */
#define PROFILES (32 * MIB)

TEST(daemon_takes_at_most_256_mib_on_256_cpus)
{
	const u64 cpus = 256;
	u64 rings = urs_rings_for_rate(cpus, DAEMON_FREQUENCY);
	u64 kernel = rings * (URS_DEFAULT_RING_SIZE + URS_DEFAULT_CACHE_SIZE +
			      urs_walk_writer_size(MIB)) +
		     cpus * (urs_change_ring_size(cpus) + KERNEL_FOR_A_CPU);

	/* Up to 16 nodes of equal size need no more than the rate does. */
	EXPECT_EQ(cpus / URS_CPUS_FOR_A_RING, rings);
	EXPECT_LE(kernel + DAEMON_ITSELF + FULL_QUEUES + PROFILES, 256 * MIB);
}

TEST(a_higher_rate_allows_up_to_a_ring_for_each_cpu)
{
	EXPECT_EQ(160, urs_rings_for_rate(256, 999));
	EXPECT_EQ(4096, urs_rings_for_rate(4096, UINT32_MAX));
}

TEST_HARNESS_MAIN
