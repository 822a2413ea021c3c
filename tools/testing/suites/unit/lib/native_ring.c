// SPDX-License-Identifier: GPL-2.0
#include "native_ring.h"

#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static u8 *map_twice(size_t size)
{
	int fd = memfd_create("ring", MFD_CLOEXEC);
	const int access = PROT_READ | PROT_WRITE;
	u8 *data;

	if (fd < 0 || ftruncate(fd, (off_t)size))
		err(1, "memfd");
	data = mmap(NULL, 2 * size, access, MAP_SHARED, fd, 0);
	if (data == MAP_FAILED ||
	    mmap(data + size, size, access, MAP_SHARED | MAP_FIXED, fd, 0) ==
		    MAP_FAILED)
		err(1, "mmap");
	close(fd);
	return data;
}

struct native_ring *native_ring_new(u32 ring_size, u32 cache_size)
{
	struct native_ring *ring = calloc(1, sizeof(*ring));

	if (!ring || posix_memalign(&ring->delta_memory, URS_DELTA_PAGE,
				    urs_delta_memory(cache_size)))
		errx(1, "out of memory");
	ring->decoder = urs_stack_decoder_new();
	if (!ring->decoder)
		errx(1, "out of memory");
	ring->ring = (struct urs_ring){
		.data = map_twice(ring_size),
		.size = ring_size,
		.shared_head = &ring->head,
		.shared_tail = &ring->tail,
	};
	/* In the kernel it is not cleared either. */
	memset(ring->delta_memory, 0xa5, urs_delta_memory(cache_size));
	urs_delta_init(&ring->delta, ring->delta_memory, cache_size);
	return ring;
}

void native_ring_free(struct native_ring *ring)
{
	munmap(ring->ring.data, 2 * ring->ring.size);
	urs_stack_decoder_free(ring->decoder);
	free(ring->delta_memory);
	free(ring);
}

static bool add_pages(struct urs_encoder *encoder,
		      const struct native_window *window)
{
	for (size_t page = 0; urs_delta_step(encoder); page++) {
		const u8 *bytes = window->bytes +
				  (encoder->address - window->extent.start);

		if (!urs_delta_add(encoder,
				   window->absent && window->absent[page] ?
					   NULL :
					   bytes))
			return false;
	}
	return true;
}

size_t native_ring_write(struct native_ring *ring, u64 label,
			 const struct native_window *windows, u32 count)
{
	struct native_record *record =
		urs_ring_at(&ring->ring, ring->ring.head);
	struct urs_encoder encoders[UREGSAMPLE_MAX_WINDOWS];
	s64 room = urs_ring_room(&ring->ring);
	struct urs_room output;
	u32 size;

	if (room < (s64)sizeof(*record))
		return 0;
	output = (struct urs_room){ (u8 *)(record + 1), (u8 *)record + room };
	for (u32 i = 0; i < count; i++) {
		if (!urs_delta_begin(&encoders[i], &ring->delta,
				     &windows[i].extent,
				     i ? &encoders[i - 1] : NULL, &output) ||
		    !add_pages(&encoders[i], &windows[i]))
			return 0;
	}
	for (u32 i = 0; i < count; i++)
		urs_delta_commit(&encoders[i]);
	size = output.next - (u8 *)record;
	*record = (struct native_record){ size, count, label };
	urs_ring_commit(&ring->ring, size);
	return size - sizeof(*record);
}

int native_ring_read(struct native_ring *ring, struct native_record *record,
		     struct urs_decoded_window *windows)
{
	u64 tail = urs_ring_tail(&ring->ring);
	const struct native_record *next = urs_ring_at(&ring->ring, tail);
	int error;

	if (urs_ring_head(&ring->ring) == tail)
		return 0;
	*record = *next;
	error = urs_stack_decode(ring->decoder, next + 1,
				 record->size - sizeof(*next),
				 record->window_count, windows);
	urs_ring_consume(&ring->ring, record->size);
	return error ?: 1;
}

void native_ring_discard(struct native_ring *ring)
{
	urs_ring_consume(&ring->ring, urs_ring_head(&ring->ring) - ring->tail);
}
