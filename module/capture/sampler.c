// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "capture/sampler.h"

/* The time that all sessions together take from each CPU. */
static DEFINE_PER_CPU(struct urs_bucket, machine_time);

static void init_governors(struct urs_sampler *sampler, u32 machine_budget)
{
	const struct uregsample_info *info = &sampler->sampling->info;
	struct urs_bucket *shared = per_cpu_ptr(&machine_time, sampler->cpu);
	unsigned int kind;

	WRITE_ONCE(shared->refill,
		   clamp_t(u32, machine_budget, 1, URS_WHOLE_BUDGET));
	sampler->time_bucket.refill = info->cpu_budget;
	for (kind = 0; kind < URS_KINDS; kind++) {
		urs_governor_init(&sampler->governors[kind], info->max_rate,
				  &sampler->time_bucket,
				  info->max_rate ? shared : NULL);
		/* A wait is thinned on two CPUs, whose draws must be unrelated. */
		sampler->governors[kind].random = get_random_u32();
		sampler->reported_divisors[kind] = 1;
	}
	sampler->governors[UREGSAMPLE_KIND_OFF_CPU].is_for_waits = true;
}

struct urs_sampler *urs_sampler_create(const struct urs_sampling *sampling,
				       struct urs_channel *channel,
				       u32 machine_budget)
{
	int node = urs_node_of(channel->cpu);
	struct urs_sampler *sampler;

	sampler = kzalloc_node(sizeof(*sampler), GFP_KERNEL, node);
	if (!sampler)
		return ERR_PTR(-ENOMEM);
	sampler->sampling = sampling;
	sampler->channel = channel;
	sampler->cpu = channel->cpu;
	init_governors(sampler, machine_budget);
	return sampler;
}

int urs_sampler_alloc_ring(struct urs_sampler *sampler)
{
	u32 cache_size = sampler->sampling->info.cache_size;
	int node = urs_node_of(sampler->cpu);

	if (cache_size) {
		int err = urs_buffer_alloc_plain(
			&sampler->cache, urs_delta_memory(cache_size), node);

		if (err)
			return err;
	}
	urs_delta_init(&sampler->delta, sampler->cache.address, cache_size);
	return urs_channel_alloc_ring(sampler->channel);
}

int urs_sampler_prepare_walks(struct urs_sampler *sampler)
{
	u32 stack_size = sampler->sampling->info.stack_size;
	struct urs_buffer memory = {};
	int err;

	if (sampler->walks)
		return 0;
	err = urs_buffer_alloc_plain(&memory, urs_walk_writer_size(stack_size),
				     urs_node_of(sampler->cpu));
	if (err) {
		urs_buffer_free(&memory);
		return err;
	}
	urs_walk_writer_init(memory.address, stack_size);
	sampler->walk_memory = memory;
	/* Pairs with build() in sample.c. */
	smp_store_release(&sampler->walks, memory.address);
	return 0;
}

void urs_sampler_finish(struct urs_sampler *sampler)
{
	urs_channel_lose_weight(
		sampler->channel,
		sampler->governors[UREGSAMPLE_KIND_EVENT].period, 0);
}

void urs_sampler_destroy(struct urs_sampler *sampler)
{
	urs_buffer_free(&sampler->walk_memory);
	urs_buffer_free(&sampler->cache);
	kfree(sampler);
}
