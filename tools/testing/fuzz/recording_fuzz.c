// SPDX-License-Identifier: GPL-2.0
/* The input is a perf.data file or a raw capture, read as a file and as a pipe. */
#include <sys/mman.h>

#include "base/error.h"
#include "base/file.h"
#include "model/arguments.h"
#include "source/source.h"

#define SNIFFED_BYTES 16
#define PIPE_SIZE (64 * KIB)
/* A little compressed data can stand for any amount. */
#define RECORDS_MAX 2000

static volatile u64 sink;

static void touch_sample(const struct urs_source *source,
			 const struct urs_sample *sample)
{
	struct urs_arguments arguments;

	if (sample->event >= source->info.nr_events ||
	    sample->no_user >= URS_END_COUNT)
		abort();
	sink += strlen(sample->comm);
	for (int i = 0; i < URS_CONTEXT_COUNT; i++)
		for (u32 at = 0; at < sample->chains[i].count; at++)
			sink += sample->chains[i].addresses[at];
	for (u32 i = 0; i < sample->user.nr_windows; i++) {
		const struct urs_window *window = &sample->user.windows[i];

		if (window->size)
			sink += window->bytes[0] +
				window->bytes[window->size - 1];
		for (u32 at = 0; at < window->nr_holes; at++)
			sink += window->holes[at].end;
	}
	urs_arguments_read(&sample->user, &arguments);
}

static void drain(struct urs_source *source)
{
	struct urs_record record;
	struct urs_round round;
	size_t count = 0;

	while (count < RECORDS_MAX &&
	       urs_source_next_round(source, &round) > 0) {
		for (size_t i = 0; i < round.nr_changes; i++)
			if (round.changes[i].type == URS_CHANGE_MAP &&
			    round.changes[i].map.file.path)
				sink += strlen(round.changes[i].map.file.path);
		for (u32 partition = 0; partition < round.nr_partitions;
		     partition++)
			for (; urs_source_next_record(source, partition,
						      &record) > 0;
			     count++)
				if (record.type == URS_RECORD_SAMPLE)
					touch_sample(source, &record.sample);
	}
}

static void drain_recording(const u8 *bytes, size_t size, bool piped)
{
	size_t sniffed = urs_min(size, SNIFFED_BYTES);
	struct urs_source *source = NULL;
	int ends[2];

	if (piped && !pipe(ends)) {
		urs_write_all(ends[1], bytes + sniffed,
			      urs_min(size, PIPE_SIZE) - sniffed);
		close(ends[1]);
	} else {
		ends[0] = memfd_create("recording", 0);
		urs_write_all(ends[0], bytes, size);
		lseek(ends[0], (off_t)sniffed, SEEK_SET);
	}
	if (!urs_source_open_file(ends[0], "fuzz", bytes, sniffed, &source))
		drain(source);
	urs_source_free(source);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	drain_recording(bytes, size, false);
	drain_recording(bytes, size, true);
	return 0;
}
