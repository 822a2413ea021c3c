// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

#include "base/alloc.h"

#define REPLACEMENT "\xef\xbf\xbd"

/* U+2028 to U+202E are the line separators and the direction overrides. */
static bool is_control(ucs4_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
	       (character >= 0x2028 && character <= 0x202e);
}

static char *clean(const char *text, bool keep_controls)
{
	char *copy = urs_realloc(NULL, strlen(text) + 1, strlen(REPLACEMENT));
	char *out = copy;

	while (*text) {
		ucs4_t character = (u8)*text;
		int length = character < 0x80 ?
				     1 :
				     u8_strmbtouc(&character, (const u8 *)text);

		if (length < 0)
			out = stpcpy(out, REPLACEMENT);
		else if (!keep_controls && is_control(character))
			*out++ = '_';
		else if (length == 1)
			*out++ = *text;
		else
			out = mempcpy(out, text, length);
		text += length < 0 ? 1 : length;
	}
	*out = '\0';
	return urs_realloc(copy, out - copy + 1, 1);
}

char *urs_text_utf8(const char *text)
{
	return clean(text, true);
}

char *urs_text_printable(const char *text)
{
	return clean(text, false);
}

size_t urs_text_width(const char *text)
{
	return u8_strwidth((const u8 *)text, "UTF-8");
}

size_t urs_text_fit(const char *text, size_t columns)
{
	const u8 *at = (const u8 *)text, *next;
	ucs4_t character;

	for (; (next = u8_next(&character, at)); at = next) {
		int width = uc_width(character, "UTF-8");

		if (width > 0 && (size_t)width > columns)
			break;
		columns -= width > 0 ? width : 0;
	}
	return at - (const u8 *)text;
}

void urs_text_truncate(char *text, size_t size)
{
	const u8 *partial;

	if (strlen(text) <= size)
		return;
	partial = u8_check((const u8 *)text, size);
	text[partial ? (size_t)(partial - (const u8 *)text) : size] = '\0';
}

char *urs_text_trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((u8)end[-1]))
		*--end = '\0';
	while (isspace((u8)*text))
		text++;
	return text;
}

char *urs_text_hex(const void *bytes, size_t size)
{
	char *text = urs_alloc(2 * size + 1, 1);

	for (size_t i = 0; i < size; i++)
		snprintf(&text[2 * i], 3, "%02x", ((const u8 *)bytes)[i]);
	return text;
}

bool urs_text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool urs_text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && !strcmp(text + length - tail, suffix);
}

const char *urs_text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
