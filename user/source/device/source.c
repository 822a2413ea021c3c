// SPDX-License-Identifier: GPL-2.0
/* Live samples from the module, read in place from its rings. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/file.h"
#include "source/device/record.h"
#include "source/device/session.h"
#include "source/host.h"
#include "source/live.h"

struct ring {
	struct uregsample_ring layout;
	const u8 *producer;
	u64 *consumer;
	u64 head;
	u64 tail;
	struct urs_ring_parser *parser;
};

struct device_source {
	struct urs_live live;
	int fd;
	u64 round_end; /* later records wait for the next round */
	URS_VEC(struct ring) rings;
};

static struct device_source *device_of(struct urs_source *source)
{
	return container_of(source, struct device_source, live.source);
}

static void stop(struct urs_live *live)
{
	ioctl(device_of(&live->source)->fd, UREGSAMPLE_IOC_STOP);
}

static int next_round(struct urs_source *source, struct urs_round *round)
{
	struct device_source *device = device_of(source);

	if (!urs_live_begin_round(&device->live, stop, round))
		return 0;
	device->round_end = round->time;
	round->nr_partitions = device->rings.count;
	urs_vec_for_each(ring, &device->rings) {
		ring->head = __atomic_load_n((const u64 *)ring->producer,
					     __ATOMIC_ACQUIRE);
		round->bytes += ring->head - ring->tail;
	}
	return 1;
}

static int next_record(struct urs_source *source, u32 partition,
		       struct urs_record *record)
{
	struct device_source *device = device_of(source);
	struct ring *ring = &device->rings.items[partition];
	const u8 *data = ring->producer + ring->layout.data_offset;
	int found = 0;

	while (!found) {
		const struct uregsample_header *header =
			(const void *)(data + (ring->tail &
					       (ring->layout.data_size - 1)));

		__atomic_store_n(ring->consumer, ring->tail, __ATOMIC_RELEASE);
		if (ring->tail == ring->head ||
		    header->time > device->round_end)
			return 0;
		found = urs_ring_parse(ring->parser, header, record);
		ring->tail += header->size;
	}
	if (found < 0)
		return urs_fail(found,
				UREGSAMPLE_DEVICE
				": a malformed record from CPU %u",
				ring->layout.cpu);
	return found;
}

static void free_source(struct urs_source *source)
{
	struct device_source *device = device_of(source);

	urs_vec_for_each(ring, &device->rings) {
		if (ring->producer != MAP_FAILED)
			munmap((void *)ring->producer,
			       ring->layout.producer_size);
		if (ring->consumer != MAP_FAILED)
			munmap(ring->consumer, ring->layout.consumer_size);
		urs_ring_parser_free(ring->parser);
	}
	urs_vec_free(&device->rings);
	urs_close_indirect(&device->fd);
	urs_live_close(&device->live);
	free(device);
}

static const struct urs_source_ops device_ops = { next_round, next_record,
						  free_source };

static int map_rings(struct device_source *device,
		     const struct uregsample_info *info)
{
	struct epoll_event ready = { .events = EPOLLIN };

	for (u32 i = 0; i < info->ring_count; i++) {
		struct uregsample_ring layout = { sizeof(layout), i };
		struct ring *ring;

		if (ioctl(device->fd, UREGSAMPLE_IOC_RING, &layout))
			return urs_fail_errno(UREGSAMPLE_DEVICE ": ring %u", i);
		ring = urs_vec_push(&device->rings);
		*ring = (struct ring){ layout,
				       .parser = urs_ring_parser_new(info) };
		ring->producer = mmap(NULL, layout.producer_size, PROT_READ,
				      MAP_SHARED, device->fd,
				      (off_t)layout.producer_offset);
		ring->consumer = mmap(NULL, layout.consumer_size,
				      PROT_READ | PROT_WRITE, MAP_SHARED,
				      device->fd,
				      (off_t)layout.consumer_offset);
		if (ring->producer == MAP_FAILED ||
		    ring->consumer == MAP_FAILED)
			return urs_fail_errno(
				UREGSAMPLE_DEVICE ": cannot map ring %u", i);
	}
	if (epoll_ctl(device->live.epoll_fd, EPOLL_CTL_ADD, device->fd, &ready))
		return urs_fail_errno(UREGSAMPLE_DEVICE ": epoll_ctl");
	return 0;
}

static int start(struct device_source *device,
		 const struct urs_source_config *config)
{
	const struct urs_event_config *function =
		urs_event_list_find(&config->events, URS_EVENT_FUNCTION);
	struct urs_source *source = &device->live.source;
	struct uregsample_info info;
	int error = urs_device_configure(config, &device->fd, &info);

	error = error ?: urs_device_describe(&info, &source->info);
	error = error ?: map_rings(device, &info);
	if (!error)
		error = urs_sideband_open(config, true, device->live.epoll_fd,
					  &device->live.sideband);
	if (error)
		return error;
	if (function)
		snprintf(source->info.events[0].name,
			 sizeof(source->info.events[0].name), "%s",
			 function->function.name);
	source->start_time = urs_host_now();
	return urs_device_start(device->fd);
}

int urs_device_source_open(const struct urs_source_config *config,
			   struct urs_source **source)
{
	struct device_source *device = urs_new(struct device_source);
	int error;

	device->fd = -1;
	error = urs_live_init(&device->live, &device_ops, config, "device");
	error = error ?: start(device, config);
	if (error)
		free_source(&device->live.source);
	else
		*source = &device->live.source;
	return error;
}
