// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "base/reentry.h"
#include "output/channel.h"

/* Always left free, so that even a full ring can take its last LOST and STOP. */
#define FINAL_SIZE \
	(sizeof(struct uregsample_lost) + sizeof(struct uregsample_header))

/* What a full ring has left beside the largest sample: also one more LOST. */
#define SPARE_SIZE (FINAL_SIZE + sizeof(struct uregsample_lost))

/* The load of one wait for the lock, as a part of the ring's size. */
#define WAITS_FOR_A_RING 16

/* The bytes that the ring holds when it counts as full. */
static u64 capacity(const struct urs_channel *channel)
{
	return channel->ring.size - channel->max_sample_size - SPARE_SIZE;
}

/* The writer may hold a run queue's lock, so it cannot wake anyone itself. */
static void wake_readers(struct irq_work *work)
{
	struct urs_channel *channel =
		container_of(work, struct urs_channel, wakeup_work);

	urs_capture_begin();
	urs_wakeup_send(channel->wakeup);
	if (READ_ONCE(channel->wants_ring))
		queue_work(system_dfl_wq, channel->growth);
	urs_capture_end();
}

struct urs_channel *urs_channel_create(const struct uregsample_info *info,
				       unsigned int cpu,
				       struct urs_wakeup *wakeup,
				       struct work_struct *growth)
{
	int node = urs_node_of(cpu);
	struct urs_channel *channel;
	int err;

	channel = kzalloc_node(sizeof(*channel), GFP_KERNEL, node);
	if (!channel)
		return ERR_PTR(-ENOMEM);
	channel->cpu = cpu;
	channel->host = channel;
	channel->wakeup = wakeup;
	channel->growth = growth;
	raw_spin_lock_init(&channel->lock);
	channel->max_sample_size = info->stack_size + URS_MAX_SAMPLE_OVERHEAD;
	channel->wakeup_work = IRQ_WORK_INIT_HARD(wake_readers);
	err = urs_buffer_alloc_ends(&channel->buffer, &channel->ring,
				    info->ring_size, node);
	if (err) {
		urs_channel_destroy(channel);
		return ERR_PTR(err);
	}
	channel->wakeup_bytes = info->wakeup_bytes;
	/* Wake the reader before the rate has to be lowered. */
	if (info->config_flags & UREGSAMPLE_CONFIG_UNBIASED)
		channel->wakeup_bytes =
			min_t(u64, info->wakeup_bytes, capacity(channel) / 3);
	return channel;
}

int urs_channel_alloc_ring(struct urs_channel *channel)
{
	int err = urs_buffer_alloc_data(&channel->buffer, &channel->ring,
					urs_node_of(channel->cpu));

	/* Pairs with urs_channel_update_time(). */
	smp_store_release(&channel->has_ring, !err);
	return err;
}

void urs_channel_destroy(struct urs_channel *channel)
{
	irq_work_sync(&channel->wakeup_work);
	urs_buffer_free(&channel->buffer);
	kfree(channel);
}

u64 urs_channel_update_time(struct urs_channel *channel)
{
	/* This clock takes no lock, and so may step back a little. */
	u64 now = ktime_get_mono_fast_ns();

	/* Not elsewhere: records of one time keep their order only within a ring. */
	if (channel->host != channel && smp_load_acquire(&channel->has_ring))
		WRITE_ONCE(channel->host, channel);
	channel->time = max(channel->time, now);
	return channel->time;
}

unsigned int urs_channel_fill(const struct urs_channel *channel)
{
	s64 room = urs_ring_room(&READ_ONCE(channel->host)->ring);

	if (room < 0)
		return 0;
	return min_t(u64, URS_FILL_FULL,
		     (channel->ring.size - room) * URS_FILL_FULL /
			     capacity(channel));
}

/*
 * Each time that a ring takes a load of half its size within a second, the CPU
 * that is writing asks for a ring of its own. That is most likely the busiest.
 */
static void add_load(struct urs_channel *channel, u64 load)
{
	struct urs_channel *host = channel->host;
	bool is_recent = channel->time - host->load_since < NSEC_PER_SEC;

	host->load += load;
	if (is_recent && host->load < host->ring.size / 2)
		return;
	host->load = 0;
	host->load_since = channel->time;
	/* Once is enough: a ring that is refused now will never be granted. */
	if (is_recent && host != channel && !channel->has_asked) {
		channel->has_asked = true;
		WRITE_ONCE(channel->wants_ring, true);
		irq_work_queue(&channel->wakeup_work);
	}
}

void urs_channel_lock(struct urs_channel *channel)
	__acquires(&channel->host->lock)
{
	struct urs_channel *host = channel->host;
	bool is_taken = raw_spin_is_locked(&host->lock);

	raw_spin_lock(&host->lock);
	channel->time = max(channel->time, host->ring_time);
	host->ring_time = channel->time;
	if (is_taken)
		add_load(channel, host->ring.size / WAITS_FOR_A_RING);
}

void urs_channel_unlock(struct urs_channel *channel)
	__releases(&channel->host->lock)
{
	raw_spin_unlock(&channel->host->lock);
}

static void *head_of(const struct urs_channel *channel)
{
	return urs_ring_at(&channel->host->ring, channel->host->ring.head);
}

static void publish(struct urs_channel *channel,
		    enum uregsample_record_type type, size_t size)
{
	struct uregsample_header *header = head_of(channel);

