// SPDX-License-Identifier: GPL-2.0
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
	u64 blocked = tree->measure.wall ? call->off_cpu : 0;

	folded->lengths.count = walk->depth;
	folded->stack.count = *urs_vec_last(&folded->lengths);
	*urs_vec_push(&folded->stack) = ';';
	memcpy(urs_vec_extend(&folded->stack, name->length), name->text,
	       name->length);
	*urs_vec_push(&folded->lengths) = folded->stack.count;
	if (call->self > blocked)
		put_line(folded, "", call->self - blocked);
	if (blocked)
		put_line(folded, ";" URS_OFF_CPU_FRAME, blocked);
}

int urs_write_folded(const struct urs_profile *profile,
		     const struct urs_format_options *options, FILE *out)
{
	struct folded folded = { .out = out };
	struct urs_call_tree *tree;
	struct urs_measure measure;
	struct urs_walk walk = {};

	urs_measure_main(profile, true, &measure);
	tree = urs_call_tree_new(profile, &measure,
				 options->offsets ? URS_NAMING_FOLDED_OFFSETS :
						    URS_NAMING_FOLDED,
				 URS_GROUP_BY_COMM);
	urs_call_tree_sort(tree, URS_ORDER_BY_NAME);
	folded.tree = tree;
	folded.names =
		urs_alloc(tree->frames.table.count, sizeof(*folded.names));
	for (u32 id = 0; id < tree->frames.table.count; id++) {
		const char *text = urs_frame_name(&tree->frames, id);

		folded.names[id] = (struct name){ text, strlen(text) };
	}
	*urs_vec_push(&folded.lengths) = 0;
	while (!ferror_unlocked(out) && urs_call_tree_walk(tree, &walk, true))
		put_call(&folded, &walk);
	write_block(&folded);
	free(folded.names);
	urs_vec_free(&folded.stack);
	urs_vec_free(&folded.lengths);
	urs_vec_free(&folded.block);
	urs_call_tree_free(tree);
	return 0;
}
