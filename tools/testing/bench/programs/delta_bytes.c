// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: delta_bytes PERF.DATA
 *
 * The ring bytes that the module would have taken for the samples of
 * "perf record --call-graph dwarf,65528 --sample-cpu", as one JSON object.
 *
 * It errs on the high side. perf has no red zone, which is counted as wholly
 * changed, and copies on above a stack's top, which is encoded like the rest.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/map.h"
#include "source/source.h"
#include "suites/unit/lib/native_ring.h"

#define RED_ZONE 128
#define REGISTERS 18

struct totals {
	struct urs_map rings; /* by CPU */
	u64 samples;
	u64 ring_bytes;
	u64 stack_bytes;
};

static struct native_ring *ring_of(struct totals *totals, u32 cpu)
{
	struct native_ring *ring = urs_map_get_pointer(&totals->rings, cpu);

	if (!ring) {
		ring = native_ring_new(4 * MIB, 2 * MIB);
		urs_map_set_pointer(&totals->rings, cpu, ring);
	}
	return ring;
}

static void add_sample(struct totals *totals, const struct urs_record *record)
{
	const struct urs_sample *sample = &record->sample;
	const struct urs_window *stack = &sample->user.windows[0];
	struct native_ring *ring = ring_of(totals, record->cpu);
	struct native_window window = { .bytes = stack->bytes };

	totals->samples++;
	totals->ring_bytes += sizeof(struct uregsample_sample) +
			      8ULL * sample->chains[URS_CONTEXT_KERNEL].count;
	if (sample->no_user != URS_END_ROOT || !sample->user.nr_windows ||
	    stack->start % 8 || stack->size < 8)
		return;
	window.extent = (struct urs_extent){ stack->start,
					     stack->start + stack->size / 8 * 8,
					     record->tid };
	/* With the mask and the ip in the chain. */
	totals->ring_bytes += 8ULL * (REGISTERS + 2) + RED_ZONE +
			      native_ring_write(ring, 0, &window, 1);
	totals->stack_bytes += stack->size;
	native_ring_discard(ring);
}

static int add_all(struct totals *totals, struct urs_source *source)
{
	struct urs_record record;
	struct urs_round round;
	int result;

	while ((result = urs_source_next_round(source, &round)) > 0) {
		for (u32 partition = 0; partition < round.nr_partitions;
		     partition++) {
			while ((result = urs_source_next_record(
					source, partition, &record)) > 0) {
				if (record.type == URS_RECORD_SAMPLE)
					add_sample(totals, &record);
			}
			if (result)
				return result;
		}
	}
	return result;
}

int main(int argc, char **argv)
{
	struct totals totals = {};
	struct urs_source *source;
	char start[16];
	int fd;

	if (argc != 2)
		errx(2, "usage: delta_bytes PERF.DATA");
	fd = open(argv[1], O_RDONLY | O_CLOEXEC);
	if (fd < 0 || read(fd, start, sizeof(start)) != sizeof(start))
		err(1, "%s", argv[1]);
	if (urs_source_open_file(fd, argv[1], start, sizeof(start), &source) ||
	    add_all(&totals, source))
		errx(1, "%s", urs_error_text());
	if (!totals.samples)
		errx(1, "%s: no samples", argv[1]);
	printf("{\"samples\": %llu, \"ring_bytes_mean\": %llu, \"stack_bytes_mean\": %llu}\n",
	       totals.samples, totals.ring_bytes / totals.samples,
	       totals.stack_bytes / totals.samples);

	urs_map_for_each(slot, &totals.rings)
		native_ring_free(slot->pointer);
	urs_map_free(&totals.rings);
	urs_source_free(source);
	return 0;
}
