/* SPDX-License-Identifier: GPL-2.0 */
/* The event HEAP: sampled allocations, and their frees. */
#ifndef URS_HEAP_H
#define URS_HEAP_H

#include "events/trigger.h"

#define URS_HEAP_DEFAULT_PERIOD (512U << 10)
#define URS_HEAP_DEFAULT_BLOCKS (128U << 10)
/* With the highest divisor, a period stays far below the random numbers' range. */
#define URS_HEAP_MAX_PERIOD (1ULL << 32)
#define URS_HEAP_BLOCK_SIZE 64

struct urs_heap;

/* The bytes of a session's table of blocks, if it has one. */
static inline u64 urs_heap_memory(const struct uregsample_info *info)
{
	if (info->event != UREGSAMPLE_EVENT_HEAP)
		return 0;
	return info->event_config * URS_HEAP_BLOCK_SIZE;
}

/*
 * As the other triggers, but *@result outlives *@trigger, so that the last frees
 * can be read after STOP. Free it even on failure, once the trigger is destroyed.
 */
int urs_heap_create(struct urs_sampling *sampling,
		    struct uregsample_error *error, struct urs_heap **result,
		    struct urs_trigger **trigger);
void urs_heap_free(struct urs_heap *heap);

/* Under the session's lock, before the trigger is detached. */
int urs_heap_add_probes(struct urs_heap *heap,
			const struct uregsample_probes *request,
			struct uregsample_error *error);

/* Hands out frees, and fills in the counts. Any task, with no lock. */
int urs_heap_read(struct urs_heap *heap, struct uregsample_heap *request);

#endif /* URS_HEAP_H */
