// SPDX-License-Identifier: GPL-2.0
#include "delta.h"

#define WORD sizeof(u64)
#define BLOCK_WORDS 8
#define NO_STAMP (~0ULL)

size_t urs_delta_memory(u32 cache_size)
{
	return cache_size +
	       cache_size / URS_DELTA_PAGE * sizeof(struct urs_delta_tag);
}

void urs_delta_init(struct urs_delta *delta, void *memory, u32 cache_size)
{
	memset(delta, 0, sizeof(*delta));
	if (!cache_size)
		return;
	delta->pool = memory;
	delta->tags = (void *)(delta->pool + cache_size / WORD);
	delta->page_count = cache_size / URS_DELTA_PAGE;
	memset(delta->tags, 0, delta->page_count * sizeof(*delta->tags));
}

/* The slot that has @key, or else the least recently used. None of @taken. */
static struct urs_delta_slot *find_slot(struct urs_delta *delta, u64 key,
					u32 taken)
{
	struct urs_delta_slot *oldest = &delta->slots[__builtin_ctz(~taken)];
	unsigned int i;

	for (i = 0; i < UREGSAMPLE_MAX_SLOTS; i++) {
		struct urs_delta_slot *slot = &delta->slots[i];

		if (taken & (1U << i))
			continue;
		if (slot->key == key || !slot->stamp)
			return slot;
		if (slot->stamp < oldest->stamp)
			oldest = slot;
	}
	return oldest;
}

static void *output_take(struct urs_room *output, size_t size)
{
	u8 *taken = output->next;

	if (size > (size_t)(output->end - taken))
		return NULL;
	output->next += size;
	return taken;
}

bool urs_delta_begin(struct urs_encoder *encoder, struct urs_delta *delta,
		     const struct urs_extent *window,
		     const struct urs_encoder *sibling, struct urs_room *output)
{
	/* Without deltas, spare the reader a buffer for each thread. */
	u64 key = delta->page_count ? window->key : 0;
	u32 taken = sibling ? sibling->taken_slots : 0;
	struct urs_delta_slot *slot = find_slot(delta, key, taken);
	bool has_base = delta->page_count && slot->stamp && slot->key == key;
	u64 index = slot - delta->slots;

	encoder->header = output_take(output, sizeof(*encoder->header));
	if (!encoder->header)
		return false;
	encoder->delta = delta;
	encoder->output = output;
	encoder->slot = slot;
	encoder->taken_slots = taken | 1U << index;
	encoder->base_stamp = has_base ? slot->stamp : NO_STAMP;
	encoder->address = window->start;
	encoder->run_end = window->start;
	encoder->run = NULL;

	encoder->next.key = key;
	encoder->next.stamp = ++delta->stamp;
	encoder->next.start = window->start;
	encoder->next.end = window->end;
	encoder->next.sequence = slot->sequence + 1;
	/* Each slot has a share of the pool; a deep stack spills into the next. */
	encoder->next.origin = slot->origin;
	if (!has_base)
		encoder->next.origin =
			(window->end - 1) / URS_DELTA_PAGE +
			index * delta->page_count / UREGSAMPLE_MAX_SLOTS;

	*encoder->header = (struct uregsample_window){
		.start = window->start,
		.size = window->end - window->start,
		.sequence = encoder->next.sequence,
		.slot = index,
		.flags = window->flags |
			 (has_base ? UREGSAMPLE_WINDOW_DELTA : 0),
	};
	return true;
}

/* Extends the last run by @size bytes at @address, or starts one there. */
static bool add_run(struct urs_encoder *encoder, u64 address, u32 size,
		    u32 hole)
{
	struct uregsample_run *run = encoder->run;

	if (!run || address != encoder->run_end ||
	    (run->size & UREGSAMPLE_RUN_HOLE) != hole) {
		run = output_take(encoder->output, sizeof(*run));
		if (!run)
			return false;
		run->keep = address - encoder->run_end;
		run->size = hole;
		encoder->run = run;
	}
	run->size += size;
	encoder->run_end = address + size;
	return true;
}

/* A part of one page: its address, its bytes, and the pool's copy. */
struct span {
	u64 address;
	const u64 *source;
	u64 *copy; /* or NULL */
};

