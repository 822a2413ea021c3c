// SPDX-License-Identifier: GPL-2.0
#include "profile/file/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include "base/error.h"
#include "base/file.h"
#include "profile/file/layout.h"
#include "profile/file/section.h"

/* Beside -errno. */
enum progress {
	MORE,
	FINISHED,
	CUT
};

struct reader {
	int fd;
	const char *name;
	u64 offset; /* of the chunk being read */
	u32 nr_chunks;
	ZSTD_DCtx *unpacker;
	struct urs_profile *profile;
};

bool urs_profile_recognises(const void *start, size_t size)
{
	size_t length = strlen(URS_PROFILE_MAGIC);

	return size && !memcmp(start, URS_PROFILE_MAGIC, urs_min(size, length));
}

static int refuse(const struct reader *reader, const char *why)
{
	return urs_fail(
		-EBADMSG,
		"%s: damaged at byte %llu: %s (\"head -c %llu\" keeps what comes before)",
		reader->name, reader->offset, why, reader->offset);
}

/* MORE, CUT or -errno. */
static int read_bytes(const struct reader *reader, void *bytes, size_t size)
{
	ssize_t got = urs_read_all(reader->fd, bytes, size);

	if (got >= 0)
		return (size_t)got == size ? MORE : CUT;
	errno = (int)-got;
	return urs_fail_errno("%s", reader->name);
}

static int read_file_header(struct reader *reader, const void *start,
			    size_t size)
{
	struct urs_file_header header = {};
	int result;

	if (size)
		memcpy(&header, start, size);
	result = read_bytes(reader, (char *)&header + size,
			    sizeof(header) - size);
	if (result < 0)
		return result;
	if (result == CUT)
		return urs_fail(-EBADMSG, "%s: cut short within its header",
				reader->name);
	if (!urs_profile_recognises(&header, sizeof(header)))
		return urs_fail(-EINVAL, "%s: not a profile", reader->name);
	if (header.check != urs_header_checksum(&header))
		return urs_fail(-EBADMSG, "%s: its header is damaged",
				reader->name);
	if (header.version != URS_PROFILE_VERSION)
		return urs_fail(
			-EPROTONOSUPPORT,
			"%s: has format version %u and this tool reads version %u: install a newer uregsample",
			reader->name, header.version, URS_PROFILE_VERSION);
	reader->offset = sizeof(header);
	return MORE;
}

static int take_data(struct reader *reader,
		     const struct urs_chunk_header *header, const void *payload)
{
	/* A byte to spare shows a chunk that is larger than it says. */
	size_t room = header->unpacked_size + 1;
	urs_autofree void *sections = urs_realloc(NULL, room, 1);
	struct ZSTD_inBuffer_s in = { payload, header->size };
	struct ZSTD_outBuffer_s out = { sections, room };

	while (in.pos < in.size && out.pos < out.size) {
		size_t result =
			ZSTD_decompressStream(reader->unpacker, &out, &in);

		if (ZSTD_isError(result))
			return refuse(reader, ZSTD_getErrorName(result));
	}
	if (out.pos != header->unpacked_size)
		return refuse(reader, "a chunk unpacks to the wrong size");
	if (urs_sections_decode(sections, out.pos, reader->profile))
		return refuse(reader, urs_error_text());
	return MORE;
}

static int check_chunk_header(const struct reader *reader,
			      const struct urs_chunk_header *header)
{
	static const struct urs_chunk_header zeroes;

	/* After a power cut, a file may end in blocks that were not written. */
	if (!memcmp(header, &zeroes, sizeof(zeroes)))
		return CUT;
	if (header->check != urs_header_checksum(header))
		return refuse(reader, "a chunk's header fails its checksum");
	if (header->index != reader->nr_chunks)
		return refuse(reader, "a chunk is missing or out of order");
	if (urs_max(header->size, header->unpacked_size) > URS_CHUNK_MAX)
		return refuse(reader, "a chunk is larger than 8 MiB");
	return MORE;
}

static int read_chunk(struct reader *reader)
{
	urs_autofree void *payload = NULL;
	struct urs_chunk_header header;
	int result = read_bytes(reader, &header, sizeof(header));

	if (result == MORE)
		result = check_chunk_header(reader, &header);
	if (result != MORE)
		return result;
	payload = urs_realloc(NULL, header.size + 1, 1);
	result = read_bytes(reader, payload, header.size);
	if (result != MORE)
		return result;
	if (header.payload_check != urs_checksum(payload, header.size))
		return refuse(reader, "a chunk fails its checksum");
	if (header.type == URS_CHUNK_DATA)
		result = take_data(reader, &header, payload);
	else if (header.type == URS_CHUNK_END)
		result = FINISHED;
	reader->offset += sizeof(header) + header.size;
	reader->nr_chunks++;
	return result;
}

static void warn_of_ending(const struct reader *reader, enum progress ending)
{
	char more;

	if (ending == CUT)
		urs_warn(
			"%s: cut short or still being written: using the %zu samples in its first %llu bytes",
			reader->name, reader->profile->samples.count,
			reader->offset);
	else if (urs_read_all(reader->fd, &more, 1) > 0)
		urs_warn("%s: ignoring what follows its end, at byte %llu",
			 reader->name, reader->offset);
}

int urs_profile_read(int fd, const char *name, const void *start, size_t size,
		     struct urs_profile **profile)
{
	struct reader reader = {
		.fd = fd,
		.name = name,
		.unpacker = urs_need(ZSTD_createDCtx()),
		.profile = urs_profile_new(),
	};
	int result = read_file_header(&reader, start, size);

	ZSTD_DCtx_setParameter(reader.unpacker, ZSTD_d_windowLogMax,
			       URS_WINDOW_LOG_MAX);
	while (result == MORE)
		result = read_chunk(&reader);
	ZSTD_freeDCtx(reader.unpacker);
	if (result < 0) {
		urs_profile_free(reader.profile);
		return result;
	}
	warn_of_ending(&reader, result);
	*profile = reader.profile;
	return 0;
}

int urs_profile_load(const char *path, struct urs_profile **profile)
{
	urs_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return urs_fail_errno("%s", path);
	return urs_profile_read(fd, path, NULL, 0, profile);
}

bool urs_profile_peek_span(int fd, u64 *start, u64 *end)
{
	struct {
		struct urs_chunk_header header;
		struct urs_chunk_end span;
	} last;
	struct stat status;

	if (fstat(fd, &status) || status.st_size < (off_t)sizeof(last) ||
	    pread(fd, &last, sizeof(last),
		  status.st_size - (off_t)sizeof(last)) != sizeof(last))
		return false;
	*start = last.span.start;
	*end = last.span.end;
	return last.header.type == URS_CHUNK_END && *end &&
	       last.header.check == urs_header_checksum(&last.header) &&
	       last.header.payload_check ==
		       urs_checksum(&last.span, sizeof(last.span));
}
