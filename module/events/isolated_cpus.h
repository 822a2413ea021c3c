/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A counter interrupts its CPU whatever runs there, and one with a frequency
 * keeps the tick going, even while it is disabled. So a nohz_full CPU gets its
 * counter only once one of the session's pids or tids has run there.
 */
#ifndef URS_ISOLATED_CPUS_H
#define URS_ISOLATED_CPUS_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "base/hook.h"
#include "sampling.h"

struct urs_isolated_cpus {
	const struct urs_target *target;
	struct cpumask unvisited;
	struct urs_hook switch_hook;
	struct irq_work wake;
	struct work_struct *on_visit;
};

/* @isolated is zeroed. @on_visit runs after a CPU has left unvisited. */
int urs_isolated_cpus_watch(struct urs_isolated_cpus *isolated,
			    const struct urs_target *target,
			    struct work_struct *on_visit);

static inline void urs_isolated_cpus_detach(struct urs_isolated_cpus *isolated)
{
	urs_hook_detach(&isolated->switch_hook);
}

/* A grace period after detaching. From then on nothing queues @on_visit. */
static inline void urs_isolated_cpus_flush(struct urs_isolated_cpus *isolated)
{
	irq_work_sync(&isolated->wake);
}

#endif /* URS_ISOLATED_CPUS_H */