/* Each word is read once, so the ring and the pool cannot come to differ. */
static bool send_words(struct urs_encoder *encoder, const struct span *span,
		       size_t from, size_t to)
{
	size_t size = (to - from) * WORD;
	const u64 *source = span->source;
	u64 *copy = span->copy;
	u64 *sent;

	if (!size)
		return true;
	if (!add_run(encoder, span->address + from * WORD, size, 0))
		return false;
	sent = output_take(encoder->output, size);
	if (!sent)
		return false;
	if (!copy) {
		memcpy(sent, source + from, size);
		return true;
	}
	for (; from < to; from++) {
		u64 word = READ_ONCE(source[from]);

		copy[from] = word;
		*sent++ = word;
	}
	return true;
}

static __always_inline bool block_differs(const u64 *a, const u64 *b)
{
	return ((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]) |
		(a[4] ^ b[4]) | (a[5] ^ b[5]) | (a[6] ^ b[6]) | (a[7] ^ b[7]));
}

/* The first word in [from, to) that differs, or @to. */
static size_t skip_equal(const struct span *span, size_t from, size_t to)
{
	const u64 *source = span->source, *copy = span->copy;

	while (to - from >= BLOCK_WORDS &&
	       !block_differs(source + from, copy + from))
		from += BLOCK_WORDS;
	while (from < to && source[from] == copy[from])
		from++;
	return from;
}

/* Where the change at @from ends: before the next whole block that is equal. */
static size_t skip_changed(const struct span *span, size_t from, size_t to)
{
	const u64 *source = span->source, *copy = span->copy;
	size_t end = from + 1;

	while (to - end >= BLOCK_WORDS &&
	       block_differs(source + end, copy + end))
		end += BLOCK_WORDS;
	if (to - end < BLOCK_WORDS)
		end = to;
	while (end > from + 1 && source[end - 1] == copy[end - 1])
		end--;
	return end;
}

static bool send_changes(struct urs_encoder *encoder, const struct span *span,
			 size_t from, size_t to)
{
	while ((from = skip_equal(span, from, to)) < to) {
		size_t end = skip_changed(span, from, to);

		if (!send_words(encoder, span, from, end))
			return false;
		from = end;
	}
	return true;
}

/* Gives @span its page of the pool. Returns whether that holds the base. */
static bool claim_page(struct urs_encoder *encoder, struct span *span)
{
	struct urs_delta *delta = encoder->delta;
	u64 page = span->address / URS_DELTA_PAGE;
	u64 index = (encoder->next.origin - page) & (delta->page_count - 1);
	struct urs_delta_tag *tag;
	bool is_base;

	/* Of a stack that outgrows the pool, the outer part changes least. */
	if ((encoder->next.end - 1) / URS_DELTA_PAGE - page >=
	    delta->page_count)
		return false;

	tag = &delta->tags[index];
	is_base = tag->stamp == encoder->base_stamp && tag->page == page;
	tag->stamp = encoder->next.stamp;
	tag->page = page;
	span->copy = delta->pool +
		     (index * URS_DELTA_PAGE + span->address % URS_DELTA_PAGE) /
			     WORD;
	return is_base;
}

static bool add_bytes(struct urs_encoder *encoder, const void *bytes, u32 size)
{
	struct span span = { encoder->address, bytes, NULL };
	const struct urs_delta_slot *base = encoder->slot;
	u64 end = span.address + size;
	size_t from, to;

	if (!claim_page(encoder, &span))
		return send_words(encoder, &span, 0, size / WORD);

	/* The base may have held only a part of this page. */
	from = (clamp_t(u64, base->start, span.address, end) - span.address) /
	       WORD;
	to = (clamp_t(u64, base->end, span.address, end) - span.address) / WORD;
	return send_words(encoder, &span, 0, from) &&
	       send_changes(encoder, &span, from, to) &&
	       send_words(encoder, &span, to, size / WORD);
}

bool urs_delta_add(struct urs_encoder *encoder, const void *bytes)
{
	u32 size = urs_delta_step(encoder);

	if (bytes ? !add_bytes(encoder, bytes, size) :
		    !add_run(encoder, encoder->address, size,
			     UREGSAMPLE_RUN_HOLE))
		return false;
	encoder->address += size;
	encoder->header->encoded_size =
		encoder->output->next - (u8 *)(encoder->header + 1);
	return true;
}
