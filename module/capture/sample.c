// SPDX-License-Identifier: GPL-2.0
#include <linux/bitops.h>
#include <linux/timekeeping.h>

#include "capture/return_probes.h"
#include "capture/sample.h"
#include "capture/signal_delivery.h"
#include "capture/sigreturn.h"
#include "capture/uprobe_trap.h"

/* The fixed parts of a sample, three sets of registers and a call chain. */
#define MAX_SIZE_BEFORE_WINDOWS                 \
	(sizeof(struct uregsample_sample) +     \
	 sizeof(struct uregsample_allocation) + \
	 (3 * (1 + URS_MAX_REGS) + UREGSAMPLE_MAX_CHAIN + 1) * sizeof(u64))

/* A window has a header, and at most two runs that no kept bytes pay for. */
#define MAX_WINDOW_OVERHEAD \
	(sizeof(struct uregsample_window) + 2 * sizeof(struct uregsample_run))

static_assert(MAX_SIZE_BEFORE_WINDOWS +
		      UREGSAMPLE_MAX_WINDOWS * MAX_WINDOW_OVERHEAD +
		      sizeof(u64) +
		      UREGSAMPLE_MAX_RETURN_PROBES *
			      sizeof(struct uregsample_return_probe) <=
	      URS_MAX_SAMPLE_OVERHEAD);

static bool is_unbiased(const struct urs_sampler *sampler)
{
	return sampler->sampling->info.config_flags &
	       UREGSAMPLE_CONFIG_UNBIASED;
}

static enum uregsample_user read_user_regs(const struct urs_snapshot *snapshot,
					   struct urs_user_regs *user)
{
	enum uregsample_user reason;

	if (snapshot->task != current && !snapshot->asleep)
		return snapshot->sample.user ?: UREGSAMPLE_USER_SWITCHED;
	reason = urs_classify_task(snapshot->task);
	if (!reason)
		reason = urs_arch_user_regs(snapshot->task, snapshot->in_kernel,
					    user);
	if (reason == UREGSAMPLE_USER_FRAME_BUSY && snapshot->task == current)
		return urs_sigreturn_user_regs(user);
	if (!reason &&
	    urs_uprobe_trap_is_open(snapshot->task, snapshot->in_kernel, user))
		reason = UREGSAMPLE_USER_FRAME_BUSY;
	if (!reason && snapshot->in_kernel)
		reason = urs_signal_delivery_check(snapshot->task, user);
	return reason;
}

static u64 *put_regs(u64 *next, const struct urs_reg_set *regs, u64 wanted)
{
	u64 mask = regs->mask & wanted;

	*next++ = mask;
	for (; mask; mask &= mask - 1)
		*next++ = regs->value[__ffs64(mask)];
	return next;
}

/* Writes all but the windows. Returns where those go. */
static void *put_before_windows(struct uregsample_sample *sample,
				const struct urs_snapshot *snapshot,
				enum uregsample_user reason,
				const struct urs_user_regs *user,
				const struct uregsample_info *info)
{
	u64 *next = (u64 *)(sample + 1);
	unsigned int i;

	*sample = snapshot->sample;
	sample->user = reason;
	if (sample->flags & UREGSAMPLE_SAMPLE_ALLOCATION) {
		*(struct uregsample_allocation *)next = snapshot->allocation;
		next += sizeof(snapshot->allocation) / sizeof(*next);
	}
	if (reason == UREGSAMPLE_USER_PRESENT) {
		sample->flags |= UREGSAMPLE_SAMPLE_USER_REGS |
				 (user->compat ? UREGSAMPLE_SAMPLE_COMPAT : 0);
		sample->abi = user->abi;
		sample->syscall = user->syscall;
		sample->chain[UREGSAMPLE_CONTEXT_USER] = 1;
		next = put_regs(next, &user->regs, info->user_regs);
	}
	if (snapshot->sample.flags & UREGSAMPLE_SAMPLE_INTERRUPTED_REGS)
		next = put_regs(next, &snapshot->interrupted,
				info->interrupted_regs);
	if (snapshot->sample.flags & UREGSAMPLE_SAMPLE_PRECISE_REGS)
		next = put_regs(next, &snapshot->precise, info->precise_regs);
	for (i = 0; i < snapshot->sample.chain[UREGSAMPLE_CONTEXT_KERNEL]; i++)
		*next++ = snapshot->chain[i];
	if (reason == UREGSAMPLE_USER_PRESENT)
		*next++ = user->ip;
	return next;
}