	header->size = size;
	header->type = type;
	header->cpu = channel->cpu;
	header->time = channel->time;
	urs_ring_commit(&channel->host->ring, size);
}

static void report_losses(struct urs_channel *channel)
{
	memcpy(head_of(channel), &channel->unreported,
	       sizeof(channel->unreported));
	publish(channel, UREGSAMPLE_RECORD_LOST, sizeof(channel->unreported));
	memset(&channel->unreported, 0, sizeof(channel->unreported));
	channel->has_unreported = false;
}

void *urs_channel_reserve(struct urs_channel *channel, size_t size,
			  struct urs_room *output)
{
	s64 room = urs_ring_room(&channel->host->ring) - (s64)FINAL_SIZE;
	u8 *record;

	if (channel->has_unreported)
		room -= (s64)sizeof(channel->unreported);
	if (room < (s64)size)
		return NULL;
	if (channel->has_unreported)
		report_losses(channel);
	record = head_of(channel);
	output->next = record + size;
	output->end = record + room;
	return record;
}

void urs_channel_commit(struct urs_channel *channel,
			enum uregsample_record_type type, size_t size)
{
	struct urs_channel *host = channel->host;

	publish(channel, type, size);
	add_load(channel, size);
	if (host->ring.head - host->ready_by_size >= channel->wakeup_bytes) {
		WRITE_ONCE(host->ready_by_size, host->ring.head);
		irq_work_queue(&channel->wakeup_work);
	}
}

bool urs_channel_write(struct urs_channel *channel,
		       enum uregsample_record_type type, const void *record,
		       size_t size)
{
	struct urs_room rest;
	void *destination;

	urs_channel_lock(channel);
	destination = urs_channel_reserve(channel, size, &rest);
	if (destination) {
		memcpy(destination, record, size);
		urs_channel_commit(channel, type, size);
	}
	urs_channel_unlock(channel);
	return destination;
}

enum uregsample_loss urs_channel_loss_cause(const struct urs_channel *channel)
{
	return urs_ring_room(&channel->host->ring) < 0 ?
		       UREGSAMPLE_LOSS_BAD_TAIL :
		       UREGSAMPLE_LOSS_RING_FULL;
}

void urs_channel_lose(struct urs_channel *channel, enum uregsample_loss cause,
		      u64 samples, u64 period)
{
	channel->stats.lost[cause] += samples;
	channel->unreported.samples[cause] += samples;
	channel->unreported.period += period;
	channel->has_unreported = true;
}

void urs_channel_lose_weight(struct urs_channel *channel, u64 period,
			     u64 wait_ns)
{
	channel->unreported.period += period;
	channel->unreported.wait_ns += wait_ns;
	channel->has_unreported |= period || wait_ns;
}

void urs_channel_lose_switch_in(struct urs_channel *channel)
{
	channel->stats.lost_switch_ins++;
	channel->unreported.switch_ins++;
	channel->has_unreported = true;
}

void urs_channel_leave_host(struct urs_channel *channel)
{
	const struct uregsample_lost *lost = &channel->unreported;
	struct urs_channel *host = channel->host;
	unsigned int cause;

	channel->host = channel;
	if (channel->has_ring)
		return;
	for (cause = 0; cause < UREGSAMPLE_LOSS_CAUSES; cause++)
		host->unreported.samples[cause] += lost->samples[cause];
	host->unreported.period += lost->period;
	host->unreported.switch_ins += lost->switch_ins;
	host->unreported.wait_ns += lost->wait_ns;
	host->has_unreported |= channel->has_unreported;
}

void urs_channel_finish(struct urs_channel *channel, u64 now)
{
	/* The room is there unless the reader has corrupted its tail. */
	if (!channel->has_ring ||
	    urs_ring_room(&channel->ring) < (s64)FINAL_SIZE)
		return;
	channel->time = max3(channel->time, channel->ring_time, now);
	if (channel->has_unreported)
		report_losses(channel);
	publish(channel, UREGSAMPLE_RECORD_STOP,
		sizeof(struct uregsample_header));
}

bool urs_channel_mark_ready(struct urs_channel *channel)
{
	u64 head = urs_ring_head(&channel->ring);
	bool is_new = head != channel->ready_by_age &&
		      head != urs_ring_tail(&channel->ring);

	WRITE_ONCE(channel->ready_by_age, head);
	return is_new;
}

bool urs_channel_is_ready(const struct urs_channel *channel)
{
	u64 tail = urs_ring_tail(&channel->ring);

	return tail < READ_ONCE(channel->ready_by_size) ||
	       tail < READ_ONCE(channel->ready_by_age);
}

void urs_channel_add_stats(const struct urs_channel *channel,
			   struct uregsample_stats *sum)
{
	const struct uregsample_stats *stats = &channel->stats;
	unsigned int cause;

	sum->taken += READ_ONCE(stats->taken);
	sum->delivered += READ_ONCE(stats->delivered);
	for (cause = 0; cause < UREGSAMPLE_LOSS_CAUSES; cause++)
		sum->lost[cause] += READ_ONCE(stats->lost[cause]);
	sum->lost_switch_ins += READ_ONCE(stats->lost_switch_ins);
	sum->skipped += READ_ONCE(stats->skipped);
	sum->throttles += READ_ONCE(stats->throttles);
	sum->ring_bytes += urs_ring_head(&channel->ring);
	sum->stack_bytes += READ_ONCE(stats->stack_bytes);
	sum->busy_ns += READ_ONCE(stats->busy_ns);
}
