// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/typed_text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/file.h"

static bool begins(const char *bytes, size_t size, const char *prefix)
{
	return size >= strlen(prefix) && !memcmp(bytes, prefix, strlen(prefix));
}

/* NULL if it is not valid UTF-16. */
static char *from_utf16(const char *bytes, size_t *size)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t left = *size, room = 2 * left;
	char *in = (char *)bytes, *text, *out;
	bool valid;

	if ((intptr_t)converter == -1)
		return NULL;
	text = urs_alloc(room, 1);
	out = text;
	valid = iconv(converter, &in, &left, &out, &room) != (size_t)-1;
	iconv_close(converter);
	*size = out - text;
	if (valid)
		return text;
	free(text);
	return NULL;
}

/* Returns how many bytes it took, and adds one at most to *@out. */
static size_t take_character(const char *bytes, size_t size, char **out)
{
	static const struct {
		const char *from;
		char to;
	} plain[] = {
		{ "\r\n", '\n' },	 { "\r", '\n' },
		{ "\xc2\xa0", ' ' }, /* no-break space */
		{ "\xe2\x80\xaf", ' ' }, /* the narrow one */
		{ "\xe2\x80\x8b" }, /* zero-width space */
		{ "\xef\xbb\xbf" }, /* byte order mark */
	};

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
		if (!begins(bytes, size, plain[i].from))
			continue;
		if (plain[i].to)
			*(*out)++ = plain[i].to;
		return strlen(plain[i].from);
	}
	*(*out)++ = bytes[0];
	return 1;
}

int urs_typed_decode(const char *name, const char *bytes, size_t size,
		     char **text)
{
	urs_autofree char *converted = NULL;
	char *out;

	if (begins(bytes, size, "\xff\xfe") ||
	    begins(bytes, size, "\xfe\xff")) {
		converted = from_utf16(bytes, &size);
		bytes = converted;
	}
	if (!bytes || memchr(bytes, '\0', size))
		return urs_fail(-EILSEQ, "%s: not text: save it as UTF-8",
				name);
	*text = urs_alloc(size + 1, 1);
	out = *text;
	for (size_t done = 0; done < size;)
		done += take_character(bytes + done, size - done, &out);
	return 0;
}

int urs_typed_read(const char *path, size_t limit, char **text)
{
	urs_autofree char *bytes = NULL;
	struct stat status;
	size_t size;
	int error;

	if (!stat(path, &status) && S_ISFIFO(status.st_mode))
		return urs_fail(-EINVAL, "%s: a pipe, not a file", path);
	error = urs_read_file(path, limit, &bytes, &size);
	return error ?: urs_typed_decode(path, bytes, size, text);
}

char *urs_typed_trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((u8)end[-1]))
		*--end = '\0';
	while (isspace((u8)*text))
		text++;
	return text;
}
