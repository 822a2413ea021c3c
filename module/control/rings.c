// SPDX-License-Identifier: GPL-2.0
#include "capture/sampler.h"
#include "control/rings.h"

static int add_ring(struct urs_rings *rings, const struct urs_channel *channel)
{
	struct urs_sampler *sampler = rings->sampling->samplers[channel->cpu];
	int err = rings->sampling->recipes ?
			  urs_sampler_prepare_walks(sampler) :
			  0;

	rings->spare--;
	return err ?: urs_sampler_alloc_ring(sampler);
}

/* After a failure, the CPUs that are left go on sharing. */
static void add_wanted_rings(struct work_struct *work)
{
	struct urs_rings *rings = container_of(work, struct urs_rings, growth);
	unsigned int i;

	mutex_lock(&rings->lock);
	for (i = 0; i < rings->output->count; i++) {
		struct urs_channel *channel = rings->output->channels[i];

		if (!READ_ONCE(channel->wants_ring))
			continue;
		WRITE_ONCE(channel->wants_ring, false);
		if (!channel->has_ring && rings->spare > 0 &&
		    add_ring(rings, channel))
			rings->spare = 0;
	}
	mutex_unlock(&rings->lock);
}

void urs_rings_init(struct urs_rings *rings, struct urs_sampling *sampling,
		    struct urs_output *output)
{
	rings->sampling = sampling;
	rings->output = output;
	INIT_WORK(&rings->growth, add_wanted_rings);
	mutex_init(&rings->lock);
}

int urs_rings_alloc_hosts(struct urs_rings *rings)
{
	unsigned int i;
	int err = 0;

	rings->spare = rings->sampling->info.max_rings;
	for (i = 0; i < rings->output->count && !err; i++) {
		const struct urs_channel *channel = rings->output->channels[i];

		if (channel->host == channel)
			err = add_ring(rings, channel);
	}
	return err;
}
