// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "format/format.h"
#include "format/model/call_tree.h"

#define BLOCK_SIZE (64 * KIB)

struct name {
	const char *text;
	size_t length;
};

struct folded {
	const struct urs_call_tree *tree;
	FILE *out;
	struct name *names; /* by frame */
	/* The stack so far, with a semicolon before each frame. */
	URS_VEC(char) stack;
	URS_VEC(size_t) lengths; /* of @stack, by depth */
	/* Lines are long and many: stdio would write them 4 KiB at a time. */
	URS_VEC(char) block;
};

static void write_block(struct folded *folded)
{
	if (folded->block.count)
		fwrite(folded->block.items, 1, folded->block.count,
		       folded->out);
	folded->block.count = 0;
}

static void put_line(struct folded *folded, const char *leaf, u64 sum)
{
	char tail[32], *end = tail + sizeof(tail), *at = end, *line;
	u64 count = urs_measure_count(&folded->tree->measure, sum);
	size_t length = folded->stack.count - 1, more = strlen(leaf);

	*--at = '\n';
	for (; count; count /= 10)
		*--at = (char)('0' + count % 10);
	*--at = ' ';
	line = urs_vec_extend(&folded->block, length + more + (end - at));
	line = mempcpy(line, folded->stack.items + 1, length);
	memcpy(mempcpy(line, leaf, more), at, end - at);
	if (folded->block.count >= BLOCK_SIZE)
		write_block(folded);
}

static void put_call(struct folded *folded, const struct urs_walk *walk)
{
	const struct urs_call_tree *tree = folded->tree;
	const struct urs_call *call = &tree->calls.items[walk->call];
	const struct name *name = &folded->names[call->frame];
	/* A waker's frames say by themselves that the thread was blocked. */
	bool marks_blocked =
		tree->measure.wall &&
		!(urs_frame_get(&tree->frames, call->frame)->flags &
		  URS_FRAME_WAKER);
	u64 blocked = marks_blocked ? call->off_cpu - call->runnable : 0;

	folded->lengths.count = walk->depth;
	folded->stack.count = *urs_vec_last(&folded->lengths);
	*urs_vec_push(&folded->stack) = ';';
	memcpy(urs_vec_extend(&folded->stack, name->length), name->text,
	       name->length);
	*urs_vec_push(&folded->lengths) = folded->stack.count;
	if (call->self > blocked + call->runnable)
		put_line(folded, "", call->self - blocked - call->runnable);
	if (blocked)
		put_line(folded, ";" URS_OFF_CPU_FRAME, blocked);
	if (call->runnable)
		put_line(folded, ";" URS_RUNNABLE_FRAME, call->runnable);
}

static void push_event(struct folded *folded, const char *name)
{
	urs_autofree char *clean = urs_text_printable(name);

	*urs_vec_push(&folded->stack) = ';';
	for (const char *at = clean; *at; at++)
		*urs_vec_push(&folded->stack) = strchr("; ", *at) ? '_' : *at;
}

static void put_tree(struct urs_call_tree *tree, bool with_event, FILE *out)
{
	struct folded folded = { tree, out };
	struct urs_walk walk = {};

	urs_call_tree_sort(tree, URS_ORDER_BY_NAME);
	folded.names =
		urs_alloc(tree->frames.table.count, sizeof(*folded.names));
	for (u32 id = 0; id < tree->frames.table.count; id++) {
		const char *text = urs_frame_name(&tree->frames, id);

		folded.names[id] = (struct name){ text, strlen(text) };
	}
	if (with_event)
		push_event(&folded, tree->measure.name);
	*urs_vec_push(&folded.lengths) = folded.stack.count;
	while (!ferror_unlocked(out) && urs_call_tree_walk(tree, &walk, true))
		put_call(&folded, &walk);
	write_block(&folded);
	free(folded.names);
	urs_vec_free(&folded.stack);
	urs_vec_free(&folded.lengths);
	urs_vec_free(&folded.block);
}

/* With several measures, each line starts with the name of its own. */
int urs_write_folded(const struct urs_profile *profile,
		     const struct urs_format_options *options, FILE *out)
{
	enum urs_naming naming = options->offsets ? URS_NAMING_FOLDED_OFFSETS :
						    URS_NAMING_FOLDED;
	struct urs_measures measures;

	urs_measures_find(profile, &measures);
	urs_vec_for_each(measure, &measures.list) {
		struct urs_call_tree *tree = urs_call_tree_new(
			profile, measure, naming, URS_GROUP_BY_COMM);

		put_tree(tree, measures.list.count > 1, out);
		urs_call_tree_free(tree);
	}
	urs_vec_free(&measures.list);
	return 0;
}
