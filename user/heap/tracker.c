// SPDX-License-Identifier: GPL-2.0
#include "heap/tracker.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"
#include "heap/functions.h"

/* How many frames above mmap() an allocator's own functions are looked for. */
#define ALLOCATOR_DEPTH 6

struct urs_heap_block {
	struct urs_profile_sample sample; /* of alloc-bytes */
	u64 objects;
	u64 number; /* among the tracker's blocks, in time order */
	u64 size;
	u64 size_left;
};

/* An allocation, with its id and time in @freed, or else a free. */
struct urs_heap_step {
	struct urs_free freed;
	struct urs_heap_block *allocated;
};

static struct urs_profile_sample sample_of(const struct urs_heap_block *block,
					   enum urs_heap_event event,
					   u64 weight)
{
	struct urs_profile_sample sample = block->sample;

	sample.event += event;
	sample.weight = weight;
	return sample;
}

/* The estimate for what is left of a block. */
static u64 bytes_left(const struct urs_heap_block *block)
{
	if (block->size_left == block->size)
		return block->sample.weight;
	return (u64)((double)block->sample.weight * (double)block->size_left /
		     (double)block->size);
}

/* period / size, rounded up or down at random, so that sums stay unbiased. */
static u64 objects_of(const struct urs_allocation *allocation, u64 time)
{
	u64 size = urs_max(allocation->size, 1);
	u64 random = XXH64(&time, sizeof(time), allocation->id);

	return urs_max((allocation->period + random % size) / size, 1);
}

static const struct urs_location *leaf_of(const struct urs_profile *profile,
					  u32 stack)
{
	return urs_profile_location(profile,
				    urs_profile_node(profile, stack)->location);
}

static const struct urs_function *function_of(const struct urs_profile *profile,
					      u32 stack)
{
	return urs_profile_function(profile, leaf_of(profile, stack)->function);
}

static const char *name_of(const struct urs_profile *profile, u32 stack)
{
	return urs_profile_text(profile, function_of(profile, stack)->name);
}

/* The stack without its innermost call, and what is inlined there. */
static u32 caller_of(const struct urs_profile *profile, u32 stack)
{
	while (leaf_of(profile, stack)->flags & URS_LOCATION_INLINED)
		stack = urs_profile_node(profile, stack)->parent;
	return urs_profile_node(profile, stack)->parent;
}

/* A block is its caller's, or every report would blame malloc() for all. */
static u32 without_allocator(const struct urs_profile *profile, u32 stack)
{
	do {
		stack = caller_of(profile, stack) ?: stack;
	} while (
		caller_of(profile, stack) &&
		urs_text_starts_with(name_of(profile, stack), "operator new") &&
		!(leaf_of(profile, stack)->flags & URS_LOCATION_INLINED));
	return stack;
}

/*
 * The module leaves out mappings within malloc(). But an allocator also makes
 * some as it starts, in free(), and in threads of its own.
 */
static bool is_made_by_allocator(const struct urs_profile *profile, u32 stack)
{
	for (int depth = 0; depth < ALLOCATOR_DEPTH; depth++) {
		u32 file = function_of(profile, stack)->file;
		u32 path = urs_profile_file(profile, file)->path;

		if (urs_heap_is_allocator_code(urs_profile_text(profile, path),
					       name_of(profile, stack)))
			return true;
		stack = urs_profile_node(profile, stack)->parent;
	}
	return false;
}

void urs_heap_tracker_allocate(struct urs_heap_tracker *tracker,
			       const struct urs_allocation *allocation,
			       struct urs_profile *profile)
{
	struct urs_profile_sample *sample = urs_vec_last(&profile->samples);
	struct urs_heap_block block = {
		.objects = objects_of(allocation, sample->time),
		.size = allocation->size,
		.size_left = allocation->size,
	};

	sample->stack = without_allocator(profile, sample->stack);
	if (allocation->is_mapping &&
	    is_made_by_allocator(profile, sample->stack)) {
		profile->samples.count--;
		return;
	}
	if (allocation->size >= allocation->period)
		sample->flags |= URS_SAMPLE_CERTAIN;
	block.sample = *sample;
	*urs_vec_push(&profile->samples) =
		sample_of(&block, URS_HEAP_ALLOC_OBJECTS, block.objects);
	if (allocation->id)
		*urs_vec_push(&tracker->steps) = (struct urs_heap_step){
			{ block.sample.time, allocation->id },
			urs_memdup(&block, sizeof(block)),
		};
}

