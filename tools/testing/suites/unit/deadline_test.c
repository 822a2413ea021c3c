// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <semaphore.h>

#include "kselftest_harness.h"

#include "object/io/timed_call.h"

enum {
	HUNG_PLACE = 1,
	OTHER_PLACE
};

struct trip {
	struct urs_timed_call errand;
	sem_t may_end;
	sem_t discarded;
	bool has_run;
};

static void run(struct urs_timed_call *errand)
{
	struct trip *trip = (struct trip *)errand;

	sem_wait(&trip->may_end);
	trip->has_run = true;
}

static void discard(struct urs_timed_call *errand)
{
	sem_post(&((struct trip *)errand)->discarded);
}

static int start(struct trip *trip, u64 place, bool hangs)
{
	*trip = (struct trip){ .errand = { .run = run, .discard = discard } };
	sem_init(&trip->may_end, 0, !hangs);
	sem_init(&trip->discarded, 0, 0);
	return urs_timed_call_run(&trip->errand, place);
}

TEST(hung_errand_closes_only_its_place_and_only_until_it_ends)
{
	struct trip hung, refused, elsewhere, later;

	ASSERT_EQ(-ETIMEDOUT, start(&hung, HUNG_PLACE, true));
	EXPECT_EQ(-ETIMEDOUT, start(&refused, HUNG_PLACE, false));
	EXPECT_FALSE(refused.has_run);
	EXPECT_EQ(0, sem_trywait(&refused.discarded));
	EXPECT_EQ(0, start(&elsewhere, OTHER_PLACE, false));
	EXPECT_TRUE(elsewhere.has_run);

	EXPECT_EQ(-1, sem_trywait(&hung.discarded));
	sem_post(&hung.may_end);
	sem_wait(&hung.discarded);
	EXPECT_TRUE(hung.has_run);
	EXPECT_EQ(0, start(&later, HUNG_PLACE, false));
	EXPECT_EQ(-1, sem_trywait(&later.discarded));
}

TEST_HARNESS_MAIN
