// SPDX-License-Identifier: GPL-2.0
/*
 * The native frames and the interpreter's chain are two accounts of one moment,
 * and each checks the other. Every call in the chain must have its native frame,
 * in order, and every native frame of the evaluation loop must have its call.
 */
#include "runtimes/python/merge.h"

/*
 * The loop links its frame after it has started, and unlinks it before it ends.
 * Meanwhile it calls at most a helper, or the stub that leads there.
 */
#define UNLINKED_DEPTH_MAX 1

struct merge {
	const struct urs_python_merger *merger;
	struct urs_python_stack *stack;
	const struct urs_frame *native; /* leaf first */
	u32 nr_native;
	u64 sp;
	bool has_root; /* the native frames are all there */

	u32 next_call;
	struct urs_frame_list frames;
	bool is_complete;
};

static bool is_loop(const struct merge *merge, u32 index)
{
	const struct urs_frame *frame = &merge->native[index];

	return frame->kind == URS_FRAME_FILE &&
	       urs_python_eval_loop_has(&merge->merger->loop,
					urs_frame_address(frame));
}

static u64 bottom_of(const struct merge *merge, u32 index)
{
	return index ? merge->native[index - 1].cfa : merge->sp;
}

static bool runs_call(const struct merge *merge, u32 index,
		      const struct urs_python_call *call)
{
	u64 top = merge->native[index].cfa;

	if (!is_loop(merge, index))
		return false;
	return !call->address || (call->address >= bottom_of(merge, index) &&
				  (!top || call->address < top));
}

static void add_name(struct merge *merge, struct urs_frame_name *name, u64 cfa)
{
	merge->is_complete &= !!name;
	*urs_vec_push(&merge->frames.list) =
		urs_named_frame(name ?: merge->merger->missing, 0, cfa);
}

static void add_call(struct merge *merge, const struct urs_python_call *call,
		     u64 cfa)
{
	if (call->is_broken) {
		add_name(merge, NULL, cfa);
		return;
	}
	for (u32 i = 0; i < call->count; i++)
		add_name(merge, merge->stack->names.items[call->first + i],
			 cfa);
}

static const struct urs_python_call *next_call(const struct merge *merge)
{
	return merge->next_call < merge->stack->calls.count ?
		       &merge->stack->calls.items[merge->next_call] :
		       NULL;
}

/*
 * throw() links the suspended generators that it passes through, and runs none
 * of them. They join their caller's call, as in later versions.
 */
static void join_suspended_calls(struct urs_python_stack *stack, u32 nr_loops)
{
	for (size_t i = stack->calls.count; i > 1; i--) {
		struct urs_python_call *inner = &stack->calls.items[i - 2];

		if (stack->calls.count <= nr_loops)
			return;
		if (!inner->is_suspended)
			continue;
		inner->count += inner[1].count;
		inner->is_broken |= inner[1].is_broken;
		urs_vec_remove(&stack->calls, i - 1, 1);
	}
}

/* Before 3.11 calls have no addresses, so only their number can tell. */
static bool lacks_a_call(struct merge *merge)
{
	u32 nr_loops = 0;

	if (!merge->has_root)
		return false;
	for (u32 i = 0; i < merge->nr_native; i++)
		nr_loops += is_loop(merge, i);
	join_suspended_calls(merge->stack, nr_loops);
	return nr_loops == merge->stack->calls.count + 1;
}

/* The index of a frame of the loop that runs no Python frame, or nr_native. */
static u32 find_unlinked_loop(struct merge *merge)
{
	const struct urs_range *setup = &merge->merger->loop.setup;
	const struct urs_python_call *call = next_call(merge);
	bool has_addresses = merge->merger->layout->minor >= 11;
	u32 index = 0;

	if (!merge->stack->is_whole || (!has_addresses && !lacks_a_call(merge)))
		return merge->nr_native;
	while (index < merge->nr_native && !is_loop(merge, index))
		index++;
	if (index == merge->nr_native || index > UNLINKED_DEPTH_MAX)
		return merge->nr_native;
	if (!has_addresses || !call || !runs_call(merge, index, call))
		return index;
	if (index || merge->native[0].ip < setup->start ||
	    merge->native[0].ip >= setup->end)
		return merge->nr_native;
	/* The call is linked, but may still hold what an earlier one has left. */
	merge->next_call++;
	return index;
}

static void replace_loops(struct merge *merge)
{
	u32 unlinked = find_unlinked_loop(merge);

	for (u32 i = 0; i < merge->nr_native; i++) {
		const struct urs_python_call *call = next_call(merge);
		const struct urs_frame *frame = &merge->native[i];
		size_t before = merge->frames.list.count;

		if (i != unlinked && call && runs_call(merge, i, call)) {
			add_call(merge, call, frame->cfa);
			merge->next_call++;
		} else if (i != unlinked && is_loop(merge, i)) {
			add_name(merge, NULL, frame->cfa);
		}
		if (merge->frames.list.count == before)
			*urs_vec_push(&merge->frames.list) = *frame;
	}
}

/* Where the native frames end early, the Python frames still go on. */
static void add_outer_calls(struct merge *merge)
{
	u64 bottom = merge->nr_native ? bottom_of(merge, merge->nr_native - 1) :
					merge->sp;
	const struct urs_python_call *call;

	for (; (call = next_call(merge)); merge->next_call++) {
		if (merge->has_root ||
		    (call->address && call->address < bottom))
			break;
		add_call(merge, call, 0);
		bottom = call->address ?: bottom;
	}
	if (merge->is_complete &&
	    (call || (merge->stack->calls.count && !merge->stack->is_whole)))
		add_name(merge, NULL, 0);
}

bool urs_python_merge(const struct urs_python_merger *merger,
		      struct urs_python_stack *stack,
		      struct urs_runtime_sample *sample)
{
	const struct urs_regs *regs = &sample->record->sample.user.regs;
	struct merge merge = {
		.merger = merger,
		.stack = stack,
		.native = sample->frames->list.items,
		.nr_native = sample->frames->list.count,
		.sp = regs->value[urs_machines[regs->machine].sp],
		.has_root = sample->end == URS_END_ROOT,
		.is_complete = true,
	};

	urs_vec_reserve(&merge.frames.list,
			merge.nr_native + stack->names.count + 1);
	replace_loops(&merge);
	add_outer_calls(&merge);
	urs_vec_free(&sample->frames->list);
	*sample->frames = merge.frames;
	return merge.is_complete;
}
