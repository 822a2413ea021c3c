/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one session needs to take samples on one CPU. Only the writer of the
 * channel uses it: see output/channel.h.
 */
#ifndef URS_SAMPLER_H
#define URS_SAMPLER_H

#include "capture/governor.h"
#include "capture/snapshot.h"
#include "capture/stack.h"
#include "output/channel.h"

#define URS_KINDS (UREGSAMPLE_KIND_OFF_CPU + 1)

struct urs_sampler {
	const struct urs_sampling *sampling;
	struct urs_channel *channel;
	unsigned int cpu;

	struct urs_governor governors[URS_KINDS];
	u32 reported_divisors[URS_KINDS];
	struct urs_bucket time_bucket;

	/* These mirror the reader of its ring: see urs_sampler_of_ring(). */
	struct urs_delta delta;
	struct urs_buffer cache;
	struct urs_walk_writer *walks; /* NULL until there is a recipe */
	struct urs_buffer walk_memory;

	/* Scratch space, too large for an interrupt's stack. */
	struct urs_snapshot snapshot;
	struct urs_user_regs user;
	struct urs_stack stack;
};

/*
 * @machine_budget becomes the limit of all sessions on the channel's CPU, in
 * thousandths of its time. Returns an ERR_PTR() on failure.
 */
struct urs_sampler *urs_sampler_create(const struct urs_sampling *sampling,
				       struct urs_channel *channel,
				       u32 machine_budget);

/* Lets @sampler run recipes. It may be taking samples meanwhile. */
int urs_sampler_prepare_walks(struct urs_sampler *sampler);

/* Gives the sampler's channel a ring of its own, and what goes with it. One try. */
int urs_sampler_alloc_ring(struct urs_sampler *sampler);

/* The sampler of the ring that @sampler writes to. Hold urs_channel_lock(). */
static inline struct urs_sampler *
urs_sampler_of_ring(const struct urs_sampler *sampler)
{
	return sampler->sampling->samplers[sampler->channel->host->cpu];
}

/* Reports the weight of the events that were skipped since the last sample. */
void urs_sampler_finish(struct urs_sampler *sampler);
void urs_sampler_destroy(struct urs_sampler *sampler);

#endif /* URS_SAMPLER_H */
