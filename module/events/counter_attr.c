// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "base/error.h"
#include "events/counter_attr.h"

static u32 perf_type(const struct uregsample_info *info)
{
	switch (info->event) {
	case UREGSAMPLE_EVENT_HARDWARE:
		return PERF_TYPE_HARDWARE;
	case UREGSAMPLE_EVENT_CACHE:
		return PERF_TYPE_HW_CACHE;
	case UREGSAMPLE_EVENT_RAW:
		return PERF_TYPE_RAW;
	case UREGSAMPLE_EVENT_TRACEPOINT:
		return PERF_TYPE_TRACEPOINT;
	case UREGSAMPLE_EVENT_PMU:
		return info->pmu_type;
	default:
		return PERF_TYPE_SOFTWARE;
	}
}

/*
 * Whether the handler counts the events itself. perf has no random gaps. And for
 * a tracepoint that counts nanoseconds, it would call once for each of them.
 */
static bool module_counts(const struct uregsample_info *info)
{
	if (info->event == UREGSAMPLE_EVENT_TRACEPOINT)
		return true;
	return info->event == UREGSAMPLE_EVENT_SOFTWARE && info->period &&
	       info->event_config > PERF_COUNT_SW_TASK_CLOCK &&
	       (info->config_flags & UREGSAMPLE_CONFIG_RANDOM_GAPS);
}

bool urs_counter_interrupts(const struct uregsample_info *info)
{
	return info->frequency || !urs_counter_is_software(info) ||
	       (info->event == UREGSAMPLE_EVENT_SOFTWARE &&
		info->event_config <= PERF_COUNT_SW_TASK_CLOCK);
}

/* Only these few fields ever come from the client. */
int urs_counter_fill_attr(struct perf_event_attr *attr,
			  const struct uregsample_info *info,
			  struct uregsample_error *error)
{
	memset(attr, 0, sizeof(*attr));
	attr->size = sizeof(*attr);
	attr->type = perf_type(info);
	attr->config = info->event_config;
	attr->config1 = info->event_config1;
	attr->config2 = info->event_config2;
	attr->freq = !info->period;
	attr->sample_period = info->period ?: info->frequency;
	if (module_counts(info)) {
		attr->sample_period = 1;
		attr->sample_type = PERF_SAMPLE_PERIOD;
	}
	attr->precise_ip = info->precise;
	attr->exclude_kernel =
		!!(info->config_flags & UREGSAMPLE_CONFIG_USER_ONLY);
	attr->exclude_user =
		!!(info->config_flags & UREGSAMPLE_CONFIG_KERNEL_ONLY);
	/* As perf: a guest's cycles are not the host's. Some PMUs insist on it. */
	attr->exclude_guest = !urs_counter_is_software(info);
	attr->disabled = 1;
	/* Or a fixed period selects large PEBS, which bypasses the handler. */
	attr->wakeup_events = 1;
	if (!info->precise)
		return 0;
	return urs_arch_precise_prepare(attr, info->precise_regs, error);
}

bool urs_counter_relax_attr(struct perf_event_attr *attr)
{
	if (attr->exclude_guest) {
		attr->exclude_guest = 0;
		return true;
	}
	if (!attr->exclude_kernel && !attr->exclude_user)
		return false;
	/* IBS cannot tell the modes apart. The handler can. */
	attr->exclude_kernel = 0;
	attr->exclude_user = 0;
	return true;
}

/* perf_event_open() checks for an interrupt. A kernel counter skips that. */
bool urs_counter_can_sample(const struct perf_event *event, unsigned int cpu)
{
	const struct pmu *pmu = event->pmu;

	return event->cpu == cpu && pmu->task_ctx_nr != perf_sw_context &&
	       !(pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT) &&
	       !pmu->setup_aux;
}

int urs_counter_explain(const struct uregsample_info *info, int err,
			struct uregsample_error *error)
{
	if (!err || err == -ENOMEM)
		return err;
	/* perf gives EPERM for irq_work_exit, which no one may sample. */
	if (info->event == UREGSAMPLE_EVENT_TRACEPOINT &&
	    (err == -EINVAL || err == -EPERM))
		return urs_refuse(
			error, -EINVAL,
			"event_config: %llu is not the id of a tracepoint that can be sampled",
			info->event_config);
	if (err == -EBUSY || err == -ENOSPC)
		return urs_refuse(error, -EBUSY,
				  "event: another user has the PMU to itself");
	if (err == -EACCES || err == -EPERM)
		return urs_refuse(
			error, -EPERM,
			"event: the PMU's driver wants more privileges for it");
	return urs_refuse(
		error, -EOPNOTSUPP,
		"%s: this machine cannot sample event %#llx of kind %u%s (error %d)",
		info->precise ? "precise" : "event", info->event_config,
		info->event, info->precise ? " precisely" : "", err);
}
