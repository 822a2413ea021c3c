// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/security.h>
#include <linux/sizes.h>

#include "arch/arch.h"
#include "base/error.h"
#include "capture/governor.h"
#include "control/config.h"
#include "control/params.h"
#include "control/request.h"
#include "output/sizing.h"
#include "recipe/walk.h"

#define KNOWN_FLAGS (UREGSAMPLE_CONFIG_WAKERS * 2 - 1)
/* perf's timers cannot go faster, whatever max_frequency says. */
#define HIGHEST_FREQUENCY 100000U
#define MIN_BUFFER_SIZE max_t(u32, SZ_16K, PAGE_SIZE)
#define MAX_WAKEUP_MS 60000
#define MAX_MIN_BLOCK_NS (3600ULL * NSEC_PER_SEC)

void urs_config_describe(struct uregsample_info *info)
{
	memset(info, 0, sizeof(*info));
	info->size = sizeof(*info);
	info->abi_version = UREGSAMPLE_ABI_VERSION;
	info->magic = UREGSAMPLE_MAGIC;
	info->features =
		UREGSAMPLE_FEATURE_DELTA | UREGSAMPLE_FEATURE_OFF_CPU |
		UREGSAMPLE_FEATURE_CGROUP | UREGSAMPLE_FEATURE_PMU |
		UREGSAMPLE_FEATURE_KERNEL_ONLY |
		UREGSAMPLE_FEATURE_TARGET_FLAGS |
		UREGSAMPLE_FEATURE_RANDOM_GAPS | UREGSAMPLE_FEATURE_STACK_OPS |
		UREGSAMPLE_FEATURE_WAIT_TIMES | UREGSAMPLE_FEATURE_UNBIASED |
		UREGSAMPLE_FEATURE_RECIPES | UREGSAMPLE_FEATURE_SHARE_RINGS |
		UREGSAMPLE_FEATURE_STACK_TOP | UREGSAMPLE_FEATURE_WAKERS;
	if (IS_ENABLED(CONFIG_EVENT_TRACING))
		info->features |= UREGSAMPLE_FEATURE_TRACEPOINT;
	if (IS_ENABLED(CONFIG_UPROBES))
		info->features |= UREGSAMPLE_FEATURE_FUNCTION |
				  UREGSAMPLE_FEATURE_RETURN_PROBES |
				  UREGSAMPLE_FEATURE_HEAP;
	info->page_size = PAGE_SIZE;
	info->max_frequency = clamp_t(u32, READ_ONCE(urs_params.max_frequency),
				      1, HIGHEST_FREQUENCY);
	info->cpu_limit = nr_cpu_ids;
	urs_arch_describe(info);
}

/* kptr_restrict is not exported, but shows in what becomes of a pointer. */
static bool kernel_is_hidden(void)
{
	char text[24];

	scnprintf(text, sizeof(text), "%pK", &urs_params);
	return !text[strspn(text, "0")] || security_locked_down(LOCKDOWN_PERF);
}

static int resolve_flags(const struct urs_request *request)
{
	const struct uregsample_config *config = request->config;
	struct uregsample_info *info = request->info;

	if (config->flags & ~KNOWN_FLAGS)
		return invalid(request, "flags: unknown bits %#x",
			       config->flags & ~KNOWN_FLAGS);
	if ((config->flags & UREGSAMPLE_CONFIG_USER_ONLY) &&
	    (config->flags & UREGSAMPLE_CONFIG_KERNEL_ONLY))
		return invalid(
			request,
			"flags: USER_ONLY and KERNEL_ONLY leave nothing");
	if ((config->flags & UREGSAMPLE_CONFIG_WAKERS) &&
	    (~config->flags &
	     (UREGSAMPLE_CONFIG_OFF_CPU | UREGSAMPLE_CONFIG_UNBIASED)))
		return invalid(request,
			       "flags: WAKERS needs OFF_CPU and UNBIASED");
	if (config->reserved)
		return invalid(request, "reserved: not zero");
	if (config->min_block_ns &&
	    !(config->flags & UREGSAMPLE_CONFIG_OFF_CPU))
		return invalid(request, "min_block_ns: needs the flag OFF_CPU");
	if (config->min_block_ns > MAX_MIN_BLOCK_NS)
		return invalid(request, "min_block_ns: more than an hour");
	info->config_flags = config->flags;
	info->min_block_ns = config->min_block_ns;
	if (!(config->flags & UREGSAMPLE_CONFIG_USER_ONLY) &&
	    kernel_is_hidden())
		info->flags |= UREGSAMPLE_INFO_KERNEL_HIDDEN;
	return 0;
}

