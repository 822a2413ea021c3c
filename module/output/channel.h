/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's output of one session: its ring, and the counts of what was written
 * and what was lost. With SHARE_RINGS a ring has no data pages until its CPU is
 * busy. Until then the channel writes to the ring of another, its host.
 *
 * The writer is that CPU with interrupts off, never in an NMI. So a channel has
 * one writer at a time, and only the ring needs a lock. Once every trigger has
 * stopped, the writer is the task that stopped them.
 */
#ifndef URS_CHANNEL_H
#define URS_CHANNEL_H

#include <linux/irq_work.h>
#include <linux/spinlock.h>

#include "output/buffer.h"
#include "output/wakeup.h"

/* What a sample takes at most, besides its stack bytes. */
#define URS_MAX_SAMPLE_OVERHEAD 4096U
/* The result of urs_channel_fill() for a ring that may lack room for a sample. */
#define URS_FILL_FULL 12U

struct urs_channel {
	unsigned int cpu;
	struct urs_channel *host; /* whose ring it writes to; may be itself */
	u32 max_sample_size;
	u64 time; /* of the records being written */
	struct uregsample_stats stats;
	struct uregsample_lost unreported;
	bool has_unreported;
	bool wants_ring; /* its host's is too busy */
	bool has_asked; /* wants_ring has been set before */
	bool has_ring; /* its own has data pages */
	u32 wakeup_bytes;
	struct irq_work wakeup_work;
	struct urs_wakeup *wakeup;
	struct work_struct *growth; /* serves wants_ring */

	/* Nests in any lock, and protects the fields below from other writers. */
	raw_spinlock_t lock ____cacheline_aligned;
	struct urs_ring ring;
	u64 ring_time; /* of its last record */
	u64 load; /* bytes, and their equivalent for waits on the lock */
	u64 load_since;
	/* poll() reports the ring while its tail is before either position. */
	u64 ready_by_size;
	u64 ready_by_age;

	struct urs_buffer buffer;
};

/* The caller chooses its host. Returns an ERR_PTR() on failure. */
struct urs_channel *urs_channel_create(const struct uregsample_info *info,
				       unsigned int cpu,
				       struct urs_wakeup *wakeup,
				       struct work_struct *growth);
/* Makes the channel its own host, from its next reading of the clock. One try. */
int urs_channel_alloc_ring(struct urs_channel *channel);
void urs_channel_destroy(struct urs_channel *channel);

/* Reads the clock for the records that follow. */
u64 urs_channel_update_time(struct urs_channel *channel);

/*
 * How full the ring is, from 0 to URS_FILL_FULL. Below that, any sample fits. A
 * ring with an invalid tail counts as empty, as a lower rate would not help it.
 */
unsigned int urs_channel_fill(const struct urs_channel *channel);

/* Around urs_channel_reserve() and the commit. Wake no task in between. */
void urs_channel_lock(struct urs_channel *channel);
void urs_channel_unlock(struct urs_channel *channel);

/*
 * Starts a record of at least @size bytes, and sets @output to the free room
 * after them. Returns NULL if the ring is full. A record that is never committed
 * leaves the ring unchanged.
 */
void *urs_channel_reserve(struct urs_channel *channel, size_t size,
			  struct urs_room *output);
void urs_channel_commit(struct urs_channel *channel,
			enum uregsample_record_type type, size_t size);

/* Writes @size bytes of @record, with a header filled in, if they fit. Locks. */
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

/* Leaves what the channel has not reported to its host. Comes before finishing. */
void urs_channel_leave_host(struct urs_channel *channel);
/* Writes the last records of the channel's own ring. */
void urs_channel_finish(struct urs_channel *channel, u64 now);

/* The rest is for any CPU, in process context. */

/* Marks all records as ready. Returns whether any unread one was not before. */
bool urs_channel_mark_ready(struct urs_channel *channel);
bool urs_channel_is_ready(const struct urs_channel *channel);
void urs_channel_add_stats(const struct urs_channel *channel,
			   struct uregsample_stats *sum);

#endif /* URS_CHANNEL_H */
