// SPDX-License-Identifier: GPL-2.0
#include "runtimes/python/names.h"

#include <pthread.h>

#include "base/map.h"
#include "runtimes/python/lines.h"
#include "runtimes/python/recipe.h"

#define CACHE_BYTES_MAX (16 * MIB)
#define UTF8_SIZE_MAX 4
#define REPLACEMENT_CHARACTER 0xfffd

static struct {
	pthread_mutex_t lock;
	u32 users;
	struct urs_map names;
	u64 bytes;
} cache = { PTHREAD_MUTEX_INITIALIZER };

static void empty_cache(void)
{
	urs_map_for_each(slot, &cache.names)
		urs_frame_name_unref(slot->pointer);
	urs_map_free(&cache.names);
	cache.bytes = 0;
}

void urs_python_names_get(void)
{
	pthread_mutex_lock(&cache.lock);
	cache.users++;
	pthread_mutex_unlock(&cache.lock);
}

void urs_python_names_put(void)
{
	pthread_mutex_lock(&cache.lock);
	if (!--cache.users)
		empty_cache();
	pthread_mutex_unlock(&cache.lock);
}

static char *append_utf8(char *end, u32 character)
{
	int more;

	/* Python keeps a path's bytes that are not UTF-8 as these surrogates. */
	if (character >= 0xdc80 && character <= 0xdcff) {
		*end++ = (char)character;
		return end;
	}
	if (!character || character > 0x10ffff)
		character = REPLACEMENT_CHARACTER;
	more = (character > 0x7f) + (character > 0x7ff) + (character > 0xffff);
	*end++ = (char)((more ? 0xff80 >> more : 0) | character >> 6 * more);
	while (more--)
		*end++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return end;
}

static struct urs_cursor take_bytes(struct urs_cursor *code)
{
	u64 size = urs_cursor_u64(code);
	const void *bytes = urs_cursor_take(code, size);

	urs_cursor_take(code, -size % sizeof(u64));
	return urs_cursor_over(bytes, size);
}

/* The caller frees the result, which is in UTF-8. */
static char *take_string(const struct urs_python_layout *layout,
			 struct urs_cursor *code)
{
	u32 width = (urs_cursor_u64(code) & layout->string_kind_bits) >>
		    __builtin_ctz(layout->string_kind_bits);
	struct urs_cursor bytes = take_bytes(code);
	char *text = urs_alloc(urs_cursor_left(&bytes) + 1, UTF8_SIZE_MAX);

	if (width != 1 && width != 2 && width != 4)
		urs_cursor_fail(code);
	for (char *end = text; !code->failed && urs_cursor_left(&bytes);) {
		u32 character = 0;

		urs_cursor_read(&bytes, &character, width);
		end = append_utf8(end, character);
	}
	return text;
}

static struct urs_frame_name *make_name(const struct urs_python_layout *layout,
					const struct urs_recipe_name *code,
					u32 offset)
{
	struct urs_cursor words =
		urs_cursor_over(code->words, code->count * sizeof(u64));
	const struct urs_python_code_header *header =
		urs_cursor_take(&words, sizeof(*header));
	urs_autofree char *function = take_string(layout, &words);
	urs_autofree char *file = take_string(layout, &words);
	struct urs_cursor lines = take_bytes(&words);

	if (words.failed)
		return NULL;
	cache.bytes +=
		sizeof(struct urs_frame_name) + strlen(function) + strlen(file);
	return urs_frame_name_new(&(struct urs_frame_name){
		.language = URS_LANGUAGE_PYTHON,
		.function = *function ? function : "<unnamed>",
		.file = *file ? file : "<unknown>",
		.line = urs_python_find_line(layout->minor, lines,
					     urs_cursor_left(&lines) <
						     URS_PYTHON_LINES_MAX,
					     header->first_line, offset),
		.start_line = header->first_line,
	});
}

struct urs_frame_name *urs_python_name(const struct urs_python_layout *layout,
				       const struct urs_recipe_name *code,
				       u32 offset)
{
	u64 key = code->hash ^ urs_hash_u64((u64)layout->minor << 32 | offset);
	struct urs_frame_name *name;

	pthread_mutex_lock(&cache.lock);
	name = urs_map_get_pointer(&cache.names, key);
	if (!name) {
		if (cache.bytes > CACHE_BYTES_MAX)
			empty_cache();
		name = make_name(layout, code, offset);
		if (name)
			urs_map_set_pointer(&cache.names, key, name);
	}
	if (name)
		urs_frame_name_ref(name);
	pthread_mutex_unlock(&cache.lock);
	return name;
}
