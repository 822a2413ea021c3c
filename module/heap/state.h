/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder share. */
#ifndef URS_HEAP_STATE_H
#define URS_HEAP_STATE_H

#include <linux/spinlock.h>

#include "base/hook.h"
#include "events/trigger.h"
#include "events/uprobe.h"
#include "heap/blocks.h"

/* A thread's call is kept in one of the ways of the set that its task picks. */
#define URS_CALL_SET_BITS 8
#define URS_CALL_WAYS 16
#define URS_CALLS (URS_CALL_WAYS << URS_CALL_SET_BITS)

struct urs_heap_probe {
	struct urs_uprobe uprobe;
	struct urs_heap *heap;
	struct uregsample_probe spec;
};

/* The outermost call of an allocator that a thread is in. */
struct urs_call {
	const struct urs_heap_probe *probe;
	u64 ip; /* of that probe */
	u64 sp;
	u32 return_address; /* its low half, which has no signature */
	u64 size;
	u64 result_address; /* or 0, if the function returns the block */
	/* What the call replaces if it succeeds, of the blocks up to last_id. */
	u64 old_start;
	u64 old_end;
	u64 last_id;
};

struct urs_heap {
	struct urs_trigger trigger;
	struct urs_hook exit_hook;
	struct urs_hook exec_hook;

	/* Under the session's lock. */
	struct list_head registered;
	struct urs_heap_probe *probes; /* UREGSAMPLE_MAX_PROBES of them */
	unsigned int probe_count;

	/* A leaf lock, for tasks only. Raw, as the hooks cannot sleep. */
	raw_spinlock_t lock;
	struct urs_blocks blocks;
	struct urs_block *entries;

	u64 __percpu *probe_hits;
	atomic64_t missed_calls;
	atomic64_t target_ns;

	/*
	 * calls[N] belongs to the thread in callers[N], alone. That is only ever
	 * compared. A pid would not do: an exec frees one before our hook runs.
	 */
	struct task_struct *callers[URS_CALLS] ____cacheline_aligned;
	struct urs_call calls[URS_CALLS];
};

static inline bool urs_role_allocates(u8 role)
{
	return role == UREGSAMPLE_ROLE_ALLOCATE || role == UREGSAMPLE_ROLE_MAP;
}

/* The handler of every probe. */
int urs_heap_on_probe(struct uprobe_consumer *consumer,
		      struct pt_regs *frame URS_AND_HANDLER_DATA);

/* Forgets the call that current will never return from. */
void urs_heap_drop_call(struct urs_heap *heap);

/* Queues the frees of the blocks in @span. Runs in a task; never sleeps. */
void urs_heap_release(struct urs_heap *heap, const struct urs_span *span,
		      u64 last_id, enum uregsample_free_cause cause);

/* Samples @span, which @call has just allocated, if chance picks it. May sleep. */
void urs_heap_sample(struct urs_heap *heap, const struct urs_call *call,
		     const struct urs_span *span, struct pt_regs *frame);

#endif /* URS_HEAP_STATE_H */
