// SPDX-License-Identifier: GPL-2.0
#include "profile/file/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include "base/error.h"
#include "base/file.h"
#include "profile/aggregate.h"
#include "profile/file/layout.h"
#include "profile/file/section.h"

enum reader_state {
	READING,
	FINISHED, /* the end chunk was read */
	CUT, /* the file ends before its end chunk */
};

struct reader {
	int fd;
	const char *name;
	u64 offset; /* of the chunk being read */
	u32 nr_chunks;
	size_t nr_samples;
	enum reader_state state;
	ZSTD_DCtx *zstd;
	struct urs_aggregator *aggregator; /* or NULL */
	struct urs_profile *profile;
};

bool urs_profile_recognises(const void *start, size_t size)
{
	size_t length = strlen(URS_PROFILE_MAGIC);

	return size && !memcmp(start, URS_PROFILE_MAGIC, urs_min(size, length));
}

static int fail_damaged(const struct reader *reader, const char *why)
{
	return urs_fail(
		-EBADMSG,
		"%s: damaged at byte %llu: %s (\"head -c %llu\" keeps what comes before)",
		reader->name, reader->offset, why, reader->offset);
}

/* Reaching the end of the file is no error: it sets the state to CUT. */
static int read_bytes(struct reader *reader, void *bytes, size_t size)
{
	ssize_t got = urs_read_all(reader->fd, bytes, size);

	if (got < 0)
		return urs_fail((int)got, "%s: %s", reader->name,
				strerror((int)-got));
	if ((size_t)got < size)
		reader->state = CUT;
	return 0;
}

static int read_file_header(struct reader *reader, const void *start,
			    size_t size)
{
	struct urs_file_header header = {};
	int error;

	if (size)
		memcpy(&header, start, size);
	error = read_bytes(reader, (char *)&header + size,
			   sizeof(header) - size);
	if (error)
		return error;
	if (reader->state == CUT)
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
	return 0;
}

static int decode_data_chunk(struct reader *reader,
			     const struct urs_chunk_header *header,
			     const void *payload)
{
	/* One extra byte detects a chunk that is larger than it claims. */
	size_t capacity = header->unpacked_size + 1;
	urs_autofree void *sections = urs_realloc(NULL, capacity, 1);
	struct ZSTD_inBuffer_s in = { payload, header->size };
	struct ZSTD_outBuffer_s out = { sections, capacity };
	size_t nr_before = reader->profile->samples.count;

	while (in.pos < in.size && out.pos < out.size) {
		size_t status = ZSTD_decompressStream(reader->zstd, &out, &in);

		if (ZSTD_isError(status))
			return fail_damaged(reader, ZSTD_getErrorName(status));
	}
	if (out.pos != header->unpacked_size)
		return fail_damaged(reader,
				    "a chunk unpacks to the wrong size");
	if (urs_sections_decode(sections, out.pos, reader->profile))
		return fail_damaged(reader, urs_error_text());
	reader->nr_samples += reader->profile->samples.count - nr_before;
	if (reader->aggregator)
		urs_aggregate(reader->aggregator, reader->profile);
	return 0;
}

static int check_chunk_header(struct reader *reader,
			      const struct urs_chunk_header *header)
{
	static const struct urs_chunk_header zeroes;

	/* After a power cut, a file may end in blocks that were not written. */
	if (!memcmp(header, &zeroes, sizeof(zeroes))) {
		reader->state = CUT;
		return 0;
	}
	if (header->check != urs_header_checksum(header))
		return fail_damaged(reader,
				    "a chunk's header fails its checksum");
	if (header->index != reader->nr_chunks)
		return fail_damaged(reader,
				    "a chunk is missing or out of order");
	if (urs_max(header->size, header->unpacked_size) > URS_CHUNK_MAX)
		return fail_damaged(reader, "a chunk is larger than 8 MiB");
	return 0;
}

static int read_chunk(struct reader *reader)
{
	urs_autofree void *payload = NULL;
	struct urs_chunk_header header;
	int error = read_bytes(reader, &header, sizeof(header));

	if (!error && reader->state == READING)
		error = check_chunk_header(reader, &header);
	if (error || reader->state == CUT)
		return error;
	payload = urs_realloc(NULL, header.size + 1, 1);
	error = read_bytes(reader, payload, header.size);
	if (error || reader->state == CUT)
		return error;
	if (header.payload_check != urs_checksum(payload, header.size))
		return fail_damaged(reader, "a chunk fails its checksum");
	if (header.type == URS_CHUNK_DATA)
		error = decode_data_chunk(reader, &header, payload);
	else if (header.type == URS_CHUNK_END)
		reader->state = FINISHED;
	reader->offset += sizeof(header) + header.size;
	reader->nr_chunks++;
	return error;
}

static void warn_about_end(const struct reader *reader)
{
	char more;

	if (reader->state == CUT)
		urs_warn(
			"%s: cut short or still being written: using the %zu samples in its first %llu bytes",
			reader->name, reader->nr_samples, reader->offset);
	else if (urs_read_all(reader->fd, &more, 1) > 0)
		urs_warn("%s: ignoring what follows its end, at byte %llu",
			 reader->name, reader->offset);
}

static int read_profile(int fd, const char *name, const void *start,
			size_t size, struct urs_aggregator *aggregator,
			struct urs_profile **profile)
{
	struct reader reader = {
		.fd = fd,
		.name = name,
		.aggregator = aggregator,
		.zstd = urs_need(ZSTD_createDCtx()),
		.profile = urs_profile_new(),
	};
	int error = read_file_header(&reader, start, size);

	ZSTD_DCtx_setParameter(reader.zstd, ZSTD_d_windowLogMax,
			       URS_WINDOW_LOG_MAX);
	while (!error && reader.state == READING)
		error = read_chunk(&reader);
	ZSTD_freeDCtx(reader.zstd);
	if (error) {
		urs_profile_free(reader.profile);
		return error;
	}
	warn_about_end(&reader);
	*profile = reader.profile;
	return 0;
}

int urs_profile_read(int fd, const char *name, const void *start, size_t size,
		     struct urs_profile **profile)
{
	return read_profile(fd, name, start, size, NULL, profile);
}

int urs_profile_read_aggregated(int fd, const char *name, const void *start,
				size_t size, struct urs_profile **profile)
{
	struct urs_aggregator aggregator;
	int error;

	urs_aggregator_init(&aggregator);
	error = read_profile(fd, name, start, size, &aggregator, profile);
	urs_aggregator_free(&aggregator);
	return error;
}

int urs_fail_to_open(const char *path)
{
	struct stat status;

	if (errno != EACCES)
		return urs_fail_errno("%s", path);
	if (stat(path, &status) || S_ISDIR(status.st_mode))
		return urs_fail(
			-EACCES,
			"%s: Permission denied: run this command with sudo",
			path);
	if (status.st_uid == geteuid())
		return urs_fail(
			-EACCES,
			"%s: Permission denied: make it readable with chmod u+r",
			path);
	return urs_fail(
		-EACCES,
		"%s: Permission denied: it belongs to %s: run this command with sudo, or take the file with \"sudo chown %u FILE\"",
		path, status.st_uid ? "another user" : "root", geteuid());
}

int urs_profile_load(const char *path, struct urs_profile **profile)
{
	urs_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return urs_fail_to_open(path);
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
