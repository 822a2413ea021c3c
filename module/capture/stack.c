// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

#include "base/user_memory.h"
#include "capture/known_tops.h"
#include "capture/stack.h"
#include "capture/stack_top.h"

/* Equal for windows that are likely to be alike. */
static u64 delta_key(const struct urs_region *region, unsigned int index,
		     const struct task_struct *task)
{
	/* A key for each address would push the stacks out of their slots. */
	if (region->flags & UREGSAMPLE_WINDOW_DATA)
		return ~(u64)index;
	/* The top identifies a stack even if it moves to another thread. */
	return region->top ? region->top ^ ((u64)task->tgid << 42) : task->pid;
}

/* Says how far each stack with an unknown top can go at most. */
static void bound_stacks(struct urs_stack *stack,
			 const struct urs_sampling *sampling,
			 struct task_struct *task)
{
	unsigned int i;

	for (i = 0; i < stack->regions.count; i++) {
		struct urs_region *region = &stack->regions.items[i];
		unsigned long sp = region->sp, top;

		if (region->top || sp >= TASK_SIZE_MAX)
			continue;
		top = urs_known_tops_find(
			sampling->known_tops,
			task_tgid_nr_ns(task, sampling->pid_ns), sp);
		region->bound = urs_mapping_search_find_end(
			&stack->search, sp, top ?: sp + URS_UNKNOWN_TOP_SIZE);
	}
}

/* The window of @region, out of *@room bytes. It is empty if nothing is left. */
static struct urs_extent make_window(const struct urs_region *region,
				     unsigned long red_zone, u32 *room)
{
	unsigned long start =
		round_down(region->sp - min(region->sp, red_zone), sizeof(u64));
	unsigned long end =
		region->top ?: min(region->bound, start + URS_UNKNOWN_TOP_SIZE);
	u16 flags = region->flags;

	if (region->sp >= TASK_SIZE_MAX || end > TASK_SIZE_MAX)
		return (struct urs_extent){};
	end = round_up(end, sizeof(u64));
	if (urs_overlaps_arguments(start, end))
		end = min(end, round_down(READ_ONCE(current->mm->start_stack),
					  sizeof(u64)));
	if (end <= start)
		return (struct urs_extent){};

	if (!region->top)
		flags |= UREGSAMPLE_WINDOW_TOP_UNKNOWN;
	if (end - start > *room) {
		end = start + *room;
		flags |= UREGSAMPLE_WINDOW_CUT;
	}
	*room -= end - start;
	return (struct urs_extent){ .start = start,
				    .end = end,
				    .flags = flags };
}

/* It ends at a fixed address, so that a delta finds the outer frames in place. */
static struct urs_extent make_walk_window(const struct task_struct *task,
					  u32 size)
{
	return (struct urs_extent){ .start = UREGSAMPLE_MAX_STACK_SIZE - size,
				    .end = UREGSAMPLE_MAX_STACK_SIZE,
				    .key = BIT_ULL(32) | task->pid,
				    .flags = UREGSAMPLE_WINDOW_WALK };
}

void urs_stack_locate(struct urs_stack *stack,
		      const struct urs_sampling *sampling,
		      struct task_struct *task,
		      const struct urs_user_regs *user,
		      struct urs_walk_writer *walks)
{
	const struct urs_region *regions = stack->regions.items;
	u32 room = sampling->info.stack_size;
	unsigned int i;

	urs_regions_find(&stack->regions, sampling, task, user, walks);
	room -= stack->regions.walk_size;
	bound_stacks(stack, sampling, task);
	/* Data is small, and the stacks may be of no use without it. */
	for (i = 0; i < stack->regions.count; i++) {
		if (regions[i].flags & UREGSAMPLE_WINDOW_DATA)
			stack->windows[i] = make_window(&regions[i], 0, &room);
	}
	stack->count = 0;
	for (i = 0; i < stack->regions.count; i++) {
		struct urs_extent window =
			regions[i].flags & UREGSAMPLE_WINDOW_DATA ?
				stack->windows[i] :
				make_window(&regions[i],
					    urs_arch_red_zone(user), &room);

		window.key = delta_key(&regions[i], i, task);
		if (window.end > window.start)
			stack->windows[stack->count++] = window;
	}
	if (!stack->regions.walk_size)
		return;
	stack->walks = walks;
	stack->count = min(stack->count, UREGSAMPLE_MAX_WINDOWS - 1U);
	stack->windows[stack->count++] =
		make_walk_window(task, stack->regions.walk_size);
}

static bool encode_walk(struct urs_encoder *encoder, const void *bytes)
{
	u32 size;

	for (; (size = urs_delta_step(encoder)); bytes += size) {
		if (!urs_delta_add(encoder, bytes))
			return false;
	}
	return true;
}

static bool encode_window(struct urs_encoder *encoder, unsigned long end)
{
	struct urs_user_pages pages;
	bool fits = true;

	urs_user_pages_init(&pages, end);
	while (fits && urs_delta_step(encoder))
		fits = urs_delta_add(
			encoder, urs_user_pages_map(&pages, encoder->address));
	urs_user_pages_release(&pages);
	return fits;
}

bool urs_stack_encode(struct urs_stack *stack, struct urs_delta *delta,
		      struct urs_room *output)
{
	unsigned int i;

	for (i = 0; i < stack->count; i++) {
		const struct urs_extent *window = &stack->windows[i];
		struct urs_encoder *encoder = &stack->encoders[i];

		if (!urs_delta_begin(encoder, delta, window,
				     i ? encoder - 1 : NULL, output))
			return false;
		if (window->flags & UREGSAMPLE_WINDOW_WALK ?
			    !encode_walk(encoder, stack->walks->output) :
			    !encode_window(encoder, window->end))
			return false;
	}
	return true;
}

u64 urs_stack_commit(const struct urs_stack *stack)
{
	unsigned int i;
	u64 size = 0;

	for (i = 0; i < stack->count; i++) {
		urs_delta_commit(&stack->encoders[i]);
		if (stack->windows[i].flags & UREGSAMPLE_WINDOW_WALK)
			urs_walk_commit(stack->walks);
		size += stack->windows[i].end - stack->windows[i].start;
	}
	return size;
}