/* Returns the size of the record, or 0 if it does not fit. */
static size_t build(struct urs_sampler *sampler,
		    const struct urs_snapshot *snapshot)
{
	const struct uregsample_info *info = &sampler->sampling->info;
	struct urs_sampler *host = urs_sampler_of_ring(sampler);
	/* Pairs with urs_sampler_prepare_walks(). */
	struct urs_walk_writer *walks = smp_load_acquire(&host->walks);
	struct urs_stack *stack = &sampler->stack;
	struct uregsample_sample *sample;
	enum uregsample_user reason;
	struct urs_room output;

	/* Whether a sample is lost must not depend on the size of its stack. */
	if (is_unbiased(sampler) &&
	    urs_channel_fill(sampler->channel) == URS_FILL_FULL)
		return 0;
	sample = urs_channel_reserve(sampler->channel, MAX_SIZE_BEFORE_WINDOWS,
				     &output);
	if (!sample)
		return 0;
	reason = read_user_regs(snapshot, &sampler->user);
	output.next = put_before_windows(sample, snapshot, reason,
					 &sampler->user, info);

	stack->count = 0;
	if (reason == UREGSAMPLE_USER_PRESENT && info->stack_size)
		urs_stack_locate(stack, sampler->sampling, snapshot->task,
				 &sampler->user, walks);
	sample->window_count = stack->count;
	if (!urs_stack_encode(stack, &host->delta, &output))
		return 0;
	if (stack->count && urs_return_probes_put(sampler->sampling, snapshot,
						  &sampler->user, &output))
		sample->flags |= UREGSAMPLE_SAMPLE_RETURN_PROBES;
	return output.next - (u8 *)sample;
}

static bool write_locked(struct urs_sampler *sampler,
			 const struct urs_snapshot *snapshot)
{
	const struct uregsample_sample *sample = &snapshot->sample;
	struct urs_channel *channel = sampler->channel;
	bool is_wait = sample->kind == UREGSAMPLE_KIND_OFF_CPU;
	size_t size = build(sampler, snapshot);
	bool is_intact = urs_snapshot_is_intact(snapshot);

	if (is_wait && (!size || !is_intact))
		urs_channel_lose_weight(channel, 0,
					sample->period * sample->count);
	if (!is_intact)
		return false;
	channel->stats.taken++;
	if (!size) {
		urs_channel_lose(channel, urs_channel_loss_cause(channel), 1,
				 is_wait ? 0 : sample->period);
		return false;
	}
	channel->stats.stack_bytes += urs_stack_commit(&sampler->stack);
	channel->stats.delivered++;
	urs_channel_commit(channel, UREGSAMPLE_RECORD_SAMPLE, size);
	return true;
}

bool urs_sample_write(struct urs_sampler *sampler,
		      const struct urs_snapshot *snapshot)
{
	bool delivered;

	urs_mapping_search_begin(&sampler->stack.search, snapshot->in_kernel);
	urs_channel_lock(sampler->channel);
	delivered = write_locked(sampler, snapshot);
	urs_channel_unlock(sampler->channel);
	urs_mapping_search_end(&sampler->stack.search);
	return delivered;
}

