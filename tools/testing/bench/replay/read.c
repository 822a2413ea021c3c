// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: read PROFILE [fast|check] <ROUNDS
 *
 * Takes replayed rings through the threads and stages of "uregsample record",
 * and prints what that cost as one JSON object. A read() from the page cache
 * stands in for the copy out of the rings.
 */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/file.h"
#include "bench/replay/rounds.h"
#include "collect/collector.h"
#include "profile/file/writer.h"
#include "source/device/record.h"
#include "source/ring_thread.h"

#define QUEUE_BYTES (32 * MIB)
#define FLUSH_INTERVAL NSEC_PER_SEC

struct ring {
	struct urs_ring_parser *parser;
	struct urs_cursor bytes;
};

static const struct uregsample_info session = {
	.abi_version = UREGSAMPLE_ABI_VERSION,
	.machine = URS_MACHINE_NATIVE == URS_MACHINE_ARM64 ? EM_AARCH64 :
							     EM_X86_64,
	.event = UREGSAMPLE_EVENT_SOFTWARE,
	.frequency = 999,
};

static struct urs_ring_thread *ring_thread;
static URS_VEC(struct ring) rings;
static URS_VEC(struct urs_change) changes;

static void read_bytes(void *bytes, size_t size)
{
	if (size && fread(bytes, size, 1, stdin) != 1)
		errx(1, "the input is cut short");
}

/* The round's header and changes go in front of the rings' bytes. */
static void copy_round(void *context, struct urs_ring_copy *copy)
{
	struct round_header header;
	size_t size;

	copy->last = fread(&header, sizeof(header), 1, stdin) != 1;
	if (copy->last)
		return;
	copy->time = header.time;
	memcpy(urs_vec_extend(&copy->bytes, sizeof(header)), &header,
	       sizeof(header));
	size = header.nr_changes * sizeof(struct stored_change);
	read_bytes(urs_vec_extend(&copy->bytes, size), size);
	read_bytes(urs_vec_extend(&copy->ends, header.nr_rings),
		   header.nr_rings * sizeof(size_t));
	size = *urs_vec_last(&copy->ends);
	read_bytes(urs_vec_extend(&copy->bytes, size), size);
}

static int next_round(struct urs_source *source, struct urs_round *round)
{
	struct urs_ring_copy *copy = urs_ring_thread_next(ring_thread);
	const struct round_header *header;
	const struct stored_change *stored;
	size_t start = 0;

	if (!copy || copy->last)
		return 0;
	header = (const void *)copy->bytes.items;
	stored = (const void *)(header + 1);
	for (changes.count = 0; changes.count < header->nr_changes; stored++) {
		struct urs_change *change = urs_vec_push(&changes);

		*change = stored->change;
		if (change->type == URS_CHANGE_MAP)
			change->map.file.path = *stored->path ? stored->path :
								NULL;
	}
	while (rings.count < header->nr_rings)
		urs_vec_push(&rings)->parser = urs_ring_parser_new(&session, 0);
	for (u32 i = 0; i < header->nr_rings; start = copy->ends.items[i++])
		rings.items[i].bytes =
			urs_cursor_over((const u8 *)stored + start,
					copy->ends.items[i] - start);
	*round = (struct urs_round){ changes.items, changes.count,
				     header->nr_rings, copy->time,
				     .bytes = start };
	return 1;
}

static int next_record(struct urs_source *source, u32 partition,
		       struct urs_record *record)
{
	struct ring *ring = &rings.items[partition];
	const struct uregsample_header *header = (const void *)ring->bytes.at;

	if (!urs_cursor_left(&ring->bytes))
		return 0;
	urs_cursor_take(&ring->bytes, header->size);
	return urs_ring_parse(ring->parser, header, record);
}

static void check(int error)
{
	if (error < 0)
		errx(1, "%s", urs_error_text());
}

static double cpu_seconds(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return (double)used.tv_sec + (double)used.tv_nsec / NSEC_PER_SEC;
}

/* Mapped files are left out: their pages belong to the page cache. */
static u64 own_bytes(void)
{
	urs_autofree char *text = NULL;

	check(urs_read_file("/proc/self/status", MIB, &text, NULL));
	return strtoull(strstr(text, "RssAnon:") + 8, NULL, 10) * KIB;
}

/* Prints the samples and the CPU time so far at each flush, and the sums. */
static void collect(struct urs_collector *collector, struct urs_writer *writer)
{
	struct urs_profile *profile = urs_profile_new();
	u64 flushed_at = 0, samples = 0, peak = 0;
	struct rusage usage;
	int more;

	printf("{\"flushes\": [[0, 0]");
	do {
		more = urs_collector_step(collector, profile, -1);
		check(more);
		flushed_at = flushed_at ?: profile->end_time;
		if (more && profile->end_time < flushed_at + FLUSH_INTERVAL)
			continue;
		flushed_at = profile->end_time;
		peak = urs_max(peak, own_bytes());
		samples += profile->samples.count;
		check(more ? urs_writer_flush(writer, profile) :
			     urs_writer_finish(writer, profile));
		printf(", [%llu, %f]", samples, cpu_seconds());
	} while (more);
	getrusage(RUSAGE_SELF, &usage);
	printf("], \"ring_bytes\": %llu, \"nodes\": %u, \"own\": %llu, \"resident\": %llu}\n",
	       profile->counters.ring_bytes, profile->nodes.count, peak,
	       (u64)usage.ru_maxrss * KIB);
}

int main(int argc, char **argv)
{
	static const struct urs_source_ops ops = { next_round, next_record };
	static struct urs_source source = { &ops, { "device" }, .stop_fd = -1 };
	struct urs_collect_options options = { .no_inline = true,
					       .threads = 1 };
	struct urs_collector *collector;
	struct urs_writer *writer;
	int fd;

	if (argc < 2 || argc > 3)
		errx(2, "usage: read PROFILE [UNWINDER] <ROUNDS");
	if (argc == 3)
		check(urs_engine_parse(argv[2], &options.engine));
	fd = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		err(1, "%s", argv[1]);
	check(urs_writer_new(fd, argv[1], &writer));
	check(urs_device_describe(&session, &source.info));
	check(urs_ring_thread_start(copy_round, NULL, QUEUE_BYTES,
				    &ring_thread));
	check(urs_collector_new(&source, &options, &collector));
	collect(collector, writer);
	urs_collector_free(collector);
	return 0;
}