void urs_heap_tracker_release(struct urs_heap_tracker *tracker,
			      const struct urs_free *freed)
{
	*urs_vec_push(&tracker->steps) = (struct urs_heap_step){ *freed };
}

static void add_block(struct urs_heap_tracker *tracker, u64 id,
		      struct urs_heap_block *block)
{
	free(urs_map_get_pointer(&tracker->live, id));
	urs_map_set_pointer(&tracker->live, id, block);
	block->number = ++tracker->nr_blocks;
	tracker->bytes += block->sample.weight;
	if (tracker->bytes <= tracker->peak_bytes)
		return;
	tracker->peak_bytes = tracker->bytes;
	tracker->peak_blocks = tracker->nr_blocks;
	tracker->freed_since_peak.count = 0;
}

static void report_live(const struct urs_heap_block *block,
			struct urs_profile *profile)
{
	*urs_vec_push(&profile->samples) =
		sample_of(block, URS_HEAP_LIVE_BYTES, bytes_left(block));
	*urs_vec_push(&profile->samples) =
		sample_of(block, URS_HEAP_LIVE_OBJECTS, block->objects);
}

static void release_block(struct urs_heap_tracker *tracker,
			  const struct urs_free *freed,
			  struct urs_profile *profile)
{
	struct urs_heap_block *block =
		urs_map_get_pointer(&tracker->live, freed->id);
	u64 bytes;

	if (!block)
		return;
	/* The first record of an exit stands for all the parts of a mapping. */
	if (freed->cause == URS_FREE_EXIT)
		report_live(block, profile);
	bytes = bytes_left(block);
	block->size_left -= freed->cause == URS_FREE_EXIT ?
				    block->size_left :
				    urs_min(freed->size, block->size_left);
	bytes -= bytes_left(block);
	tracker->bytes -= bytes;
	if (block->number <= tracker->peak_blocks && bytes)
		*urs_vec_push(&tracker->freed_since_peak) =
			sample_of(block, URS_HEAP_PEAK_BYTES, bytes);
	if (block->size_left)
		return;
	urs_map_remove(&tracker->live, freed->id);
	free(block);
}

/* At one time, ids tell that realloc() frees the old block before the new one. */
static int compare_steps(const void *left, const void *right)
{
	const struct urs_heap_step *a = left, *b = right;

	return urs_compare(a->freed.time, b->freed.time)	 ?:
		       urs_compare(a->freed.id, b->freed.id)	 ?:
		       urs_compare(!a->allocated, !b->allocated) ?:
		       urs_compare(a->freed.cause, b->freed.cause);
}

void urs_heap_tracker_end_round(struct urs_heap_tracker *tracker,
				struct urs_profile *profile)
{
	urs_vec_sort(&tracker->steps, compare_steps);
	urs_vec_for_each(step, &tracker->steps) {
		if (step->allocated)
			add_block(tracker, step->freed.id, step->allocated);
		else
			release_block(tracker, &step->freed, profile);
	}
	tracker->steps.count = 0;
}

void urs_heap_tracker_finish(struct urs_heap_tracker *tracker,
			     struct urs_profile *profile)
{
	urs_heap_tracker_end_round(tracker, profile);
	urs_map_for_each(slot, &tracker->live) {
		const struct urs_heap_block *block = slot->pointer;

		report_live(block, profile);
		if (block->number <= tracker->peak_blocks)
			*urs_vec_push(&profile->samples) = sample_of(
				block, URS_HEAP_PEAK_BYTES, bytes_left(block));
	}
	urs_vec_for_each(sample, &tracker->freed_since_peak)
		*urs_vec_push(&profile->samples) = *sample;
}

void urs_heap_tracker_free(struct urs_heap_tracker *tracker)
{
	urs_vec_for_each(step, &tracker->steps)
		free(step->allocated);
	urs_map_for_each(slot, &tracker->live)
		free(slot->pointer);
	urs_vec_free(&tracker->steps);
	urs_map_free(&tracker->live);
	urs_vec_free(&tracker->freed_since_peak);
}