static void report_rate(struct urs_sampler *sampler, enum uregsample_kind kind)
{
	const struct urs_governor *governor = &sampler->governors[kind];
	struct uregsample_rate record = {
		.divisor = urs_governor_divisor(governor),
		.kind = kind,
		.reason = governor->reason,
	};

	if (record.divisor < sampler->reported_divisors[kind])
		record.reason = UREGSAMPLE_RATE_RECOVERED;
	else if (record.divisor > governor->divisor)
		record.reason = UREGSAMPLE_RATE_RING_FULL;
	if (record.divisor != sampler->reported_divisors[kind] &&
	    urs_channel_write(sampler->channel, UREGSAMPLE_RECORD_RATE, &record,
			      sizeof(record)))
		sampler->reported_divisors[kind] = record.divisor;
}

/*
 * The rate halves six times over the second half of the ring. Going lower would
 * give a few samples weights so large that a counted loss says more.
 */
static struct urs_governor *follow_ring(struct urs_sampler *sampler,
					enum uregsample_kind kind)
{
	struct urs_governor *governor = &sampler->governors[kind];
	unsigned int fill =
		min(urs_channel_fill(sampler->channel), URS_FILL_FULL - 1);
	u32 divisor =
		fill < URS_FILL_FULL / 2 ? 1 : 2 << (fill - URS_FILL_FULL / 2);

	if (!is_unbiased(sampler))
		return governor;
	/* For waits it is a length, which has to span more than a rate does. */
	if (kind == UREGSAMPLE_KIND_OFF_CPU)
		divisor *= divisor;
	urs_governor_set_ring_divisor(governor, divisor);
	return governor;
}

bool urs_sample_thins_waits_by_length(struct urs_sampler *sampler)
{
	return is_unbiased(sampler) &&
	       urs_governor_divisor(
		       follow_ring(sampler, UREGSAMPLE_KIND_OFF_CPU)) > 1;
}

u32 urs_sample_admit(struct urs_sampler *sampler, enum uregsample_kind kind,
		     u64 *period)
{
	u64 now = urs_channel_update_time(sampler->channel);
	u32 count = urs_governor_admit(follow_ring(sampler, kind), now, period);

	if (!count)
		sampler->channel->stats.skipped++;
	return count;
}

u32 urs_sample_divisor(struct urs_sampler *sampler)
{
	u64 now = urs_channel_update_time(sampler->channel);

	return urs_governor_divisor_at(
		follow_ring(sampler, UREGSAMPLE_KIND_EVENT), now);
}

u32 urs_sample_admit_wait(struct urs_sampler *sampler, u64 length_ns)
{
	u64 no_weight = 0;
	u32 count;

	if (!is_unbiased(sampler))
		return urs_sample_admit(sampler, UREGSAMPLE_KIND_OFF_CPU,
					&no_weight);
	count = urs_governor_admit_wait(follow_ring(sampler,
						    UREGSAMPLE_KIND_OFF_CPU),
					sampler->channel->time, length_ns);
	if (!count)
		sampler->channel->stats.skipped++;
	return count;
}

void urs_sample_charge(struct urs_sampler *sampler, enum uregsample_kind kind)
{
	u64 start = sampler->channel->time;
	u64 end = max_t(u64, start, ktime_get_mono_fast_ns());

	sampler->channel->stats.busy_ns += end - start;
	urs_governor_charge(&sampler->governors[kind], start, end);
	report_rate(sampler, kind);
}

bool urs_sample_take(struct urs_sampler *sampler,
		     const struct urs_snapshot *snapshot)
{
	bool delivered = urs_sample_write(sampler, snapshot);

	urs_sample_charge(sampler, snapshot->sample.kind);
	return delivered;
}

void urs_sample_event(struct urs_sampler *sampler, struct pt_regs *frame,
		      u64 period)
{
	u32 count = urs_sample_admit(sampler, UREGSAMPLE_KIND_EVENT, &period);
	struct urs_snapshot *snapshot = &sampler->snapshot;

	if (!count)
		return;
	urs_snapshot_init(snapshot, sampler->sampling, current,
			  UREGSAMPLE_KIND_EVENT);
	urs_snapshot_add_frame(snapshot, sampler->sampling, frame);
	snapshot->sample.period = period;
	snapshot->sample.count = count;
	urs_sample_take(sampler, snapshot);
}
