// SPDX-License-Identifier: GPL-2.0
#include "format/model/sums.h"

/* Returns 1 plus the frame whose row @call adds to, or 0 to skip @call. */
static u32 row_of_function(const struct urs_call_tree *tree,
			   const struct urs_call *call)
{
	u32 flags = urs_frame_get(&tree->frames, call->frame)->flags;

	if (tree->sort.count && !(tree->sort.mask & URS_SORT_FRAME_KEYS))
		return call->first_child ? 0 : call->frame + 1;
	if (flags & (URS_FRAME_TASK | URS_FRAME_TRUNCATED))
		return 0;
	return urs_frame_function(&tree->frames, call->frame) + 1;
}

static u32 row_of_caller(const struct urs_call_tree *tree,
			 const struct urs_call *call, u32 group,
			 const struct urs_sum *function)
{
	u32 caller = tree->calls.items[call->parent].frame;

	if (group != function->group ||
	    urs_frame_function(&tree->frames, call->frame) != function->frame)
		return 0;
	return urs_frame_function(&tree->frames, caller) + 1;
}

struct waits {
	u64 off_cpu;
	u64 runnable;
};

/* Adds up the waits in and below each call. */
static struct waits *total_waits(const struct urs_call_tree *tree)
{
	struct waits *totals = urs_alloc(tree->calls.count, sizeof(*totals));

	for (size_t id = tree->calls.count - 1; id; id--) {
		const struct urs_call *call = &tree->calls.items[id];

		totals[id].off_cpu += call->off_cpu;
		totals[id].runnable += call->runnable;
		totals[call->parent].off_cpu += totals[id].off_cpu;
		totals[call->parent].runnable += totals[id].runnable;
	}
	return totals;
}

static void add_marks(const struct urs_call_tree *tree,
		      const struct urs_call *call, struct urs_sum *sum)
{
	u32 flags = urs_frame_get(&tree->frames, call->frame)->flags;

	sum->guessed |= !!(flags & URS_LOCATION_GUESSED);
	sum->inlined |= !!(flags & URS_LOCATION_INLINED);
	sum->called |= !(flags & URS_LOCATION_INLINED);
}

/*
 * Sums up the callers of @function, or all functions if that is NULL. In a
 * recursion, only the outermost call adds to the row's total.
 */
static void add_up(const struct urs_call_tree *tree,
		   const struct urs_sum *function, struct urs_sums *sums)
{
	size_t nr_rows = tree->frames.table.count + 1;
	urs_autofree u32 *indexes = urs_alloc(nr_rows, sizeof(u32));
	urs_autofree u32 *on_path = urs_alloc(nr_rows, sizeof(u32));
	urs_autofree struct waits *waits = total_waits(tree);
	struct urs_walk walk = {};
	URS_VEC(u32) path = {};
	u32 group = 0;

	sums->list.count = 0;
	while (urs_call_tree_walk(tree, &walk, true)) {
		const struct urs_call *call = &tree->calls.items[walk.call];
		struct urs_sum *sum;
		u32 row;

		if (tree->sort.count && urs_call_is_task(tree, walk.call))
			group = walk.call;
		row = function ? row_of_caller(tree, call, group, function) :
				 row_of_function(tree, call);
		while (path.count >= walk.depth && path.count)
			on_path[path.items[--path.count]]--;
		*urs_vec_push(&path) = row;
		on_path[row]++;
		if (!row)
			continue;
		if (!indexes[row] ||
		    sums->list.items[indexes[row] - 1].group != group) {
			*urs_vec_push(&sums->list) =
				(struct urs_sum){ .frame = row - 1,
						  .group = group };
			indexes[row] = sums->list.count;
		}
		sum = &sums->list.items[indexes[row] - 1];
		add_marks(tree,
			  function ? &tree->calls.items[call->parent] : call,
			  sum);
		sum->self += call->self;
		if (on_path[row] == 1) {
			sum->total += call->total;
			sum->off_cpu += waits[walk.call].off_cpu;
			sum->runnable += waits[walk.call].runnable;
		}
	}
	urs_vec_free(&path);
}

const char *urs_sum_marks(const struct urs_sum *sum)
{
	if (!sum->inlined)
		return sum->guessed ? URS_GUESSED_MARK : "";
	if (sum->called)
		return sum->guessed ? " [partly inlined]" URS_GUESSED_MARK :
				      " [partly inlined]";
	return sum->guessed ? " [inlined]" URS_GUESSED_MARK : " [inlined]";
}

static char *task_value(const struct urs_call_tree *tree, u32 group,
			unsigned int index)
{
	for (unsigned int later = index + 1; later < tree->sort.count; later++)
		if (!urs_is_frame_key(tree->sort.keys[later]))
			group = tree->calls.items[group].parent;
	return urs_strdup(
		urs_frame_name(&tree->frames, tree->calls.items[group].frame));
}

char *urs_sum_value(const struct urs_call_tree *tree, const struct urs_sum *sum,
		    unsigned int index)
{
	const struct urs_frames *frames = &tree->frames;
	const struct urs_shown_frame *frame = urs_frame_get(frames, sum->frame);
	const char *source = urs_strings_get(&frames->text, frame->source);
	enum urs_sort_key key = tree->sort.keys[index];
	bool marks_kernel = frame->flags & URS_LOCATION_KERNEL &&
			    !urs_sort_has(&tree->sort, URS_SORT_DSO);

	if (!urs_is_frame_key(key))
		return task_value(tree, sum->group, index);
	/* These two are only ever the caller of an outermost frame. */
	if (!sum->frame || frame->flags & URS_FRAME_TASK)
		return urs_strdup("[root]");
	if (key == URS_SORT_SYMBOL || frame->flags & URS_FRAME_TRUNCATED)
		return urs_format("%s%s%s", urs_frame_name(frames, sum->frame),
				  marks_kernel ? " [kernel]" : "",
				  urs_sum_marks(sum));
	if (key == URS_SORT_DSO)
		return urs_strdup(urs_frame_file(frames, sum->frame));
	return frame->line ? urs_format("%s:%u", source, frame->line) :
			     urs_strdup(source);
}

int urs_sum_by_total(const void *left, const void *right)
{
	const struct urs_sum *a = left, *b = right;

	if (a->total != b->total)
		return urs_compare(b->total, a->total);
	return urs_compare(a->group, b->group) ?:
						 urs_compare(a->frame, b->frame);
}

static int compare_by_self(const void *left, const void *right)
{
	const struct urs_sum *a = left, *b = right;

	return urs_compare(b->self, a->self) ?: urs_sum_by_total(a, b);
}

void urs_sums_of_functions(const struct urs_call_tree *tree,
			   struct urs_sums *sums)
{
	add_up(tree, NULL, sums);
	urs_vec_sort(&sums->list, compare_by_self);
}

void urs_sums_of_callers(const struct urs_call_tree *tree,
			 const struct urs_sum *function, struct urs_sums *sums)
{
	add_up(tree, function, sums);
	urs_vec_sort(&sums->list, urs_sum_by_total);
}
