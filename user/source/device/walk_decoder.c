// SPDX-License-Identifier: GPL-2.0
#include "source/device/walk_decoder.h"

#include <errno.h>
#include <uregsample.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/alloc.h"
#include "base/cursor.h"

static bool take_name(struct urs_walk_decoder *decoder,
		      struct urs_cursor *names)
{
	struct uregsample_name raw;
	struct urs_recipe_name *name;
	const void *bytes;

	urs_cursor_read(names, &raw, sizeof(raw));
	bytes = urs_cursor_take(names, raw.size);
	if (names->failed || raw.number - 1 >= UREGSAMPLE_MAX_NAMES ||
	    raw.size > UREGSAMPLE_MAX_NAME_SIZE || raw.size % sizeof(u64))
		return false;
	decoder->count += !decoder->names[raw.number - 1];
	name = urs_realloc(decoder->names[raw.number - 1], 1,
			   sizeof(*name) + raw.size);
	name->words = memcpy(name + 1, bytes, raw.size);
	name->count = raw.size / sizeof(u64);
	name->hash = XXH3_64bits(bytes, raw.size);
	decoder->names[raw.number - 1] = name;
	return true;
}

static enum urs_recipe_end end_of(const struct uregsample_walk *raw)
{
	if (raw->end == UREGSAMPLE_WALK_DONE)
		return URS_RECIPE_DONE;
	return raw->end == UREGSAMPLE_WALK_FULL ? URS_RECIPE_FULL :
						  URS_RECIPE_STEPS;
}

int urs_walk_decode(struct urs_walk_decoder *decoder, const void *bytes,
		    size_t size, struct urs_recipe_walk *walk)
{
	struct urs_cursor body = urs_cursor_over(bytes, size), names;
	struct uregsample_walk raw;

	urs_cursor_read(&body, &raw, sizeof(raw));
	names = urs_cursor_over(urs_cursor_take(&body, raw.names_size),
				raw.names_size);
	if (body.failed || (uintptr_t)bytes % sizeof(u64))
		return -EBADMSG;
	if (!decoder->names)
		decoder->names =
			urs_alloc(UREGSAMPLE_MAX_NAMES, sizeof(void *));
	while (urs_cursor_left(&names))
		if (!take_name(decoder, &names))
			return -EBADMSG;
	*walk = (struct urs_recipe_walk){
		.end = end_of(&raw),
		.words = (const u64 *)body.at,
		.count = urs_cursor_left(&body) / sizeof(u64),
		.names = decoder->names,
		.nr_names = UREGSAMPLE_MAX_NAMES,
	};
	return 0;
}

void urs_walk_decoder_clear(struct urs_walk_decoder *decoder)
{
	for (u32 i = 0; decoder->count; i++) {
		decoder->count -= !!decoder->names[i];
		free(decoder->names[i]);
	}
	free(decoder->names);
	decoder->names = NULL;
}
