// SPDX-License-Identifier: GPL-2.0
#include "source/device/source.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/file.h"
#include "source/device/recipes.h"
#include "source/device/heap.h"
#include "source/device/record.h"
#include "source/device/session.h"
#include "source/device/verbose.h"
#include "source/live.h"

struct ring {
	struct uregsample_ring layout;
	const u8 *producer;
	u64 *consumer;
	u64 tail;
	struct urs_ring_parser *parser;
};

struct session {
	int fd;
	u32 first_event; /* index in the source's events */
};

struct device_source {
	struct urs_live live;
	URS_VEC(struct session) sessions;
	URS_VEC(struct ring) rings; /* of all sessions */
	struct urs_recipes recipes;
	FILE *capture;
	bool verbose;
};

static struct device_source *device_of(struct urs_live *live)
{
	return container_of(live, struct device_source, live);
}

static int enable(struct urs_live *live)
{
	urs_vec_for_each(session, &device_of(live)->sessions) {
		int error = urs_device_start(session->fd);

		if (error)
			return error;
	}
	return 0;
}

static void disable(struct urs_live *live)
{
	urs_vec_for_each(session, &device_of(live)->sessions)
		ioctl(session->fd, UREGSAMPLE_IOC_STOP);
}

static u64 head_of(const struct ring *ring)
{
	return __atomic_load_n((const u64 *)ring->producer, __ATOMIC_ACQUIRE);
}

/* The ring is mapped twice in a row, so what it holds never wraps. */
static const u8 *oldest_record(const struct ring *ring)
{
	return ring->producer + ring->layout.data_offset +
	       (ring->tail & (ring->layout.data_size - 1));
}

/* Each ring gets a share of @limit that goes by how much it holds. */
static u64 time_of_size(struct urs_live *live, u64 limit)
{
	u64 total = 0, time = UINT64_MAX;

	urs_vec_for_each(ring, &device_of(live)->rings)
		total += head_of(ring) - ring->tail;
	if (total <= limit)
		return time;
	urs_vec_for_each(ring, &device_of(live)->rings) {
		u64 filled = head_of(ring) - ring->tail;

		for (u64 size = 0; size < filled;) {
			const struct uregsample_header *header =
				(const void *)(oldest_record(ring) + size);

			size += header->size;
			if (size > filled * limit / total) {
				time = urs_min(time, header->time);
				break;
			}
		}
	}
	return time;
}

static void copy_ring(struct ring *ring, struct urs_ring_copy *copy)
{
	u64 head = head_of(ring);
	const u8 *data = oldest_record(ring);
	size_t size = 0;

	while (size < head - ring->tail) {
		const struct uregsample_header *header =
			(const void *)(data + size);

		if (header->time > copy->time)
			break;
		size += header->size;
	}
	if (!size)
		return;
	memcpy(urs_vec_extend(&copy->bytes, size), data, size);
	ring->tail += size;
	__atomic_store_n(ring->consumer, ring->tail, __ATOMIC_RELEASE);
}

static void copy_rings(struct urs_live *live, struct urs_ring_copy *copy)
{
	/* First, so that every free finds its sample. They join the first ring's. */
	if (live->source.info.events[0].kind == URS_EVENT_HEAP)
		urs_device_copy_frees(live->source.heap_fd, copy);
	urs_vec_for_each(ring, &device_of(live)->rings) {
		copy_ring(ring, copy);
		urs_ring_copy_end_partition(copy);
	}
}

static int parse(struct urs_live *live, u32 index, struct urs_cursor *bytes,
		 struct urs_record *record)
{
	struct ring *ring = &device_of(live)->rings.items[index];
	const struct uregsample_header *header = (const void *)bytes->at;
	int found = urs_ring_parse(ring->parser, header, record);

	urs_cursor_take(bytes, header->size);
	if (device_of(live)->capture)
		fwrite(header, header->size, 1, device_of(live)->capture);
	if (found < 0)
		return urs_fail(found,
				UREGSAMPLE_DEVICE
				": a malformed record from CPU %u",
				ring->layout.cpu);
	return found;
}

static void free_device(struct urs_live *live)
{
	struct device_source *device = device_of(live);

	urs_vec_for_each(ring, &device->rings) {
		if (ring->producer != MAP_FAILED)
			munmap((void *)ring->producer,
			       ring->layout.producer_size);
		if (ring->consumer != MAP_FAILED)
			munmap(ring->consumer, ring->layout.consumer_size);
		urs_ring_parser_free(ring->parser);
	}
	urs_vec_for_each(session, &device->sessions) {
		if (device->verbose && live->thread)
			urs_device_print_stats(
				live->source.info.events[session->first_event]
					.name,
				session->fd);
		close(session->fd);
	}
	urs_vec_free(&device->rings);
	urs_vec_free(&device->recipes.sessions);
	urs_vec_free(&device->sessions);
	free(device);
}

/* An older module refuses it, and its windows stay as they are. */
static void set_stack_top(struct urs_source *source,
			  const struct uregsample_stack_top *stack)
{
	struct device_source *device =
		container_of(source, struct device_source, live.source);

	urs_vec_for_each(session, &device->sessions)
		ioctl(session->fd, UREGSAMPLE_IOC_STACK_TOP, stack);
}

static const struct urs_live_ops device_ops = {
	.name = "device",
	.enable = enable,
	.disable = disable,
	.time_of_size = time_of_size,
	.copy = copy_rings,
	.parse = parse,
	.free = free_device,
};

