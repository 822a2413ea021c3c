// SPDX-License-Identifier: GPL-2.0
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>

#include "base/error.h"
#include "base/vec.h"

#define READ_STEP (16 * KIB)

int urs_reopen(int path_fd)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", path_fd);
	return open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int urs_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count =
			write(fd, (const u8 *)bytes + done, size - done);

		if (count < 0 && errno != EINTR)
			return -errno;
		if (count > 0)
			done += count;
	}
	return 0;
}

ssize_t urs_read_all(int fd, void *bytes, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t count = read(fd, (u8 *)bytes + done, size - done);

		if (!count)
			break;
		if (count < 0 && errno != EINTR)
			return -errno;
		if (count > 0)
			done += count;
	}
	return (ssize_t)done;
}

int urs_read_file(const char *path, size_t limit, char **text, size_t *size)
{
	urs_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	URS_VEC(char) content = {};
	ssize_t count;

	if (fd < 0)
		return urs_fail_errno("%s", path);
	do {
		urs_vec_reserve(&content, READ_STEP + 1);
		count = urs_read_all(fd, content.items + content.count,
				     READ_STEP);
		content.count += count > 0 ? count : 0;
	} while (count == READ_STEP && content.count <= limit);
	if (count < 0 || content.count > limit) {
		free(content.items);
		if (count >= 0)
			return urs_fail(-EFBIG, "%s: larger than %zu bytes",
					path, limit);
		errno = (int)-count;
		return urs_fail_errno("%s", path);
	}
	content.items[content.count] = '\0';
	*text = content.items;
	if (size)
		*size = content.count;
	return 0;
}

long long urs_read_number(const char *path, long long otherwise)
{
	urs_autofree char *text = NULL;
	long long number;
	char *end;

	if (urs_read_file(path, KIB, &text, NULL))
		return otherwise;
	number = strtoll(text, &end, 10);
	return end == text ? otherwise : number;
}
