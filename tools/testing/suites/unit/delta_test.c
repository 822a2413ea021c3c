// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever happens to the threads, the rings and the reader, each stack that is
 * delivered comes out as it went in. URS_SEEDS sets how many runs there are.
 */
#include <errno.h>

#include "kselftest_harness.h"

#include "lib/native_ring.h"

#define PAGES 24
#define SIZE ((size_t)PAGES * URS_DELTA_PAGE)
#define THREADS (UREGSAMPLE_MAX_SLOTS + 8)
#define CPUS 3
#define STEPS 3000

struct thread {
	u64 bottom; /* the address of memory[0] */
	u64 key;
	size_t sp, top; /* in words */
	bool absent[PAGES];
	u64 memory[SIZE / 8];
};

struct world {
	unsigned int seed;
	struct thread threads[THREADS];
	struct native_ring *rings[CPUS];
	/* What each record should decode to, by label. */
	struct thread *expected[STEPS][UREGSAMPLE_MAX_WINDOWS];
	size_t delivered, lost, checked, sent_bytes, stack_bytes;
};

static size_t below(struct world *world, size_t limit)
{
	return rand_r(&world->seed) % limit;
}

/* Few values, so that stale bytes often look right by chance. */
static void scribble(struct world *world, struct thread *thread, size_t from,
		     size_t count)
{
	for (size_t i = from; i < from + count && i < SIZE / 8; i++)
		thread->memory[i] = below(world, 3);
}

/* Keys and addresses collide, as with reused tids and forked children. */
static void be_born(struct world *world, struct thread *thread)
{
	thread->bottom = 0x7f0000000000 + below(world, 3) * 5 * URS_DELTA_PAGE;
	thread->key = below(world, 2 * (size_t)THREADS);
	thread->top = SIZE / 8 - below(world, 600);
	thread->sp = thread->top - 1;
	memset(thread->absent, 0, sizeof(thread->absent));
	scribble(world, thread, 0, SIZE / 8);
}

static void run_a_while(struct world *world, struct thread *thread)
{
	size_t reach = below(world, 8) ? 300 : SIZE / 8;

	if (!below(world, 100))
		be_born(world, thread);
	if (!below(world, 10))
		thread->top = 1 + below(world, SIZE / 8);
	if (!below(world, 6))
		thread->absent[below(world, PAGES)] = !below(world, 3);
	thread->sp += below(world, 2 * reach) - reach;
	if (thread->sp >= thread->top)
		thread->sp = below(world, thread->top);
	scribble(world, thread, thread->sp, below(world, 100));
	for (size_t i = below(world, 5); i; i--)
		scribble(world, thread, below(world, SIZE / 8),
			 1 + below(world, 20));
}

static struct native_window window_of(const struct thread *thread)
{
	return (struct native_window){
		.extent = { thread->bottom + thread->sp * 8,
			    thread->bottom + thread->top * 8, thread->key },
		.bytes = (const u8 *)(thread->memory + thread->sp),
		.absent = thread->absent + thread->sp * 8 / URS_DELTA_PAGE,
	};
}

static void take_sample(struct world *world, struct native_ring *ring,
			u64 label)
{
	struct native_window windows[UREGSAMPLE_MAX_WINDOWS];
	u32 count = below(world, 6) ? 1 : 2;
	size_t sent;

	for (u32 i = 0; i < count; i++) {
		struct thread *thread = &world->threads[below(
			world, below(world, 3) ? 3 : THREADS)];
		struct thread *copy = malloc(sizeof(*copy));

		if (!copy)
			abort();
		run_a_while(world, thread);
		*copy = *thread;
		world->expected[label][i] = copy;
		windows[i] = window_of(copy);
	}
	sent = native_ring_write(ring, label, windows, count);
	world->delivered += !!sent;
	world->lost += !sent;
	world->sent_bytes += sent;
	for (u32 i = 0; i < count && !sent; i++)
		free(world->expected[label][i]);
}

static bool in_hole(const struct urs_decoded_window *window, size_t offset)
{
	for (u32 i = 0; i < window->hole_count; i++) {
		if (offset - window->holes[i].offset < window->holes[i].size)
			return true;
	}
	return false;
}

static bool is_exact(const struct urs_decoded_window *window,
		     const struct thread *thread)
{
	const u8 *memory = (const u8 *)thread->memory;
	size_t start = thread->sp * 8, end = thread->top * 8;

	if (window->start != thread->bottom + start ||
	    window->size != end - start)
		return false;
	for (size_t at = start, step; at < end; at += step) {
		bool absent = thread->absent[at / URS_DELTA_PAGE];

		step = urs_min(end - at, URS_DELTA_PAGE - at % URS_DELTA_PAGE);
		if (in_hole(window, at - start) != absent ||
		    in_hole(window, at - start + step - 1) != absent)
			return false;
		if (!absent &&
		    memcmp(window->bytes + at - start, memory + at, step) != 0)
			return false;
	}
	return true;
}

/* Returns whether up to @limit records were all right. */
static bool read_some(struct world *world, struct native_ring *ring,
		      size_t limit)
{
	struct urs_decoded_window windows[UREGSAMPLE_MAX_WINDOWS];
	struct native_record record;
	int result = 0;

	while (limit-- &&
	       (result = native_ring_read(ring, &record, windows)) > 0) {
		for (u32 i = 0; i < record.window_count; i++) {
			if (!is_exact(&windows[i],
				      world->expected[record.label][i]))
				return false;
			free(world->expected[record.label][i]);
			world->stack_bytes += windows[i].size;
		}
		world->checked++;
	}
	return result >= 0;
}

