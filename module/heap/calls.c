// SPDX-License-Identifier: GPL-2.0
/*
 * Follows each thread into and out of an allocator, so that only its outermost
 * call counts. The probes are on entries and on return instructions: a uretprobe
 * would replace the return address, which breaks exceptions and moving stacks.
 *
 * A call can end without passing a probe, by an exception or longjmp(). So it is
 * believed to be open only while its return address is still on the stack.
 *
 * Everything here runs in the target, with the ip on the probed instruction.
 */
#include <linux/hash.h>
#include <linux/overflow.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "arch/arch.h"
#include "base/reentry.h"
#include "base/user_memory.h"
#include "heap/state.h"

/* A callee saves its link register this close to the top of its frame. */
#define LINK_REACH SZ_4K

/* One pass of a probe. */
struct hit {
	struct urs_heap *heap;
	const struct urs_heap_probe *probe;
	struct pt_regs *frame;
	struct urs_reg_set regs;
	u64 sp;
	struct urs_call *call; /* the thread's open call, if it has one */
};

static unsigned int first_way(void)
{
	return hash_ptr(current, URS_CALL_SET_BITS) * URS_CALL_WAYS;
}

/* These two return an index into heap->calls, or URS_CALLS if there is none. */
static unsigned int find_call(struct urs_heap *heap)
{
	unsigned int way, first = first_way();

	for (way = first; way < first + URS_CALL_WAYS; way++) {
		if (READ_ONCE(heap->callers[way]) == current)
			return way;
	}
	return URS_CALLS;
}

static unsigned int open_call(struct urs_heap *heap)
{
	unsigned int way, first = first_way();

	for (way = first; way < first + URS_CALL_WAYS; way++) {
		if (!cmpxchg(&heap->callers[way], NULL, current))
			return way;
	}
	return URS_CALLS;
}

static void close_call(struct urs_heap *heap, struct urs_call *call)
{
	/* Pairs with open_call(): the next owner writes after our last read. */
	smp_store_release(&heap->callers[call - heap->calls], NULL);
}

/* The child of a vfork() allocates from its parent's heap, if they share it. */
static u32 current_process(void)
{
	struct task_struct *parent;
	u32 process = current->tgid;

	if (!current->vfork_done)
		return process;
	rcu_read_lock();
	parent = rcu_dereference(current->real_parent);
	if (READ_ONCE(parent->mm) == current->mm)
		process = parent->tgid;
	rcu_read_unlock();
	return process;
}

static struct urs_span span_of(const struct urs_heap_probe *probe, u64 start,
			       u64 end)
{
	bool is_mapping = probe->spec.role == UREGSAMPLE_ROLE_MAP ||
			  probe->spec.role == UREGSAMPLE_ROLE_UNMAP;

	return (struct urs_span){ current_process(), is_mapping, start, end };
}

/* Frees the block at @start, or for a probe on mappings all up to @end. */
static void release(struct urs_heap *heap, const struct urs_heap_probe *probe,
		    u64 start, u64 end, u64 last_id)
{
	struct urs_span span = span_of(probe, start, end);

	if (!start)
		return;
	if (!span.is_mapping) {
		if (!urs_blocks_may_have(&heap->blocks, start))
			return;
		span.end = start + 1;
	}
	urs_heap_release(heap, &span, last_id, UREGSAMPLE_FREE_CALL);
}

static void release_replaced(struct urs_heap *heap, const struct urs_call *call)
{
	release(heap, call->probe, call->old_start, call->old_end,
		call->last_id);
}

/* With no result to go by, the old block counts as freed: never as a leak. */
static void abandon(struct urs_heap *heap, struct urs_call *call)
{
	atomic64_inc(&heap->missed_calls);
	release_replaced(heap, call);
	close_call(heap, call);
}

void urs_heap_drop_call(struct urs_heap *heap)
{
	unsigned int way = find_call(heap);

	if (way < URS_CALLS)
		abandon(heap, &heap->calls[way]);
}

static u64 value_of(const struct hit *hit, u8 reg, u64 otherwise)
{
	if (reg >= URS_MAX_REGS || !(hit->regs.mask & BIT_ULL(reg)))
		return otherwise;
	return hit->regs.value[reg];
}

static u64 pointer_in(const struct hit *hit, u8 reg)
{
	return untagged_addr(value_of(hit, reg, 0));
}

/* Returns 0 if the word is absent. */
static u64 read_word(u64 address)
{
	unsigned long flags;
	bool present;
	u64 word;

	local_irq_save(flags);
	urs_capture_begin();
	present = urs_user_read(address, &word, sizeof(word));
	urs_capture_end();
	local_irq_restore(flags);
	return present ? word : 0;
}

static bool stack_holds(u64 low, u64 high, u32 value)
{
	unsigned long flags;
	bool found;

	local_irq_save(flags);
	urs_capture_begin();
	found = urs_user_find_last(low, high, value);
	urs_capture_end();
	local_irq_restore(flags);
	return found;
}

static bool has_link(const struct urs_heap_probe *probe)
{
	return probe->spec.link != UREGSAMPLE_NO_REGISTER;
}

/* Every probe is at a point where the function has no frame. */
static u32 return_address(const struct hit *hit)
{
	return has_link(hit->probe) ? value_of(hit, hit->probe->spec.link, 0) :
				      read_word(hit->sp);
}

