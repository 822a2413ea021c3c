/* SPDX-License-Identifier: GPL-2.0 */
/* The channels of one session, and the timer that reports their records. */
#ifndef URS_OUTPUT_H
#define URS_OUTPUT_H

#include "output/channel.h"

struct urs_output {
	struct urs_channel **channels; /* in the order of their CPUs */
	unsigned int count;
	u32 ring_size;
	bool finished;
	struct urs_wakeup wakeup;
	struct delayed_work timer;
	unsigned long timer_jiffies;
	struct work_struct *growth;
};

/*
 * @output is zeroed. Afterwards poll() may wait on it. @growth runs when a channel
 * wants a ring.
 */
void urs_output_init(struct urs_output *output, struct work_struct *growth);

/* How many rings @cpus need at least, if they share them. */
unsigned int urs_output_count_hosts(const struct cpumask *cpus);

/*
 * Creates a channel for each of @cpus, and chooses the hosts, whose rings the
 * caller allocates. Call urs_output_free() even on failure.
 */
int urs_output_alloc(struct urs_output *output,
		     const struct uregsample_info *info,
		     const struct cpumask *cpus, u32 wakeup_ms);

/* Waits for the growth, and queues it no more. The channels must have no writer. */
void urs_output_stop_growth(struct urs_output *output);

/* Frees the channels, which must have no writer. @output can be used again. */
void urs_output_free(struct urs_output *output);

void urs_output_start(struct urs_output *output);

/* Ends every ring at the time @now. The channels must have no writer. */
void urs_output_finish(struct urs_output *output, u64 now);

/* If this is true, the caller also sees the last record of every ring. */
static inline bool urs_output_is_finished(const struct urs_output *output)
{
	/* Pairs with urs_output_finish(). */
	return smp_load_acquire(&output->finished);
}

#endif /* URS_OUTPUT_H */
