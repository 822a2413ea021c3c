// SPDX-License-Identifier: GPL-2.0
/* The tree is sorted by process, kind and address. No two blocks overlap. */
#include "blocks.h"

static struct urs_block *to_block(struct rb_node *node)
{
	return container_of(node, struct urs_block, node);
}

static u64 end_of(const struct urs_block *block)
{
	return block->start + (block->is_mapping ? block->size : 1);
}

/* Negative if @block lies before @span, positive if after, 0 if they overlap. */
static int compare(const struct urs_block *block, const struct urs_span *span)
{
	if (block->process != span->process)
		return block->process < span->process ? -1 : 1;
	if (block->is_mapping != span->is_mapping)
		return block->is_mapping ? 1 : -1;
	if (end_of(block) <= span->start)
		return -1;
	return block->start >= span->end;
}

static struct urs_block *find_first(struct urs_blocks *blocks,
				    const struct urs_span *span)
{
	struct rb_node *node = blocks->allocated.rb_node;
	struct urs_block *found = NULL;

	while (node) {
		int order = compare(to_block(node), span);

		if (!order)
			found = to_block(node);
		node = order < 0 ? node->rb_right : node->rb_left;
	}
	return found;
}

static void count_in_filter(struct urs_blocks *blocks,
			    const struct urs_block *block, int change)
{
	u32 *count = &blocks->filter[urs_blocks_hash(block->start)];

	if (!block->is_mapping)
		WRITE_ONCE(*count, *count + change);
}

/* Links a copy of @wanted. Fails if that overlaps a block, or no entry is left. */
static bool insert(struct urs_blocks *blocks, const struct urs_block *wanted)
{
	const struct urs_span span = { wanted->process, wanted->is_mapping,
				       wanted->start, end_of(wanted) };
	struct rb_node **link = &blocks->allocated.rb_node, *parent = NULL;
	struct urs_block *block = blocks->unused;

	while (*link) {
		int order = compare(to_block(*link), &span);

		if (!order)
			break;
		parent = *link;
		link = order < 0 ? &parent->rb_right : &parent->rb_left;
	}
	if (!block || *link || span.end <= span.start) {
		blocks->untracked++;
		return false;
	}
	blocks->unused = block->next;
	*block = *wanted;
	rb_link_node(&block->node, parent, link);
	rb_insert_color(&block->node, &blocks->allocated);
	count_in_filter(blocks, block, 1);
	return true;
}

static void set_unused(struct urs_blocks *blocks, struct urs_block *block)
{
	block->next = blocks->unused;
	blocks->unused = block;
}

void urs_blocks_init(struct urs_blocks *blocks, struct urs_block *entries,
		     size_t count)
{
	blocks->queue_end = &blocks->queue;
	while (count)
		set_unused(blocks, &entries[--count]);
}

u64 urs_blocks_add(struct urs_blocks *blocks, const struct urs_span *span,
		   u64 time)
{
	const struct urs_block block = {
		.start = span->start,
		.size = span->end - span->start,
		.id = blocks->last_id + 1,
		.time = time,
		.process = span->process,
		.is_mapping = span->is_mapping,
	};

	if (!insert(blocks, &block))
		return 0;
	WRITE_ONCE(blocks->last_id, block.id);
	return block.id;
}

/*
 * Keeps [start, end) of a mapping that has left the tree. A rest that finds no
 * entry counts as freed, or it would pass for a leak. Returns the bytes kept.
 */
static u64 keep_rest(struct urs_blocks *blocks, const struct urs_block *mapping,
		     u64 start, u64 end)
{
	struct urs_block rest = *mapping;

	rest.start = start;
	rest.size = end - start;
	return start < end && insert(blocks, &rest) ? rest.size : 0;
}

bool urs_blocks_release_next(struct urs_blocks *blocks,
			     struct urs_release *release)
{
	const struct urs_span span = release->span;
	struct urs_block *block =
		span.start < span.end ? find_first(blocks, &span) : NULL;
	u64 kept = 0;

	if (!block)
		return false;
	release->span.start = end_of(block);
	if (block->id > release->last_id)
		return true;
	rb_erase(&block->node, &blocks->allocated);
	count_in_filter(blocks, block, -1);
	if (block->is_mapping) {
		kept += keep_rest(blocks, block, block->start, span.start);
		kept += keep_rest(blocks, block, span.end, end_of(block));
	}
	block->size -= kept;
	/* The clock may step back a little, but no free precedes its block. */
	block->time = max_t(u64, block->time, release->time);
	block->cause = release->cause;
	block->next = NULL;
	*blocks->queue_end = block;
	blocks->queue_end = &block->next;
	return true;
}

bool urs_blocks_take_free(struct urs_blocks *blocks, u64 until,
			  struct uregsample_free *record)
{
	struct urs_block *block = blocks->queue;

	if (!block || block->time > until)
		return false;
	*record = (struct uregsample_free){
		.header = { .size = sizeof(*record),
			    .type = UREGSAMPLE_RECORD_FREE,
			    .time = block->time },
		.id = block->id,
		.size = block->size,
		.cause = block->cause,
	};
	blocks->queue = block->next;
	if (!blocks->queue)
		blocks->queue_end = &blocks->queue;
	set_unused(blocks, block);
	return true;
}