static bool run_world(struct world *world, u32 cache_size)
{
	bool exact = true;

	for (int i = 0; i < THREADS; i++)
		be_born(world, &world->threads[i]);
	for (int i = 0; i < CPUS; i++)
		world->rings[i] = native_ring_new(256 * KIB, cache_size);
	for (u64 step = 0; step < STEPS && exact; step++) {
		bool stalled = step / 150 % 4 == 1;

		take_sample(world, world->rings[below(world, CPUS)], step);
		if (!stalled)
			exact = read_some(world,
					  world->rings[below(world, CPUS)],
					  below(world, 6));
	}
	for (int i = 0; i < CPUS; i++) {
		exact = exact && read_some(world, world->rings[i], STEPS);
		native_ring_free(world->rings[i]);
	}
	return exact;
}

TEST(every_stack_is_rebuilt_exactly)
{
	/* None; less than one stack; enough for a few; enough for all. */
	static const u32 cache_sizes[] = { 0, 16 * KIB, 256 * KIB, 4 * MIB };
	const char *knob = getenv("URS_SEEDS");
	unsigned long seeds = knob ? strtoul(knob, NULL, 0) : 8;
	static struct world world;

	for (unsigned int seed = 0; seed < seeds; seed++) {
		u32 cache_size = cache_sizes[seed % ARRAY_SIZE(cache_sizes)];

		memset(&world, 0, sizeof(world));
		world.seed = seed;
		ASSERT_TRUE(run_world(&world, cache_size))
		TH_LOG("seed %u", seed);
		EXPECT_EQ(world.delivered, world.checked);
		/* The run has met loss and wrap-around, and made use of deltas. */
		EXPECT_GT(world.lost, 10);
		EXPECT_GT(world.sent_bytes, 256 * KIB * CPUS * 4);
		if (cache_size > 256 * KIB)
			EXPECT_LT(world.sent_bytes, world.stack_bytes * 2 / 3);
	}
}

FIXTURE(one_stack)
{
	struct native_ring *ring;
	u64 memory[2048];
	struct native_window window;
	struct native_record record;
	struct urs_decoded_window decoded;
};

static FIXTURE_SETUP(one_stack)
{
	self->ring = native_ring_new(64 * KIB, 64 * KIB);
	self->window.extent =
		(struct urs_extent){ 0x10000, 0x10000 + sizeof(self->memory),
				     1 };
	self->window.bytes = (const u8 *)self->memory;
	ASSERT_GT(native_ring_write(self->ring, 0, &self->window, 1),
		  sizeof(self->memory));
}

static FIXTURE_TEARDOWN(one_stack)
{
	native_ring_free(self->ring);
}

TEST_F(one_stack, one_changed_word_costs_one_run)
{
	self->memory[700] = 1;
	EXPECT_EQ(sizeof(struct uregsample_window) +
			  sizeof(struct uregsample_run) + 8,
		  native_ring_write(self->ring, 0, &self->window, 1));
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(1, native_ring_read(self->ring, &self->record,
					      &self->decoded));
}

TEST_F(one_stack, missing_base_is_noticed)
{
	ASSERT_EQ(1,
		  native_ring_read(self->ring, &self->record, &self->decoded));
	native_ring_write(self->ring, 0, &self->window, 1);
	native_ring_discard(self->ring);
	for (int i = 0; i < 2; i++) {
		native_ring_write(self->ring, 0, &self->window, 1);
		EXPECT_EQ(-ENOENT, native_ring_read(self->ring, &self->record,
						    &self->decoded));
	}
}

TEST_F(one_stack, no_tail_makes_room_that_is_not_there)
{
	const u64 head = self->ring->ring.head, size = self->ring->ring.size;
	const u64 tails[] = { head + 1, head - size - 1, head - size,
			      1ULL << 63 };

	for (size_t i = 0; i < ARRAY_SIZE(tails); i++) {
		self->ring->tail = tails[i];
		EXPECT_EQ(0,
			  native_ring_write(self->ring, 0, &self->window, 1));
	}
}

/* A window at @start of 64 bytes, with one run, and 64 bytes behind that. */
static int decode(struct urs_stack_decoder *decoder, u64 start, u32 sequence,
		  struct uregsample_run run)
{
	u32 sent = run.size & UREGSAMPLE_RUN_HOLE ? 0 : urs_min(run.size, 64);
	const struct {
		struct uregsample_window window;
		struct uregsample_run run;
		u8 bytes[64];
	} input = { { start, 64, sizeof(run) + sent, sequence, 0,
		      sequence > 1 ? UREGSAMPLE_WINDOW_DELTA : 0 },
		    run };
	struct urs_decoded_window window;

	return urs_stack_decode(decoder, &input, sizeof(input), 1, &window);
}

TEST(decoder_invents_no_bytes)
{
	struct urs_stack_decoder *decoder = urs_stack_decoder_new();
	const struct uregsample_run whole = { 0, 64 }, part = { 0, 8 };
	const struct uregsample_run hole = { 0, 64 | UREGSAMPLE_RUN_HOLE };

	/* Keeping without a base, beyond the base, and from a hole. */
	EXPECT_EQ(-EBADMSG, decode(decoder, 4096, 1, part));
	EXPECT_EQ(0, decode(decoder, 4096, 1, whole));
	EXPECT_EQ(0, decode(decoder, 4096, 2, part));
	EXPECT_EQ(-EBADMSG, decode(decoder, 4104, 3, part));
	EXPECT_EQ(0, decode(decoder, 4096, 1, hole));
	EXPECT_EQ(-EBADMSG, decode(decoder, 4096, 2, part));

	EXPECT_EQ(-EBADMSG,
		  decode(decoder, 4096, 1, (struct uregsample_run){ 0, 72 }));
	EXPECT_EQ(-EBADMSG, decode(decoder, -8ULL, 1, whole));
	urs_stack_decoder_free(decoder);
}

TEST_HARNESS_MAIN
