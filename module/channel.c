// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "channel.h"
#include "params.h"
#include "session.h"

/* Always left free, so that even a full ring can tell its losses and end. */
#define FINAL_SIZE \
	(sizeof(struct uregsample_lost) + sizeof(struct uregsample_header))

/* The time that all sessions together take from each CPU. */
static DEFINE_PER_CPU(struct urs_bucket, machine_time);

/* The writer may hold a run queue's lock, so it cannot wake anyone itself. */
static void wake_readers(struct irq_work *work)
{
	urs_session_wake(
		container_of(work, struct urs_channel, wakeup)->session);
}

static void init_governors(struct urs_channel *channel)
{
	const struct uregsample_info *info = &channel->session->info;
	struct urs_bucket *shared = per_cpu_ptr(&machine_time, channel->cpu);
	unsigned int kind;

	WRITE_ONCE(shared->income,
		   clamp_t(u32, READ_ONCE(urs_params.max_cpu_budget), 1,
			   URS_WHOLE_BUDGET));
	channel->time_bucket.income = info->cpu_budget;
	for (kind = 0; kind < URS_KINDS; kind++) {
		urs_governor_init(&channel->governors[kind], info->max_rate,
				  &channel->time_bucket,
				  info->max_rate ? shared : NULL);
		channel->reported_divisors[kind] = 1;
	}
}

static int alloc_memory(struct urs_channel *channel, int node)
{
	const struct uregsample_info *info = &channel->session->info;

	if (info->cache_size) {
		int err = urs_buffer_alloc_plain(
			&channel->cache, urs_delta_memory(info->cache_size),
			node);

		if (err)
			return err;
	}
	urs_delta_init(&channel->delta, channel->cache.address,
		       info->cache_size);
	return urs_buffer_alloc(&channel->buffer, &channel->ring,
				info->ring_size, node);
}

struct urs_channel *urs_channel_create(struct urs_session *session,
				       unsigned int cpu)
{
	int node = urs_node_of(cpu);
	struct urs_channel *channel;
	int err;

	channel = kzalloc_node(sizeof(*channel), GFP_KERNEL, node);
	if (!channel)
		return ERR_PTR(-ENOMEM);
	channel->session = session;
	channel->cpu = cpu;
	channel->wakeup = IRQ_WORK_INIT_HARD(wake_readers);
	init_governors(channel);
	err = alloc_memory(channel, node);
	if (err) {
		urs_channel_destroy(channel);
		return ERR_PTR(err);
	}
	return channel;
}

void urs_channel_destroy(struct urs_channel *channel)
{
	irq_work_sync(&channel->wakeup);
	urs_buffer_free(&channel->buffer);
	urs_buffer_free(&channel->cache);
	kfree(channel);
}

u64 urs_channel_tick(struct urs_channel *channel)
{
	/* This clock takes no lock, and for that may step back a little. */
	u64 now = ktime_get_mono_fast_ns();

	channel->time = max(channel->time, now);
	return channel->time;
}

static void *head_of(const struct urs_channel *channel)
{
	return urs_ring_at(&channel->ring, channel->ring.head);
}

static void publish(struct urs_channel *channel,
		    enum uregsample_record_type type, size_t size)
{
	struct uregsample_header *header = head_of(channel);

	header->size = size;
	header->type = type;
	header->cpu = channel->cpu;
	header->time = channel->time;
	urs_ring_commit(&channel->ring, size);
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
	s64 room = urs_ring_room(&channel->ring) - (s64)FINAL_SIZE;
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

static void announce_by_size(struct urs_channel *channel)
{
	WRITE_ONCE(channel->announced_by_size, channel->ring.head);
	irq_work_queue(&channel->wakeup);
}

void urs_channel_commit(struct urs_channel *channel,
			enum uregsample_record_type type, size_t size)
{
	publish(channel, type, size);
	if (channel->ring.head - channel->announced_by_size >=
	    channel->session->info.wakeup_bytes)
		announce_by_size(channel);
}

bool urs_channel_write(struct urs_channel *channel,
		       enum uregsample_record_type type, const void *record,
		       size_t size)
{
	struct urs_room rest;
	void *place = urs_channel_reserve(channel, size, &rest);

	if (!place)
		return false;
	memcpy(place, record, size);
	urs_channel_commit(channel, type, size);
	return true;
}

enum uregsample_loss urs_channel_loss_cause(const struct urs_channel *channel)
{
	return urs_ring_room(&channel->ring) < 0 ? UREGSAMPLE_LOSS_BAD_TAIL :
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

void urs_channel_lose_switch_in(struct urs_channel *channel)
{
	channel->stats.lost_switch_ins++;
	channel->unreported.switch_ins++;
	channel->has_unreported = true;
}

void urs_channel_finish(struct urs_channel *channel, u64 now)
{
	/* Only a reader that has spoilt its tail goes without. */
	if (urs_ring_room(&channel->ring) < (s64)FINAL_SIZE)
		return;
	channel->time = max(channel->time, now);
	if (channel->has_unreported)
		report_losses(channel);
	publish(channel, UREGSAMPLE_RECORD_STOP,
		sizeof(struct uregsample_header));
}

bool urs_channel_announce(struct urs_channel *channel)
{
	u64 head = urs_ring_head(&channel->ring);
	bool news = head != channel->announced_by_age &&
		    head != urs_ring_tail(&channel->ring);

	WRITE_ONCE(channel->announced_by_age, head);
	return news;
}

bool urs_channel_is_ready(const struct urs_channel *channel)
{
	u64 tail = urs_ring_tail(&channel->ring);

	return tail < READ_ONCE(channel->announced_by_size) ||
	       tail < READ_ONCE(channel->announced_by_age);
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