static int check_mask(const struct urs_request *request, const char *field,
		      u64 mask, u64 supported)
{
	if (mask & ~supported)
		return invalid(
			request,
			"%s: this machine cannot give the registers %#llx",
			field, mask & ~supported);
	return 0;
}

static int resolve_registers(const struct urs_request *request)
{
	const struct uregsample_config *config = request->config;
	struct uregsample_info *info = request->info;
	int err;

	info->user_regs = config->user_regs ?: urs_arch_default_regs();
	info->interrupted_regs = config->interrupted_regs;
	info->precise_regs = config->precise_regs;
	if (info->precise_regs && !info->precise)
		return invalid(request, "precise_regs: needs precise");
	if (info->interrupted_regs && !urs_event_has_frame(config))
		return invalid(
			request,
			"interrupted_regs: this event interrupts nothing");
	if ((info->flags & UREGSAMPLE_INFO_KERNEL_HIDDEN) &&
	    (info->interrupted_regs || info->precise_regs))
		return urs_refuse(
			request->error, -EPERM,
			"%s: lockdown or kptr_restrict hides the kernel's registers: sample user mode only",
			info->interrupted_regs ? "interrupted_regs" :
						 "precise_regs");
	err = check_mask(request, "user_regs", info->user_regs,
			 info->supported_user_regs);
	if (!err)
		err = check_mask(request, "interrupted_regs",
				 info->interrupted_regs,
				 info->supported_interrupted_regs);
	if (!err)
		err = check_mask(request, "precise_regs", info->precise_regs,
				 info->supported_precise_regs);
	return err;
}

static int check_size(const struct urs_request *request, const char *field,
		      u32 size, u32 least, u32 most)
{
	if (!is_power_of_2(size) || size < least || size > most)
		return invalid(request,
			       "%s: %u is not a power of two from %u to %u",
			       field, size, least, most);
	return 0;
}

static u32 least_ring_size(const struct uregsample_info *info)
{
	return roundup_pow_of_two(
		max_t(u32, 2 * info->stack_size, MIN_BUFFER_SIZE));
}

static int resolve_sizes(const struct urs_request *request)
{
	const struct uregsample_config *config = request->config;
	struct uregsample_info *info = request->info;
	u32 stack_size = config->stack_size ?: READ_ONCE(urs_params.stack_size);
	u32 cache_size = config->cache_size ?: URS_DEFAULT_CACHE_SIZE;
	int err;

	if (stack_size > UREGSAMPLE_MAX_STACK_SIZE || stack_size % sizeof(u64))
		return invalid(request,
			       "stack_size: %u is not a multiple of 8 up to %u",
			       stack_size, UREGSAMPLE_MAX_STACK_SIZE);
	if (!(config->flags & UREGSAMPLE_CONFIG_NO_STACK))
		info->stack_size = stack_size;
	if (info->stack_size && !(config->flags & UREGSAMPLE_CONFIG_NO_DELTA))
		info->cache_size = cache_size;
	info->ring_size = config->ring_size;
	if (!info->ring_size)
		info->ring_size = max_t(u32, READ_ONCE(urs_params.ring_size),
					least_ring_size(info));
	err = check_size(request, "ring_size", info->ring_size,
			 least_ring_size(info), UREGSAMPLE_MAX_RING_SIZE);
	if (!err)
		err = check_size(request, "cache_size", cache_size,
				 MIN_BUFFER_SIZE, UREGSAMPLE_MAX_CACHE_SIZE);
	return err;
}

u64 urs_config_ring_memory(const struct uregsample_info *info)
{
	u64 size = (u64)info->ring_size + info->cache_size;

	if (info->config_flags & UREGSAMPLE_CONFIG_SHARE_RINGS)
		size += urs_walk_writer_size(info->stack_size);
	return size;
}

