// SPDX-License-Identifier: GPL-2.0
/* Decodes and checks the walk that recipe.h describes. */
#include "runtimes/python/stack.h"

#include "runtimes/python/names.h"
#include "runtimes/python/recipe.h"

#define INSTRUCTION_SIZE 2

static void clear(struct urs_python_stack *stack)
{
	urs_vec_for_each(name, &stack->names)
		urs_frame_name_unref(*name);
	stack->names.count = 0;
	stack->calls.count = 0;
	stack->is_whole = false;
}

void urs_python_stack_free(struct urs_python_stack *stack)
{
	clear(stack);
	urs_vec_free(&stack->names);
	urs_vec_free(&stack->calls);
}

/* In bytes. A frame that has not started is one instruction before its first. */
static s64 offset_of(const struct urs_python_layout *layout, u64 position)
{
	if (layout->minor >= 11)
		return (s64)position;
	return (s64)(s32)position * (layout->minor == 9 ? 1 : INSTRUCTION_SIZE);
}

/* While a frame runs, f_stacktop is NULL in 3.9, and f_stackdepth -1 in 3.10. */
static bool has_saved_stack(const struct urs_python_layout *layout,
			    u64 position)
{
	return position >> 32 != (layout->minor == 9 ? 0 : UINT32_MAX);
}

static void add_frame(struct urs_python_stack *stack,
		      struct urs_python_call *call,
		      const struct urs_python_layout *layout,
		      const struct urs_recipe_name *code, u64 position)
{
	s64 offset = offset_of(layout, position);
	struct urs_python_code_header header;

	if (!code || code->count < sizeof(header) / sizeof(u64)) {
		*urs_vec_push(&stack->names) = NULL;
		return;
	}
	memcpy(&header, code->words, sizeof(header));
	if (offset < -INSTRUCTION_SIZE || offset >= (s64)header.size) {
		call->is_broken = true;
		return;
	}
	/* Python hides such frames too, and its own shims never leave that part. */
	if (layout->minor >= 11 && offset < (s64)header.first_traceable)
		return;
	*urs_vec_push(&stack->names) =
		urs_python_name(layout, code, offset < 0 ? 0 : offset);
}

static void end_call(struct urs_python_stack *stack,
		     struct urs_python_call *call)
{
	call->count = stack->names.count - call->first;
	*urs_vec_push(&stack->calls) = *call;
	*call = (struct urs_python_call){ .first = stack->names.count };
}

void urs_python_stack_read(struct urs_python_stack *stack,
			   const struct urs_python_layout *layout,
			   const struct urs_recipe_walk *walk)
{
	struct urs_python_call call = {};

	clear(stack);
	if (!walk)
		return;
	for (u32 i = 1; i < walk->count; i++) {
		u64 word = walk->words[i];

		if (word == (u64)URS_PYTHON_ROOT) {
			stack->is_whole = true;
		} else if (word == (u64)URS_PYTHON_BROKEN) {
			call.is_broken = true;
		} else if (word > UREGSAMPLE_MAX_NAMES) {
			call.address = word;
			end_call(stack, &call);
		} else if (++i < walk->count) {
			add_frame(stack, &call, layout,
				  urs_recipe_name(walk, word), walk->words[i]);
			if (layout->minor >= 11)
				continue;
			call.is_suspended =
				has_saved_stack(layout, walk->words[i]);
			end_call(stack, &call);
		}
	}
	/* In 3.9, throw() links a suspended generator, but not its caller. */
	if (stack->calls.count && urs_vec_last(&stack->calls)->is_suspended) {
		stack->calls.count--;
		stack->is_whole = false;
	}
	if (stack->names.count == call.first)
		return;
	/* Frames that lead nowhere are right only if a limit has ended the walk. */
	call.is_broken |= walk->end == URS_RECIPE_DONE;
	*urs_vec_push(&stack->names) = NULL;
	end_call(stack, &call);
	stack->is_whole = false;
}