static int map_rings(struct device_source *device,
		     const struct session *session,
		     const struct uregsample_info *info)
{
	struct epoll_event ready = { .events = EPOLLIN };

	for (u32 i = 0; i < info->ring_count; i++) {
		struct uregsample_ring layout = { sizeof(layout), i };
		struct ring *ring;

		if (ioctl(session->fd, UREGSAMPLE_IOC_RING, &layout))
			return urs_fail_errno(UREGSAMPLE_DEVICE ": ring %u", i);
		ring = urs_vec_push(&device->rings);
		*ring = (struct ring){ layout,
				       .parser = urs_ring_parser_new(
					       info, session->first_event) };
		ring->producer = mmap(NULL, layout.producer_size, PROT_READ,
				      MAP_SHARED, session->fd,
				      (off_t)layout.producer_offset);
		ring->consumer = mmap(NULL, layout.consumer_size,
				      PROT_READ | PROT_WRITE, MAP_SHARED,
				      session->fd,
				      (off_t)layout.consumer_offset);
		if (ring->producer == MAP_FAILED ||
		    ring->consumer == MAP_FAILED)
			return urs_fail_errno(
				UREGSAMPLE_DEVICE ": cannot map ring %u", i);
	}
	device->live.ring_bytes +=
		(u64)info->ring_size * (info->max_rings ?: info->ring_count);
	if (epoll_ctl(device->live.epoll_fd, EPOLL_CTL_ADD, session->fd,
		      &ready))
		return urs_fail_errno(UREGSAMPLE_DEVICE ": epoll_ctl");
	return 0;
}

/* Starts the capture as read() would. Its owner checks for write errors. */
static int begin_capture(struct device_source *device, FILE *capture,
			 const struct uregsample_info *info)
{
	const struct uregsample_info_record record = {
		{ sizeof(record), UREGSAMPLE_RECORD_INFO }, *info
	};

	if (device->capture || info->event == UREGSAMPLE_EVENT_HEAP)
		return urs_fail(
			-EINVAL,
			"a raw capture holds one event besides the waits, and no heap");
	device->capture = capture;
	fwrite(&record, sizeof(record), 1, capture);
	return 0;
}

/* Opens a session for @count of the events, from @first on. */
static int add_session(struct device_source *device,
		       const struct urs_source_config *config, u32 first,
		       u32 count)
{
	struct urs_source_info *source = &device->live.source.info;
	struct session session = { .first_event = first };
	char *name = source->events[first].name;
	struct urs_source_config part = *config;
	struct uregsample_info info;
	int error;

	part.events.count = count;
	memcpy(part.events.items, &config->events.items[first],
	       count * sizeof(*part.events.items));
	error = urs_device_configure(&part, &session.fd, &info);
	if (!error) {
		*urs_vec_push(&device->sessions) = session;
		error = urs_device_describe(&info, source);
	}
	if (count)
		urs_event_list_name(&config->events, first, name);
	if (error && count < config->events.count)
		return urs_fail(error, "%s: %s", name, urs_error_text());
	if (error)
		return error;
	if (info.features & UREGSAMPLE_FEATURE_RECIPES) {
		*urs_vec_push(&device->recipes.sessions) = session.fd;
		source->recipes = &device->recipes;
	}
	if (info.event == UREGSAMPLE_EVENT_HEAP)
		device->live.source.heap_fd = session.fd;
	if (info.missing_cpus)
		urs_warn("%s is not sampled on %u CPUs, whose PMU lacks it",
			 name, info.missing_cpus);
	if (config->verbose)
		urs_device_print_session(name, &info);
	if (config->capture)
		error = begin_capture(device, config->capture, &info);
	return error ?: map_rings(device, &session, &info);
}

/* A session has one event, and may have the waits too. */
static int add_sessions(struct device_source *device,
			const struct urs_source_config *config)
{
	const struct urs_event_list *events = &config->events;
	int error = 0;

	if (!events->count ||
	    (events->count == 2 && events->items[0].kind == URS_EVENT_COUNTER &&
	     events->items[1].kind == URS_EVENT_OFF_CPU))
		return add_session(device, config, 0, events->count);
	for (u32 i = 0; i < events->count && !error; i++)
		error = add_session(device, config, i, 1);
	return error;
}

static void prepare(struct urs_live *live,
		    const struct urs_source_config *config)
{
	size_t count;
	urs_autofree struct urs_change *changes =
		urs_sideband_first_changes(live->sideband, &count);

	config->prepare(&live->source.info, changes, count,
			config->prepare_data);
}

int urs_device_source_open(const struct urs_source_config *config,
			   struct urs_source **source)
{
	struct device_source *device = urs_new(struct device_source);
	struct urs_live *live = &device->live;
	int error = urs_live_init(live, &device_ops, config);

	live->source.set_stack_top = set_stack_top;
	device->verbose = config->verbose;
	error = error ?:
			urs_sideband_open(config, NULL, live->epoll_fd,
					  &live->sideband);
	error = error ?: add_sessions(device, config);
	if (!error && config->prepare && live->source.info.recipes)
		prepare(live, config);
	error = error ?: urs_live_start(live, config);
	if (error)
		urs_source_free(&live->source);
	else
		*source = &live->source;
	return error;
}

u64 urs_device_source_busy_ns(struct urs_source *source)
{
	struct device_source *device =
		container_of(source, struct device_source, live.source);
	u64 total = 0;

	urs_vec_for_each(session, &device->sessions) {
		struct uregsample_stats stats = { .size = sizeof(stats) };

		ioctl(session->fd, UREGSAMPLE_IOC_STATS, &stats);
		total += stats.busy_ns;
	}
	return total;
}
