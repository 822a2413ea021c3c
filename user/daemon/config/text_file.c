// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/text_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistr.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int urs_text_file_check(const char *name, const char *bytes, size_t size)
{
	size_t length = strnlen(bytes, size);
	const char *invalid = (const char *)u8_check((const u8 *)bytes, length);
	unsigned int line = 1;

	if (!invalid && length == size)
		return 0;
	for (const char *at = bytes; at < (invalid ?: bytes + length); at++)
		line += *at == '\n';
	return urs_fail(
		-EILSEQ, "%s:%u: not UTF-8 text%s: save the file as UTF-8",
		name, line,
		length < size ? " (it has NUL bytes, as UTF-16 does)" : "");
}

int urs_text_file_read(const char *path, size_t limit, char **text)
{
	urs_autofree char *bytes = NULL;
	struct stat status;
	size_t size;
	int error;

	if (!stat(path, &status) && S_ISFIFO(status.st_mode))
		return urs_fail(-EINVAL, "%s: a pipe, not a file", path);
	error = urs_read_file(path, limit, &bytes, &size);
	error = error ?: urs_text_file_check(path, bytes, size);
	if (error)
		return error;
	*text = urs_strdup(urs_text_starts_with(bytes, BYTE_ORDER_MARK) ?
				   bytes + strlen(BYTE_ORDER_MARK) :
				   bytes);
	return 0;
}
