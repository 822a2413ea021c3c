// SPDX-License-Identifier: GPL-2.0
#include "source/recording.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "base/error.h"
#include "base/file.h"

static const struct urs_recording_format *format_of(const void *start,
						    size_t size)
{
	if (urs_perf_data_format.recognises(start, size))
		return &urs_perf_data_format;
	if (urs_capture_format.recognises(start, size))
		return &urs_capture_format;
	return NULL;
}

bool urs_source_recognises(const void *start, size_t size)
{
	return format_of(start, size);
}

/* The check also covers the records of the round before, which have been read. */
static int next_checked_round(struct urs_source *source,
			      struct urs_round *round)
{
	struct urs_recording *recording =
		container_of(source, struct urs_recording, source);
	int result = recording->format_ops->next_round(source, round);

	return urs_stream_check(&recording->stream) ?: result;
}

int urs_source_open_file(int fd, const char *name, const void *start,
			 size_t size, struct urs_source **source)
{
	const struct urs_recording_format *format = format_of(start, size);
	struct urs_recording *recording;
	int error;

	if (!format) {
		close(fd);
		return urs_fail(-EINVAL, "%s: %s", name,
				size ? "neither a raw capture nor perf.data" :
				       "the file is empty");
	}
	recording = urs_alloc(1, format->size);
	recording->name = urs_strdup(name);
	recording->format_ops = format->ops;
	recording->ops = *format->ops;
	recording->ops.next_round = next_checked_round;
	recording->source.ops = &recording->ops;
	recording->source.stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	urs_stream_open(&recording->stream, fd, recording->name, start, size,
			recording->source.stop_fd);
	recording->source.info.size = recording->stream.size;
	error = format->open(recording);
	if (error)
		urs_source_free(&recording->source);
	else
		*source = &recording->source;
	return error;
}

void urs_recording_free(struct urs_recording *recording)
{
	urs_stream_close(&recording->stream);
	urs_close_indirect(&recording->source.stop_fd);
	free(recording->name);
	free(recording);
}
