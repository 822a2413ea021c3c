// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <semaphore.h>

#include "kselftest_harness.h"

#include "object/io/timed_call.h"

enum {
	HUNG_KEY = 1,
	OTHER_KEY
};

struct test_call {
	struct urs_timed_call call;
	sem_t may_end;
	sem_t discarded;
	bool has_run;
};

static void run(struct urs_timed_call *call)
{
	struct test_call *test_call = (struct test_call *)call;

	sem_wait(&test_call->may_end);
	test_call->has_run = true;
}

static void discard(struct urs_timed_call *call)
{
	sem_post(&((struct test_call *)call)->discarded);
}

static int start(struct test_call *test_call, u64 key, bool hangs)
{
	*test_call = (struct test_call){ .call = { .run = run,
						   .discard = discard } };
	sem_init(&test_call->may_end, 0, !hangs);
	sem_init(&test_call->discarded, 0, 0);
	return urs_timed_call_run(&test_call->call, key);
}

TEST(hung_call_blocks_only_its_key_and_only_until_it_ends)
{
	struct test_call hung, refused, elsewhere, later;

	ASSERT_EQ(-ETIMEDOUT, start(&hung, HUNG_KEY, true));
	EXPECT_EQ(-ETIMEDOUT, start(&refused, HUNG_KEY, false));
	EXPECT_FALSE(refused.has_run);
	EXPECT_EQ(0, sem_trywait(&refused.discarded));
	EXPECT_EQ(0, start(&elsewhere, OTHER_KEY, false));
	EXPECT_TRUE(elsewhere.has_run);

	EXPECT_EQ(-1, sem_trywait(&hung.discarded));
	sem_post(&hung.may_end);
	sem_wait(&hung.discarded);
	EXPECT_TRUE(hung.has_run);
	EXPECT_EQ(0, start(&later, HUNG_KEY, false));
	EXPECT_EQ(-1, sem_trywait(&later.discarded));
}

TEST_HARNESS_MAIN
