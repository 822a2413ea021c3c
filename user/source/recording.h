/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_RECORDING_H
#define URS_SOURCE_RECORDING_H

#include "source/source.h"
#include "source/stream.h"

/* What the sources that read a file have in common. */
struct urs_recording {
	struct urs_source source;
	struct urs_stream stream;
	char *name;
	const struct urs_source_ops *format_ops;
	struct urs_source_ops ops; /* the same, but they check the stream */
};

struct urs_recording_format {
	bool (*recognises)(const u8 *start, size_t size);
	size_t size; /* of a struct that starts with the recording */
	const struct urs_source_ops *ops;
	/* Reads the start of the file and fills in the source's info. */
	int (*open)(struct urs_recording *recording);
};

extern const struct urs_recording_format urs_capture_format;
extern const struct urs_recording_format urs_perf_data_format;

/* The last step of a format's free function. */
void urs_recording_free(struct urs_recording *recording);

#endif