/* Shared rings may grow in number, as far as the rate calls for and @limit allows. */
static void allow_more_rings(const struct urs_request *request, u64 limit)
{
	struct uregsample_info *info = request->info;
	u32 rate = request->config->max_rate ?: info->max_frequency;
	u64 rings;

	if (info->frequency &&
	    !(info->config_flags & UREGSAMPLE_CONFIG_OFF_CPU))
		rate = info->frequency;
	rings = min_t(u64, urs_rings_for_rate(info->ring_count, rate),
		      (limit - urs_heap_memory(info)) /
			      urs_config_ring_memory(info));
	info->max_rings = max_t(u64, info->max_rings, rings);
}

/* Sizes that the client left open shrink to fit. */
static int fit_memory(const struct urs_request *request)
{
	const struct uregsample_config *config = request->config;
	struct uregsample_info *info = request->info;
	u64 ram = (u64)totalram_pages() * PAGE_SIZE;
	u64 limit = config->memory_limit ?: ram / 8;

	while (urs_config_memory(info) > limit) {
		bool ring_may = !config->ring_size &&
				info->ring_size > least_ring_size(info);
		bool cache_may = !config->cache_size &&
				 info->cache_size > MIN_BUFFER_SIZE;

		if (ring_may &&
		    (!cache_may || info->ring_size > 2 * info->cache_size))
			info->ring_size /= 2;
		else if (cache_may)
			info->cache_size /= 2;
		else
			return invalid(
				request,
				"memory_limit: %llu is less than the %llu bytes that %u CPUs need at this stack_size, ring_size and cache_size",
				limit, urs_config_memory(info),
				info->ring_count);
	}
	allow_more_rings(request, limit);
	return 0;
}

static int resolve_wakeup(const struct urs_request *request)
{
	const struct uregsample_config *config = request->config;
	struct uregsample_info *info = request->info;

	info->wakeup_bytes = config->wakeup_bytes ?: info->ring_size / 16;
	if (info->wakeup_bytes > info->ring_size / 2)
		return invalid(
			request,
			"wakeup_bytes: %u is more than half of the ring's %u",
			info->wakeup_bytes, info->ring_size);
	if (config->wakeup_ms > MAX_WAKEUP_MS)
		return invalid(request, "wakeup_ms: %u is above %u",
			       config->wakeup_ms, MAX_WAKEUP_MS);
	return 0;
}

static int resolve_limits(const struct urs_request *request)
{
	const struct uregsample_config *config = request->config;
	struct uregsample_info *info = request->info;
	/* Only the target is slowed, and the user wants exact counts. */
	bool unlimited = (config->event == UREGSAMPLE_EVENT_FUNCTION ||
			  config->event == UREGSAMPLE_EVENT_HEAP) &&
			 (config->pid_count || config->tid_count) &&
			 !(config->flags & UREGSAMPLE_CONFIG_OFF_CPU);
	u32 rate = unlimited ? 0 : info->max_frequency;
	u32 budget = unlimited ? URS_WHOLE_BUDGET :
				 READ_ONCE(urs_params.cpu_budget);

	info->max_rate = config->max_rate ?: rate;
	info->cpu_budget = config->cpu_budget ?: budget;
	if (info->max_rate > info->max_frequency)
		return invalid(
			request,
			"max_rate: %u is above %u, the module's max_frequency",
			info->max_rate, info->max_frequency);
	if (!info->cpu_budget || info->cpu_budget > URS_WHOLE_BUDGET)
		return invalid(request, "cpu_budget: %u is not from 1 to %u",
			       info->cpu_budget, URS_WHOLE_BUDGET);
	return 0;
}

int urs_config_resolve(const struct uregsample_config *config,
		       struct uregsample_info *info,
		       struct uregsample_error *error)
{
	static int (*const steps[])(const struct urs_request *) = {
		resolve_flags,	urs_resolve_event, resolve_registers,
		resolve_sizes,	fit_memory,	   resolve_wakeup,
		resolve_limits,
	};
	const struct urs_request request = { config, info, error };
	unsigned int i;
	int err = 0;

	for (i = 0; i < ARRAY_SIZE(steps) && !err; i++)
		err = steps[i](&request);
	return err;
}
