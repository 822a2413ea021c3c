// SPDX-License-Identifier: GPL-2.0
/* With SHARE_RINGS, memory goes only where the samples are. */
#include <signal.h>

#include "lib/fixture.h"

#define SHARED .flags = UREGSAMPLE_CONFIG_SHARE_RINGS
#define TWO_CPUS .cpu_mask = (uintptr_t) "\3", .cpu_mask_size = 1
#define WORDS (2 * KIB)

static void read_byte(void *address)
{
	keep((void *)(uintptr_t) * (volatile char *)address);
}

TEST_F(device, quiet_cpus_write_to_one_ring)
{
	struct session *session = &self->session;
	const struct session_ring *unused = &session->rings[1];
	char byte;

	BEGIN(ON_PROBED, ONE_PID(getpid()), SHARED, TWO_CPUS);
	EXPECT_EQ(-1, read(session->fd, &byte, 1));
	EXPECT_EQ(EBUSY, errno);
	for (int i = 0; i < 10; i++) {
		const struct sample *sample;

		pin_to_cpu(i % 2);
		probed(i);
		sample = session_next_sample(session, SESSION_TIMEOUT_MS);
		ASSERT_TRUE(sample);
		EXPECT_EQ(i % 2, sample->record.header.cpu);
	}
	EXPECT_TRUE(session_balances(session));
	EXPECT_EQ(1, session_rings_in_use(session));
	EXPECT_EQ(128 + SIGBUS,
		  child_wait(child_start(
			  read_byte, (void *)(unused->producer +
					      unused->layout.data_offset))));
}

TEST_F(device, busy_cpu_moves_to_its_own_ring_with_exact_stacks)
{
	uint64_t deadline = now_ns() + SESSION_TIMEOUT_MS * MS;
	struct session *session = &self->session;
	uint64_t frame[WORDS] = {};
	int in_own_ring = 0;

	pin_to_cpu(1);
	BEGIN(ON_PROBED, ONE_PID(getpid()), SHARED, TWO_CPUS,
	      .stack_size = 32 * KIB, .ring_size = 64 * KIB);
	while (in_own_ring < 5 && now_ns() < deadline) {
		const struct sample *sample;
		const void *copy;

		for (size_t i = 0; i < WORDS * 3 / 4; i++)
			frame[i] += i;
		keep(frame);
		probed(0);
		sample = session_next_sample(session, SESSION_TIMEOUT_MS);
		ASSERT_TRUE(sample);
		copy = sample_memory(sample, (uintptr_t)frame, sizeof(frame));
		ASSERT_TRUE(copy && !memcmp(copy, frame, sizeof(frame)));
		in_own_ring += session->ring_cpu == 1;
		ASSERT_FALSE(session_next(session, 0));
	}
	EXPECT_EQ(5, in_own_ring);
	EXPECT_TRUE(session_balances(session));
}

TEST_F(device, rate_and_memory_limit_bound_the_rings)
{
	const struct {
		struct uregsample_config config;
		unsigned int max_rings;
	} cases[] = {
		{ { SHARED, .frequency = 99 }, 1 },
		{ { SHARED, .frequency = 999 }, 2 },
		{ { SHARED, .frequency = 999, .memory_limit = MIB }, 1 },
		{ { .frequency = 99 }, 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct uregsample_config config = cases[i].config;

		config.cpu_mask = (uintptr_t) "\3";
		config.cpu_mask_size = 1;
		config.stack_size = 64 * KIB;
		config.ring_size = 512 * KIB;
		config.cache_size = 128 * KIB;
		ASSERT_EQ(0, session_open(&self->session));
		ASSERT_EQ(0, session_configure(&self->session, config));
		EXPECT_EQ(cases[i].max_rings, self->session.info.max_rings);
		session_close(&self->session);
	}
}

TEST_F(device, losses_of_a_cpu_without_a_ring_are_reported)
{
	struct session *session = &self->session;

	pin_to_cpu(1);
	BEGIN(ON_PROBED, ONE_PID(getpid()), SHARED, TWO_CPUS,
	      .stack_size = 4 * KIB, .ring_size = 16 * KIB,
	      .cache_size = 16 * KIB, .memory_limit = 200 * KIB);
	for (int i = 0; i < 200; i++)
		probed(i);
	EXPECT_TRUE(session_balances(session));
	EXPECT_EQ(1, session_rings_in_use(session));
	EXPECT_GT(session->seen.lost[UREGSAMPLE_LOSS_RING_FULL], 0);
	EXPECT_EQ(200, session->stats.taken);
}

TEST_HARNESS_MAIN
