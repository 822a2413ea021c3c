// SPDX-License-Identifier: GPL-2.0
#include "source/device/stack_decoder.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <uregsample.h>

/* Room below a window, so that a growing stack is seldom moved. */
#define MIN_HEADROOM 4096
/* A hole is whole pages, except at either end of its window. */
#define MIN_PAGE_SIZE 4096

struct hole_list {
	struct urs_decoded_hole *holes;
	uint32_t count;
	uint32_t capacity;
};

struct slot {
	uint8_t *buffer; /* holds the addresses from @origin on */
	uint64_t origin;
	size_t capacity;
	struct uregsample_window last;
	struct hole_list holes;
	bool valid;
};

struct urs_stack_decoder {
	struct slot slots[UREGSAMPLE_MAX_SLOTS];
	struct hole_list new_holes;
};

/* The state of applying one window to its slot. */
struct patch {
	const struct uregsample_window *window;
	struct slot *slot;
	struct hole_list *holes;
	uint32_t offset; /* how much of the window is done */
	uint32_t old_hole; /* the base's first hole that may still matter */
};

struct urs_stack_decoder *urs_stack_decoder_new(void)
{
	return calloc(1, sizeof(struct urs_stack_decoder));
}

void urs_stack_decoder_free(struct urs_stack_decoder *decoder)
{
	if (!decoder)
		return;
	for (unsigned int i = 0; i < UREGSAMPLE_MAX_SLOTS; i++) {
		free(decoder->slots[i].buffer);
		free(decoder->slots[i].holes.holes);
	}
	free(decoder->new_holes.holes);
	free(decoder);
}

static uint8_t *slot_at(const struct slot *slot, uint64_t address)
{
	return slot->buffer + (address - slot->origin);
}

static bool slot_covers(const struct slot *slot,
			const struct uregsample_window *window)
{
	return slot->buffer && window->start >= slot->origin &&
	       window->size <= slot->capacity &&
	       window->start - slot->origin <= slot->capacity - window->size;
}

/* Gives @slot a buffer for @window, with the bytes that a delta may keep. */
static int slot_move(struct slot *slot, const struct uregsample_window *window)
{
	/* In whole words, so that the window's bytes are aligned. */
	uint64_t margin = (window->size / 4 & ~7U) + MIN_HEADROOM;
	uint64_t below = margin < window->start ? margin : window->start;
	/* Only a window that does not end at its stack's top moves upwards. */
	bool slides = window->flags &
		      (UREGSAMPLE_WINDOW_CUT | UREGSAMPLE_WINDOW_TOP_UNKNOWN);
	size_t capacity = below + window->size + (slides ? margin : 0);
	uint64_t origin = window->start - below;
	uint8_t *buffer = malloc(capacity + 1);

	if (!buffer)
		return -ENOMEM;
	if (window->flags & UREGSAMPLE_WINDOW_DELTA) {
		uint64_t low = slot->last.start;
		uint64_t high = low + slot->last.size;

		if (low < window->start)
			low = window->start;
		if (high > window->start + window->size)
			high = window->start + window->size;
		if (low < high)
			memcpy(buffer + (low - origin), slot_at(slot, low),
			       high - low);
	}
	free(slot->buffer);
	slot->buffer = buffer;
	slot->origin = origin;
	slot->capacity = capacity;
	return 0;
}

/* Bytes can be kept only if the base had them. */
static int patch_keep(struct patch *patch, uint32_t size)
{
	const struct uregsample_window *base = &patch->slot->last;
	const struct hole_list *old = &patch->slot->holes;
	uint64_t address = patch->window->start + patch->offset;
	uint64_t offset = address - base->start;

	if (!size)
		return 0;
	if (!(patch->window->flags & UREGSAMPLE_WINDOW_DELTA) ||
	    size > patch->window->size - patch->offset ||
	    address < base->start || offset > base->size ||
	    size > base->size - offset)
		return -EBADMSG;
	for (; patch->old_hole < old->count; patch->old_hole++) {
		const struct urs_decoded_hole *hole =
			&old->holes[patch->old_hole];

		if (hole->offset >= offset + size)
			break;
		if (hole->offset + hole->size > offset)
			return -EBADMSG;
	}
	patch->offset += size;
	return 0;
}

