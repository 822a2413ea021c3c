// SPDX-License-Identifier: GPL-2.0
/* Heap sampling: the module's chance and table, and the accounting after them. */
#include <math.h>

#include "kselftest_harness.h"

#include "../../../../module/heap/blocks.h"
#include "../../../../module/heap/chance.h"
#include "heap/tracker.h"

#define PERIOD 1000
#define PAGES 64

static u64 random_number(void)
{
	return (u64)lrand48() << 31 | lrand48();
}

TEST(weights_add_up_to_the_size_over_all_random_numbers)
{
	static const u64 sizes[] = { 0, 1, 7, 999, 1000, 1001, 1ULL << 40 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		for (u64 period = PERIOD; period <= 4 * PERIOD; period *= 2) {
			u64 sum = 0;

			/* The module asks twice, as the rate may be lowered. */
			for (u64 random = 0; random < period; random++)
				if (urs_chance_hits(random, sizes[i], PERIOD) &&
				    urs_chance_hits(random, sizes[i], period))
					sum += urs_chance_weight(sizes[i],
								 period);
			EXPECT_EQ(sizes[i] * period, sum);
		}
	}
}

static void release_span(struct urs_blocks *blocks, struct urs_span span)
{
	struct urs_release release = { span, UINT64_MAX };

	while (urs_blocks_release_next(blocks, &release))
		;
}

/* Returns the bytes of the frees that were queued. */
static u64 take_frees(struct urs_blocks *blocks)
{
	struct uregsample_free record;
	u64 sum = 0;

	while (urs_blocks_take_free(blocks, UINT64_MAX, &record))
		sum += record.size;
	return sum;
}

/* Maps and unmaps at random. Returns how often the table fell short of a model. */
static u64 churn(struct __test_metadata *_metadata, size_t capacity)
{
	urs_autofree struct urs_blocks *blocks = urs_new(struct urs_blocks);
	struct urs_block entries[2 * PAGES];
	bool mapped[PAGES] = {};
	u64 tracked = 0, short_of = 0;

	srand48(1);
	urs_blocks_init(blocks, entries, capacity);
	for (int i = 0; i < 20000; i++) {
		u64 start = random_number() % PAGES, truth = 0;
		struct urs_span span = {
			1, true, start,
			urs_min(start + 1 + random_number() % 16, PAGES)
		};
		bool maps = random_number() % 2;

		release_span(blocks, span);
		tracked -= take_frees(blocks);
		if (maps && urs_blocks_add(blocks, &span, 0))
			tracked += span.end - span.start;
		for (u64 page = 0; page < PAGES; page++) {
			if (page >= span.start && page < span.end)
				mapped[page] = maps;
			truth += mapped[page];
		}
		ASSERT_LE(tracked, truth);
		short_of += tracked < truth;
	}
	EXPECT_EQ(!!short_of, !!blocks->untracked);
	return short_of;
}

TEST(the_table_follows_partial_unmapping)
{
	EXPECT_EQ(0, churn(_metadata, 2 * PAGES));
}

TEST(a_full_table_never_holds_more_than_is_mapped)
{
	EXPECT_LT(0, churn(_metadata, 3));
}

TEST(a_block_is_found_only_by_its_process_kind_and_start)
{
	urs_autofree struct urs_blocks *blocks = urs_new(struct urs_blocks);
	struct urs_release too_old = { { 1, false, 100, 101 }, 0 };
	struct uregsample_free record;
	struct urs_block entries[2];

	urs_blocks_init(blocks, entries, ARRAY_SIZE(entries));
	EXPECT_EQ(1,
		  urs_blocks_add(blocks,
				 &(struct urs_span){ 1, false, 100, 150 }, 9));
	release_span(blocks, (struct urs_span){ 2, false, 100, 101 });
	release_span(blocks, (struct urs_span){ 1, true, 0, 4096 });
	release_span(blocks, (struct urs_span){ 1, false, 101, 102 });
	urs_blocks_release_next(blocks, &too_old);
	EXPECT_EQ(0, take_frees(blocks));
	EXPECT_TRUE(urs_blocks_may_have(blocks, 100));
	release_span(blocks, (struct urs_span){ 1, false, 100, 101 });
	EXPECT_FALSE(urs_blocks_may_have(blocks, 100));
	EXPECT_FALSE(urs_blocks_take_free(blocks, 8, &record));
	EXPECT_EQ(50, take_frees(blocks));
}

FIXTURE(heap)
{
	struct urs_heap_tracker tracker;
	struct urs_profile *profile;
};

static FIXTURE_SETUP(heap)
{
	self->profile = urs_profile_new();
}

static FIXTURE_TEARDOWN(heap)
{
	urs_heap_tracker_free(&self->tracker);
	urs_profile_free(self->profile);
}

/* The block's id is its time. */
static void allocate(FIXTURE_DATA(heap) * self, u64 time, u64 size)
{
	*urs_vec_push(&self->profile->samples) = (struct urs_profile_sample){
		.time = time, .weight = urs_chance_weight(size, PERIOD)
	};
	urs_heap_tracker_allocate(
		&self->tracker, &(struct urs_allocation){ time, size, PERIOD },
		self->profile);
}

#define RELEASE(...)                             \
	urs_heap_tracker_release(&self->tracker, \
				 &(struct urs_free){ __VA_ARGS__ })

static u64 total(const struct urs_profile *profile, enum urs_heap_event event)
{
	u64 sum = 0;

	urs_vec_for_each(sample, &profile->samples)
		sum += sample->event == event ? sample->weight : 0;
	return sum;
}

TEST_F(heap, the_peak_is_of_one_moment_whatever_the_order_of_arrival)
{
	RELEASE(4, 1, 5000);
	allocate(self, 5, 6000);
	allocate(self, 1, 5000);
	allocate(self, 2, 500);
	allocate(self, 3, 3000);
	RELEASE(4, 3, 1000);
	RELEASE(4, 2, 250);
	RELEASE(4, 77, 1);
	urs_heap_tracker_end_round(&self->tracker, self->profile);
	RELEASE(6, 5, 6000);
	urs_heap_tracker_finish(&self->tracker, self->profile);
	EXPECT_EQ(9000, total(self->profile, URS_HEAP_PEAK_BYTES));
	EXPECT_EQ(2500, total(self->profile, URS_HEAP_LIVE_BYTES));
	EXPECT_EQ(3, total(self->profile, URS_HEAP_LIVE_OBJECTS));
}

TEST_F(heap, an_exit_leaves_a_leak_but_lowers_what_is_in_use)
{
	allocate(self, 1, 5000);
	RELEASE(2, 1, 2000, URS_FREE_EXIT);
	RELEASE(2, 1, 3000, URS_FREE_EXIT);
	allocate(self, 3, 4000);
	urs_heap_tracker_finish(&self->tracker, self->profile);
	EXPECT_EQ(9000, total(self->profile, URS_HEAP_LIVE_BYTES));
	EXPECT_EQ(5000, total(self->profile, URS_HEAP_PEAK_BYTES));
}

TEST_F(heap, rounding_objects_adds_no_bias)
{
	for (u64 time = 1; time <= 7000; time++)
		allocate(self, time, 700);
	EXPECT_LT(fabs((double)total(self->profile, URS_HEAP_ALLOC_OBJECTS) -
		       10000),
		  200);
}

TEST_HARNESS_MAIN
