// SPDX-License-Identifier: GPL-2.0
#include "source/device/verbose.h"

#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/error.h"

void urs_device_print_session(const char *event,
			      const struct uregsample_info *info)
{
	urs_note(
		"%s: frequency %u, period %llu, precise %u, min-block %llu ns, max-rate %u, cpu-budget %g%%",
		event, info->frequency, info->period, info->precise,
		info->min_block_ns, info->max_rate, info->cpu_budget / 10.0);
	urs_note("%s: registers: user %#llx, interrupted %#llx, precise %#llx",
		 event, info->user_regs, info->interrupted_regs,
		 info->precise_regs);
	urs_note(
		"%s: stacks up to %u bytes; up to %u rings of %u bytes, read after %u; delta caches of %u bytes",
		event, info->stack_size, info->max_rings ?: info->ring_count,
		info->ring_size, info->wakeup_bytes, info->cache_size);
}

void urs_device_print_stats(const char *event, int fd)
{
	struct uregsample_stats stats = { .size = sizeof(stats) };
	u64 lost = 0;

	if (ioctl(fd, UREGSAMPLE_IOC_STATS, &stats))
		return;
	for (int cause = 0; cause < UREGSAMPLE_LOSS_CAUSES; cause++)
		lost += stats.lost[cause];
	urs_note(
		"%s: %llu taken, %llu delivered, %llu lost, %llu switch-ins lost, %llu skipped, %llu throttles",
		event, stats.taken, stats.delivered, lost,
		stats.lost_switch_ins, stats.skipped, stats.throttles);
	urs_note(
		"%s: %llu bytes of stacks in %llu bytes of records; %.1f ms in the module",
		event, stats.stack_bytes, stats.ring_bytes,
		(double)stats.busy_ns / NSEC_PER_MSEC);
}
