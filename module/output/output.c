// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "output/output.h"
#include "output/sizing.h"

/* Tells readers of records that are too few to reach the watermark. */
static void on_timer(struct work_struct *work)
{
	struct urs_output *output =
		container_of(work, struct urs_output, timer.work);
	bool has_new_records = false;
	unsigned int i;

	for (i = 0; i < output->count; i++)
		has_new_records |= urs_channel_mark_ready(output->channels[i]);
	if (has_new_records)
		urs_wakeup_send(&output->wakeup);
	queue_delayed_work(system_dfl_wq, &output->timer,
			   output->timer_jiffies);
}

void urs_output_init(struct urs_output *output, struct work_struct *growth)
{
	output->growth = growth;
	urs_wakeup_init(&output->wakeup);
	INIT_DELAYED_WORK(&output->timer, on_timer);
}

unsigned int urs_output_count_hosts(const struct cpumask *cpus)
{
	unsigned int hosts = 0, cpu;
	int node;

	for_each_node(node) {
		unsigned int count = 0;

		for_each_cpu(cpu, cpus)
			count += cpu_to_node(cpu) == node;
		hosts += DIV_ROUND_UP(count, URS_CPUS_FOR_A_RING);
	}
	return hosts;
}

/* The host of the last CPU on @cpu's node, unless that has enough, or NULL. */
static struct urs_channel *find_host(const struct urs_output *output,
				     unsigned int cpu)
{
	unsigned int i = output->count, sharing = 0;

	while (i-- && sharing < URS_CPUS_FOR_A_RING - 1) {
		struct urs_channel *channel = output->channels[i];

		if (cpu_to_node(channel->cpu) != cpu_to_node(cpu))
			continue;
		if (channel->host == channel)
			return channel;
		sharing++;
	}
	return NULL;
}

int urs_output_alloc(struct urs_output *output,
		     const struct uregsample_info *info,
		     const struct cpumask *cpus, u32 wakeup_ms)
{
	unsigned int cpu;

	output->ring_size = info->ring_size;
	output->timer_jiffies = msecs_to_jiffies(wakeup_ms);
	output->channels = kcalloc(nr_cpu_ids, sizeof(void *), GFP_KERNEL);
	if (!output->channels)
		return -ENOMEM;
	for_each_cpu(cpu, cpus) {
		struct urs_channel *channel = urs_channel_create(
			info, cpu, &output->wakeup, output->growth);

		if (IS_ERR(channel))
			return PTR_ERR(channel);
		if (info->config_flags & UREGSAMPLE_CONFIG_SHARE_RINGS)
			channel->host = find_host(output, cpu) ?: channel;
		output->channels[output->count++] = channel;
	}
	return 0;
}

void urs_output_stop_growth(struct urs_output *output)
{
	unsigned int i;

	for (i = 0; i < output->count; i++)
		irq_work_sync(&output->channels[i]->wakeup_work);
	cancel_work_sync(output->growth);
}

void urs_output_free(struct urs_output *output)
{
	cancel_delayed_work_sync(&output->timer);
	while (output->count)
		urs_channel_destroy(output->channels[--output->count]);
	urs_wakeup_cancel(&output->wakeup);
	kfree(output->channels);
	output->channels = NULL;
}

void urs_output_start(struct urs_output *output)
{
	queue_delayed_work(system_dfl_wq, &output->timer,
			   output->timer_jiffies);
}

void urs_output_finish(struct urs_output *output, u64 now)
{
	unsigned int i;

	cancel_delayed_work_sync(&output->timer);
	for (i = 0; i < output->count; i++)
		urs_channel_leave_host(output->channels[i]);
	for (i = 0; i < output->count; i++)
		urs_channel_finish(output->channels[i], now);
	/* Pairs with urs_output_is_finished(). */
	smp_store_release(&output->finished, true);
	urs_wakeup_send(&output->wakeup);
}