static int patch_add_hole(struct patch *patch, uint32_t size)
{
	struct hole_list *list = patch->holes;
	struct urs_decoded_hole *holes = list->holes;

	if (list->count) {
		struct urs_decoded_hole *last = &holes[list->count - 1];

		if (last->offset + last->size == patch->offset) {
			last->size += size;
			return 0;
		}
	}
	if (list->count > UREGSAMPLE_MAX_STACK_SIZE / MIN_PAGE_SIZE)
		return -EBADMSG;
	if (list->count == list->capacity) {
		uint32_t capacity = list->capacity * 2 + 4;

		holes = reallocarray(holes, capacity, sizeof(*holes));
		if (!holes)
			return -ENOMEM;
		list->holes = holes;
		list->capacity = capacity;
	}
	holes[list->count++] = (struct urs_decoded_hole){ patch->offset, size };
	return 0;
}

static int patch_apply_runs(struct patch *patch, const uint8_t *runs)
{
	const struct uregsample_window *window = patch->window;
	const uint8_t *end = runs + window->encoded_size;

	while (runs < end) {
		struct uregsample_run run;
		uint32_t size;
		uint8_t *to;
		int err;

		memcpy(&run, runs, sizeof(run));
		runs += sizeof(run);
		size = run.size & ~UREGSAMPLE_RUN_HOLE;
		err = patch_keep(patch, run.keep);
		if (err)
			return err;
		if (!size || (size | run.keep) % 8 ||
		    size > window->size - patch->offset)
			return -EBADMSG;

		to = slot_at(patch->slot, window->start + patch->offset);
		if (run.size & UREGSAMPLE_RUN_HOLE) {
			err = patch_add_hole(patch, size);
			if (err)
				return err;
			memset(to, 0, size);
		} else {
			if (size > (size_t)(end - runs))
				return -EBADMSG;
			memcpy(to, runs, size);
			runs += size;
		}
		patch->offset += size;
	}
	return 0;
}

static int decode_window(struct urs_stack_decoder *decoder,
			 const struct uregsample_window *window,
			 const uint8_t *runs, struct urs_decoded_window *out)
{
	struct slot *slot = &decoder->slots[window->slot];
	struct patch patch = { window, slot, &decoder->new_holes, 0, 0 };
	bool has_base = slot->valid &&
			slot->last.sequence + 1 == window->sequence;
	struct hole_list old_holes = slot->holes;
	int err;

	slot->valid = false;
	if ((window->flags & UREGSAMPLE_WINDOW_DELTA) && !has_base)
		return -ENOENT;
	err = slot_covers(slot, window) ? 0 : slot_move(slot, window);
	if (err)
		return err;

	decoder->new_holes.count = 0;
	err = patch_apply_runs(&patch, runs);
	if (err)
		return err;
	out->kept_from = patch.offset;
	err = patch_keep(&patch, window->size - patch.offset);
	if (err)
		return err;

	slot->holes = decoder->new_holes;
	decoder->new_holes = old_holes;
	slot->last = *window;
	slot->valid = true;

	out->start = window->start;
	out->size = window->size;
	out->flags = window->flags;
	out->slot = window->slot;
	out->sequence = window->sequence;
	out->bytes = slot_at(slot, window->start);
	out->holes = slot->holes.holes;
	out->hole_count = slot->holes.count;
	return 0;
}

static bool window_is_sane(const struct uregsample_window *window, size_t room)
{
	return window->slot < UREGSAMPLE_MAX_SLOTS &&
	       window->size <= UREGSAMPLE_MAX_STACK_SIZE &&
	       window->start <= UINT64_MAX - window->size &&
	       window->encoded_size <= room &&
	       (window->size | window->encoded_size) % 8 == 0;
}

int urs_stack_decode(struct urs_stack_decoder *decoder, const void *data,
		     size_t size, unsigned int count,
		     struct urs_decoded_window *windows)
{
	const uint8_t *next = data;
	uint64_t slots_seen = 0;
	int first_err = 0;

	if (count > UREGSAMPLE_MAX_WINDOWS)
		return -EBADMSG;
	for (unsigned int i = 0; i < count; i++) {
		struct uregsample_window window;
		int err;

		if (size < sizeof(window))
			return -EBADMSG;
		memcpy(&window, next, sizeof(window));
		next += sizeof(window);
		size -= sizeof(window);
		if (!window_is_sane(&window, size) ||
		    (slots_seen & (1ULL << window.slot)))
			return -EBADMSG;
		slots_seen |= 1ULL << window.slot;

		/* Go on after an error: the next slot's deltas need this. */
		err = decode_window(decoder, &window, next, &windows[i]);
		if (!first_err)
			first_err = err;
		next += window.encoded_size;
		size -= window.encoded_size;
	}
	return first_err;
}
