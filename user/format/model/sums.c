// SPDX-License-Identifier: GPL-2.0
#include "format/model/sums.h"

/* Returns 1 plus the frame whose row @call adds to, or 0 to skip @call. */
typedef u32 row_fn(const struct urs_call_tree *tree,
		   const struct urs_call *call, u32 function);

static u32 row_of_function(const struct urs_call_tree *tree,
			   const struct urs_call *call, u32 function)
{
	if (urs_frame_get(&tree->frames, call->frame)->flags &
	    (URS_FRAME_TASK | URS_FRAME_TRUNCATED))
		return 0;
	return urs_frame_function(&tree->frames, call->frame) + 1;
}

static u32 row_of_caller(const struct urs_call_tree *tree,
			 const struct urs_call *call, u32 function)
{
	u32 caller = tree->calls.items[call->parent].frame;

	if (urs_frame_function(&tree->frames, call->frame) != function)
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

/* In a recursion, only the outermost call adds to the row's total. */
static void add_up(const struct urs_call_tree *tree, row_fn *row_of,
		   u32 function, struct urs_sums *sums)
{
	size_t nr_rows = tree->frames.table.count + 1;
	urs_autofree u32 *indexes = urs_alloc(nr_rows, sizeof(u32));
	urs_autofree u32 *on_path = urs_alloc(nr_rows, sizeof(u32));
	urs_autofree struct waits *waits = total_waits(tree);
	struct urs_walk walk = {};
	URS_VEC(u32) path = {};

	sums->list.count = 0;
	while (urs_call_tree_walk(tree, &walk, true)) {
		const struct urs_call *call = &tree->calls.items[walk.call];
		u32 row = row_of(tree, call, function);
		struct urs_sum *sum;

		while (path.count >= walk.depth && path.count)
			on_path[path.items[--path.count]]--;
		*urs_vec_push(&path) = row;
		on_path[row]++;
		if (!row)
			continue;
		if (!indexes[row]) {
			*urs_vec_push(&sums->list) =
				(struct urs_sum){ .frame = row - 1 };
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

int urs_sum_by_total(const void *left, const void *right)
{
	const struct urs_sum *a = left, *b = right;

	if (a->total != b->total)
		return urs_compare(b->total, a->total);
	return urs_compare(a->frame, b->frame);
}

static int compare_by_self(const void *left, const void *right)
{
	const struct urs_sum *a = left, *b = right;

	return urs_compare(b->self, a->self) ?: urs_sum_by_total(a, b);
}

void urs_sums_of_functions(const struct urs_call_tree *tree,
			   struct urs_sums *sums)
{
	add_up(tree, row_of_function, 0, sums);
	urs_vec_sort(&sums->list, compare_by_self);
}

void urs_sums_of_callers(const struct urs_call_tree *tree, u32 frame,
			 struct urs_sums *sums)
{
	add_up(tree, row_of_caller, frame, sums);
	urs_vec_sort(&sums->list, urs_sum_by_total);
}
