// SPDX-License-Identifier: GPL-2.0
#include "collect/stack_feedback.h"

#include <uregsample.h>

#include "base/clock.h"
#include "maps/swapped_stack.h"
#include "source/host.h"
#include "unwind/memory.h"

/* Room for what shows the outermost frame to be that, such as a zero. */
#define ROOT_FRAME_SIZE 64
#define UNKNOWN_TOP_SIZE (64 * KIB)
#define SWAP_BYTES_PER_SECOND (2 * MIB)

/* The outermost frame's stack pointer, if all frames lie from @sp up to it; or 0. */
static u64 find_root(const struct urs_backtrace *backtrace, u64 sp)
{
	if (backtrace->count < 2 ||
	    (backtrace->frames[backtrace->count - 1].flags & URS_FRAME_GUESSED))
		return 0;
	for (u32 i = 0; i + 1 < backtrace->count; i++) {
		if (backtrace->frames[i].cfa < sp)
			return 0;
		sp = backtrace->frames[i].cfa;
	}
	return sp;
}

/* Looks for the word that holds the return address @ip, from @root down. */
static bool find_mark(const struct urs_user_state *user, u64 root, u64 ip,
		      struct uregsample_stack_top *stack)
{
	unsigned int size = urs_machines[user->regs.machine].word_size;
	u64 word;

	for (u64 at = root - size; at >= stack->sp; at -= size) {
		if (urs_memory_read(user, at, size, &word))
			return false;
		if ((word & ~user->pointer_auth_mask) != ip)
			continue;
		stack->mark_address = at & ~7ULL;
		return !urs_memory_read(user, stack->mark_address, sizeof(word),
					&stack->mark);
	}
	return false;
}

static bool is_enough(struct urs_unwinder *unwinder,
		      const struct urs_space *space, struct urs_user_state user,
		      u64 top)
{
	struct urs_backtrace again;

	user.windows[0].size = top - user.windows[0].start;
	urs_unwind(unwinder, space, &user, &again);
	return again.end == URS_END_ROOT;
}

static void report_top(struct urs_source *source, struct urs_unwinder *unwinder,
		       const struct urs_space *space,
		       const struct urs_record *record,
		       const struct urs_backtrace *backtrace)
{
	const struct urs_user_state *user = &record->sample.user;
	const struct urs_window *window = user->windows;
	struct uregsample_stack_top stack = {
		sizeof(stack), record->pid,
		user->regs.value[urs_machines[user->regs.machine].sp]
	};
	u64 root;

	/* The memory may be another stack's by now, with the mark left in it. */
	if (backtrace->end == URS_END_TOP_UNKNOWN &&
	    window->size < UNKNOWN_TOP_SIZE)
		source->set_stack_top(source, &stack);
	root = backtrace->end == URS_END_ROOT ? find_root(backtrace, stack.sp) :
						0;
	stack.top = (root & ~7ULL) + ROOT_FRAME_SIZE;
	if (root && stack.top < window->start + window->size &&
	    find_mark(user, root, backtrace->frames[backtrace->count - 1].ip,
		      &stack) &&
	    is_enough(unwinder, space, *user, stack.top))
		source->set_stack_top(source, &stack);
}

/*
 * The sample itself stays cut: nothing proves that a page which is read now
 * held the same bytes then.
 */
static void read_swapped_pages(struct urs_stack_feedback *feedback,
			       const struct urs_record *record)
{
	const struct urs_user_state *user = &record->sample.user;
	u64 now = urs_host_now();

	if (record->tid == feedback->checked_tid &&
	    record->time < feedback->checked_at + NSEC_PER_SEC / 10)
		return;
	if (now - feedback->swap_since > NSEC_PER_SEC) {
		feedback->swap_since = now;
		feedback->swap_budget = SWAP_BYTES_PER_SECOND;
	}
	for (u32 i = 0; i < user->nr_windows; i++) {
		const struct urs_window *window = &user->windows[i];

		if (window->nr_holes)
			urs_swapped_stack_read(
				record->tid, window->holes[0].start,
				window->holes[window->nr_holes - 1].end,
				&feedback->swap_budget);
	}
	feedback->checked_tid = record->tid;
	feedback->checked_at = urs_host_now();
}

void urs_stack_feedback_add(struct urs_stack_feedback *feedback,
			    struct urs_unwinder *unwinder,
			    const struct urs_space *space,
			    const struct urs_record *record,
			    const struct urs_backtrace *backtrace)
{
	const struct urs_user_state *user = &record->sample.user;

	/* Every task outside our pid namespace has the pid 0. */
	if (!feedback->source || !feedback->source->set_stack_top ||
	    !record->pid || !user->nr_windows)
		return;
	if (backtrace->end == URS_END_STACK_HOLE)
		read_swapped_pages(feedback, record);
	else if (user->windows[0].top_unknown)
		report_top(feedback->source, unwinder, space, record,
			   backtrace);
}