/* Whether the thread is still in hit->call, or in what that has called. */
static bool is_inside_call(const struct hit *hit)
{
	const struct urs_call *call = hit->call;

	if (hit->sp > call->sp)
		return false;
	/* A return, or a tail call. A function that is entered again was left. */
	if (hit->sp == call->sp)
		return hit->probe != call->probe &&
		       return_address(hit) == call->return_address;
	if (!has_link(call->probe))
		return (u32)read_word(call->sp) == call->return_address;
	return stack_holds(max(hit->sp, call->sp - LINK_REACH), call->sp,
			   call->return_address);
}

/* Where the old block or range ends. The kernel refuses a range that wraps. */
static u64 end_of_range(const struct hit *hit, u64 start, u8 size)
{
	if (!PAGE_ALIGNED(start))
		return start;
	return start + PAGE_ALIGN(value_of(hit, size, 0));
}

static void on_free(const struct hit *hit)
{
	const struct uregsample_probe *spec = &hit->probe->spec;
	u64 start = pointer_in(hit, spec->address);

	release(hit->heap, hit->probe, start,
		end_of_range(hit, start, spec->old_size), U64_MAX);
}

static void on_allocate(const struct hit *hit)
{
	const struct uregsample_probe *spec = &hit->probe->spec;
	u64 old_start = pointer_in(hit, spec->address);
	unsigned int way = open_call(hit->heap);

	if (way == URS_CALLS) {
		atomic64_inc(&hit->heap->missed_calls);
		on_free(hit);
		return;
	}
	hit->heap->calls[way] = (struct urs_call){
		.probe = hit->probe,
		.ip = instruction_pointer(hit->frame),
		.sp = hit->sp,
		.return_address = return_address(hit),
		.size = array_size(value_of(hit, spec->size, 0),
				   value_of(hit, spec->count, 1)),
		.result_address = pointer_in(hit, spec->result),
		.old_start = old_start,
		.old_end = end_of_range(hit, old_start, spec->old_size),
		.last_id = READ_ONCE(hit->heap->blocks.last_id),
	};
}

/* The address of the new block or mapping, or 0 if the call has failed. */
static u64 result_of(const struct hit *hit)
{
	u64 value = value_of(hit, hit->probe->spec.address, 0);

	if (hit->call->result_address)
		value = (u32)value ? 0 : read_word(hit->call->result_address);
	return IS_ERR_VALUE(value) ? 0 : untagged_addr(value);
}

static void on_return(const struct hit *hit)
{
	const struct urs_call *call = hit->call;
	bool is_mapping = call->probe->spec.role == UREGSAMPLE_ROLE_MAP;
	u64 size = is_mapping ? PAGE_ALIGN(call->size) : call->size;
	u64 start = result_of(hit);
	struct urs_span span = span_of(call->probe, start, start + size);

	/* realloc() to 0 bytes frees the block, and may return NULL. */
	if (start || (!size && !is_mapping))
		release_replaced(hit->heap, call);
	if (start) {
		/* What was here is gone: mapped over, or freed unseen. */
		release(hit->heap, call->probe, span.start, span.end, U64_MAX);
		urs_heap_sample(hit->heap, call, &span, hit->frame);
	}
	close_call(hit->heap, hit->call);
}

static void follow_inside(const struct hit *hit)
{
	const struct uregsample_probe *spec = &hit->probe->spec;

	if (spec->role == UREGSAMPLE_ROLE_RETURN) {
		if (hit->sp == hit->call->sp)
			on_return(hit);
		return;
	}
	/*
	 * An inner realloc() is taken to succeed, as its result is not followed.
	 * If it has the outer call's block, that call's result decides.
	 */
	if (!urs_role_allocates(spec->role) ||
	    pointer_in(hit, spec->address) != hit->call->old_start)
		on_free(hit);
}

static void follow(struct hit *hit)
{
	unsigned int way = find_call(hit->heap);
	u8 role = hit->probe->spec.role;

	if (way < URS_CALLS) {
		hit->call = &hit->heap->calls[way];
		if (is_inside_call(hit)) {
			follow_inside(hit);
			return;
		}
		abandon(hit->heap, hit->call);
	}
	if (urs_role_allocates(role))
		on_allocate(hit);
	else if (role != UREGSAMPLE_ROLE_RETURN)
		on_free(hit);
}

int urs_heap_on_probe(struct uprobe_consumer *consumer,
		      struct pt_regs *frame URS_AND_HANDLER_DATA)
{
	const struct urs_heap_probe *probe =
		container_of(consumer, struct urs_heap_probe, uprobe.consumer);
	const struct urs_sampling *sampling = probe->heap->trigger.sampling;
	struct hit hit = {
		.heap = probe->heap,
		.probe = probe,
		.frame = frame,
		.sp = untagged_addr(user_stack_pointer(frame)),
	};

	if (READ_ONCE(sampling->enabled) &&
	    urs_target_lists(&sampling->target, current)) {
		this_cpu_inc(*probe->heap->probe_hits);
		urs_arch_interrupted_regs(frame, &hit.regs);
		follow(&hit);
	}
	return urs_uprobe_verdict(&probe->uprobe);
}
