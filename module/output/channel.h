/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's output of one session: its ring, and the counts of what was written
 * to it and what was lost.
 *
 * The writer is that CPU with interrupts off, never in an NMI. So there is one
 * writer at a time, and no lock. Once every trigger has stopped, the writer is
 * the task that stopped them.
 */
#ifndef URS_CHANNEL_H
#define URS_CHANNEL_H

#include <linux/irq_work.h>

#include "output/buffer.h"
#include "output/wakeup.h"

/* What a sample takes at most, besides its stack bytes. */
#define URS_MAX_SAMPLE_OVERHEAD 4096U
/* The result of urs_channel_fill() for a ring that may lack room for a sample. */
#define URS_FILL_FULL 12U

struct urs_channel {
	unsigned int cpu;
	struct urs_ring ring;
	u32 max_sample_size;
	u64 time; /* of the records being written */
	struct uregsample_stats stats;
	struct uregsample_lost unreported;
	bool has_unreported;

	/* poll() reports the ring while its tail is before either position. */
	u64 ready_by_size;
	u64 ready_by_age;
	u32 wakeup_bytes;
	struct irq_work wakeup_work;
	struct urs_wakeup *wakeup;

	struct urs_buffer buffer;
};

/* Returns an ERR_PTR() on failure. */
struct urs_channel *urs_channel_create(const struct uregsample_info *info,
				       unsigned int cpu,
				       struct urs_wakeup *wakeup);
void urs_channel_destroy(struct urs_channel *channel);

/* Reads the clock for the records that follow. */
u64 urs_channel_update_time(struct urs_channel *channel);

/*
 * How full the ring is, from 0 to URS_FILL_FULL. Below that, any sample fits. A
 * ring with an invalid tail counts as empty, as a lower rate would not help it.
 */
unsigned int urs_channel_fill(const struct urs_channel *channel);

/*
 * Starts a record of at least @size bytes, and sets @output to the free room
 * after them. Returns NULL if the ring is full. A record that is never committed
 * leaves the ring unchanged.
 */
void *urs_channel_reserve(struct urs_channel *channel, size_t size,
			  struct urs_room *output);
void urs_channel_commit(struct urs_channel *channel,
			enum uregsample_record_type type, size_t size);

/* Writes @size bytes of @record, with a header filled in, if there is room. */
bool urs_channel_write(struct urs_channel *channel,
		       enum uregsample_record_type type, const void *record,
		       size_t size);

/* Why urs_channel_reserve() found no room. */
enum uregsample_loss urs_channel_loss_cause(const struct urs_channel *channel);
void urs_channel_lose(struct urs_channel *channel, enum uregsample_loss cause,
		      u64 samples, u64 period);
/* Weight that no sample will carry: of events, or of waits in nanoseconds. */
void urs_channel_lose_weight(struct urs_channel *channel, u64 period,
			     u64 wait_ns);
void urs_channel_lose_switch_in(struct urs_channel *channel);

/* Writes the last records. */
void urs_channel_finish(struct urs_channel *channel, u64 now);

/* The rest is for any CPU, in process context. */

/* Marks all records as ready. Returns whether any unread one was not before. */
bool urs_channel_mark_ready(struct urs_channel *channel);
bool urs_channel_is_ready(const struct urs_channel *channel);
void urs_channel_add_stats(const struct urs_channel *channel,
			   struct uregsample_stats *sum);

#endif /* URS_CHANNEL_H */
