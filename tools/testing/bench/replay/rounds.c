// SPDX-License-Identifier: GPL-2.0
#include "bench/replay/rounds.h"

#include <err.h>

#include "suites/unit/lib/native_ring.h"
#include "unwind/arch/arch.h"

/* perf leaves this out. All that rules read there is a popped frame pointer. */
#define RED_ZONE 128
#define RING_SIZE (256 * KIB)
#define CACHE_SIZE (2 * MIB)

struct ring {
	struct native_ring *encoder;
	URS_VEC(u8) bytes;
};

struct round_writer {
	FILE *file;
	URS_VEC(struct stored_change) changes;
	URS_VEC(u8) stack;
	u32 nr_rings;
	struct ring *rings;
};

struct round_writer *round_writer_new(FILE *file, u32 nr_rings)
{
	struct round_writer *writer = urs_new(struct round_writer);

	writer->file = file;
	writer->nr_rings = nr_rings;
	writer->rings = urs_alloc(nr_rings, sizeof(*writer->rings));
	for (u32 i = 0; i < nr_rings; i++)
		writer->rings[i].encoder =
			native_ring_new(RING_SIZE, CACHE_SIZE);
	return writer;
}

void round_add_change(struct round_writer *writer,
		      const struct stored_change *change)
{
	*urs_vec_push(&writer->changes) = *change;
}

static void put(struct ring *ring, const void *bytes, size_t size)
{
	if (size)
		memcpy(urs_vec_extend(&ring->bytes, size), bytes, size);
}

static void put_regs(struct ring *ring, const struct urs_regs *regs)
{
	put(ring, &regs->valid, sizeof(u64));
	for (u32 reg = 0; reg < URS_REGS_MAX; reg++)
		if (urs_regs_have(regs, reg))
			put(ring, &regs->value[reg], sizeof(u64));
}

static void put_stack(struct round_writer *writer, struct ring *ring,
		      const struct stored_sample *sample)
{
	struct urs_ring *encoded = &ring->encoder->ring;
	const struct native_record *record =
		urs_ring_at(encoded, encoded->head);
	struct native_window window = {
		{ sample->stack_start - RED_ZONE,
		  sample->stack_start + sample->stack_size, sample->tid }
	};
	u64 fp = sample->regs.value[urs_arch_of(sample->regs.machine)->fp];
	u8 *bytes;

	writer->stack.count = 0;
	bytes = urs_vec_extend(&writer->stack, RED_ZONE + sample->stack_size);
	for (size_t at = 0; at < RED_ZONE; at += sizeof(fp))
		memcpy(bytes + at, &fp, sizeof(fp));
	memcpy(bytes + RED_ZONE, sample->stack, sample->stack_size);
	window.bytes = bytes;
	put(ring, record + 1, native_ring_write(ring->encoder, 0, &window, 1));
	native_ring_discard(ring->encoder);
}

void round_add_sample(struct round_writer *writer,
		      const struct stored_sample *sample)
{
	struct ring *ring = &writer->rings[sample->cpu];
	const struct urs_regs *regs = &sample->regs;
	size_t start = ring->bytes.count;
	struct uregsample_sample head = {
		.header = { .type = UREGSAMPLE_RECORD_SAMPLE,
			    .cpu = sample->cpu,
			    .time = sample->time },
		.pid = sample->pid,
		.tid = sample->tid,
		.period = sample->period,
		.comm = "replayed",
		.count = 1,
		.syscall = -1,
		.user = UREGSAMPLE_USER_EXIT,
		.window_count = !!sample->stack_size,
		.chain[UREGSAMPLE_CONTEXT_KERNEL] = sample->chain_length,
	};

	urs_vec_extend(&ring->bytes, sizeof(head));
	if (regs->valid) {
		head.flags = UREGSAMPLE_SAMPLE_USER_REGS;
		head.abi = UREGSAMPLE_ABI_64;
		head.user = UREGSAMPLE_USER_PRESENT;
		head.chain[UREGSAMPLE_CONTEXT_USER] = 1;
		put_regs(ring, regs);
	}
	put(ring, sample->chain, sample->chain_length * sizeof(u64));
	if (regs->valid)
		put(ring, &regs->value[urs_machines[regs->machine].ip],
		    sizeof(u64));
	if (sample->stack_size)
		put_stack(writer, ring, sample);
	head.header.size = ring->bytes.count - start;
	memcpy(&ring->bytes.items[start], &head, sizeof(head));
}

void round_add_record(struct round_writer *writer,
		      const struct uregsample_header *record)
{
	put(&writer->rings[record->cpu], record, record->size);
}

static void write_bytes(struct round_writer *writer, const void *bytes,
			size_t size)
{
	if (size && fwrite(bytes, size, 1, writer->file) != 1)
		err(1, "cannot write");
}

void round_write(struct round_writer *writer, u64 time)
{
	struct round_header header = { time, writer->changes.count,
				       writer->nr_rings };
	size_t end = 0;

	write_bytes(writer, &header, sizeof(header));
	write_bytes(writer, writer->changes.items,
		    writer->changes.count * sizeof(*writer->changes.items));
	writer->changes.count = 0;
	for (u32 i = 0; i < writer->nr_rings; i++) {
		end += writer->rings[i].bytes.count;
		write_bytes(writer, &end, sizeof(end));
	}
	for (u32 i = 0; i < writer->nr_rings; i++) {
		struct ring *ring = &writer->rings[i];

		write_bytes(writer, ring->bytes.items, ring->bytes.count);
		ring->bytes.count = 0;
	}
}
