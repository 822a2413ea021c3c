// SPDX-License-Identifier: GPL-2.0
#include "unwind/walk/reuse.h"

#include "object/cache_scale.h"

#define NR_STACKS 8192
/* Beyond this, all kept frames are dropped. */
#define BYTES_MAX (2 * MIB)

/* The part of the stack in which kept frames can be checked. */
struct proof {
	struct urs_span span;
	u64 unchanged_from;
};

static bool holds(const struct proof *proof, u64 address, u64 mask, u64 value)
{
	u64 offset = address - proof->span.start, word;

	if (offset > proof->span.size - sizeof(word))
		return false;
	if (address >= proof->unchanged_from)
		return true;
	memcpy(&word, proof->span.bytes + offset, sizeof(word));
	return (word & mask) == value;
}

static size_t count_proved(const struct urs_kept_stack *stack,
			   const struct urs_user_state *state, u64 address_mask)
{
	const struct urs_kept_frame *frames = stack->frames.items;
	const struct urs_window *window = state->windows;
	struct proof proof = { .unchanged_from = UINT64_MAX };
	size_t count = 1;

	if (stack->frames.count < 2 ||
	    urs_memory_span(state, frames[0].sp - frames[1].return_depth,
			    sizeof(u64), &proof.span))
		return 0;
	if (window->id && window->id == stack->window + 1 &&
	    proof.span.start + proof.span.size == window->start + window->size)
		proof.unchanged_from = window->unchanged_from;
	for (; count < stack->frames.count; count++) {
		const struct urs_kept_frame *frame = &frames[count];
		const struct urs_kept_frame *caller = frame - 1;

		if (!holds(&proof, caller->sp - frame->return_depth,
			   address_mask, caller->ip) ||
		    (frame->fp_depth &&
		     !holds(&proof, caller->sp - frame->fp_depth, UINT64_MAX,
			    caller->fp)))
			break;
	}
	return count;
}

static void drop_stacks(struct urs_reuse *reuse)
{
	for (size_t i = 0; reuse->stacks && i < NR_STACKS; i++)
		free(reuse->stacks[i].frames.items);
	free(reuse->stacks);
	reuse->stacks = NULL;
	reuse->bytes = 0;
}

void urs_reuse_begin(struct urs_reuse *reuse, const struct urs_space *space,
		     const struct urs_user_state *state, u64 address_mask)
{
	struct urs_kept_stack *stack;

	reuse->stack = NULL;
	reuse->proved = 0;
	if (reuse->disabled || !state->nr_windows ||
	    urs_machines[state->regs.machine].word_size != sizeof(u64))
		return;
	if (reuse->bytes > BYTES_MAX * urs_cache_scale())
		drop_stacks(reuse);
	if (!reuse->stacks)
		reuse->stacks = urs_alloc(NR_STACKS, sizeof(*reuse->stacks));
	stack = &reuse->stacks[state->tid % NR_STACKS];
	if (stack->space != space->id)
		stack->frames.count = 0;
	stack->space = space->id;
	reuse->stack = stack;
	reuse->window = state->windows[0].id;
	reuse->proved = count_proved(stack, state, address_mask);
}

void urs_reuse_free(struct urs_reuse *reuse)
{
	drop_stacks(reuse);
	urs_vec_free(&reuse->steps);
}

/* @caller is NULL for the root. */
static struct urs_kept_frame keep_frame(const struct urs_frame *frame,
					const struct urs_taken_step *taken,
					const struct urs_kept_frame *caller)
{
	bool saves_fp = taken->step.flags & URS_STEP_SAVES_FP;
	bool caller_needs_fp = caller && caller->needs_fp;

	return (struct urs_kept_frame){
		.ip = frame->ip,
		.sp = frame[-1].cfa,
		.fp = taken->fp,
		.mapping = frame->mapping,
		.return_depth = taken->step.return_depth,
		.fp_depth = caller_needs_fp && saves_fp ? taken->step.fp_depth :
							  0,
		.needs_fp = (taken->step.flags & URS_STEP_FROM_FP) ||
			    (caller_needs_fp && !saves_fp),
	};
}

/* The last of @frames is the last of @kept. */
static void append_callers(struct urs_frame_list *frames,
			   const struct urs_kept_frame *kept, size_t count)
{
	struct urs_frame *frame = urs_vec_extend(&frames->list, count - 1) - 1;

	for (size_t i = count - 1; i--;) {
		frame->cfa = kept[i].sp;
		*++frame = (struct urs_frame){ { kept[i].ip },
					       kept[i].mapping,
					       URS_FRAME_RETURN,
					       URS_FRAME_FILE };
	}
}

void urs_reuse_finish(struct urs_reuse *reuse, struct urs_frame_list *frames,
		      size_t first, bool has_met)
{
	struct urs_kept_stack *stack = reuse->stack;
	size_t index = frames->list.count - has_met, capacity;

	if (!stack)
		return;
	stack->frames.count = has_met ? reuse->proved : 0;
	stack->window = reuse->window;
	if (has_met)
		append_callers(frames, stack->frames.items, reuse->proved);
	capacity = stack->frames.capacity;
	urs_vec_reserve(&stack->frames, index - first);
	reuse->bytes += (stack->frames.capacity - capacity) *
			sizeof(struct urs_kept_frame);
	while (--index > first) {
		struct urs_kept_frame *kept =
			&stack->frames.items[stack->frames.count];

		*kept = keep_frame(&frames->list.items[index],
				   &reuse->steps.items[index],
				   stack->frames.count ? kept - 1 : NULL);
		stack->frames.count++;
	}
}
