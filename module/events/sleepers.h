/* SPDX-License-Identifier: GPL-2.0 */
/* Visits a session's threads that are off their CPU, to sample their waits. */
#ifndef URS_SLEEPERS_H
#define URS_SLEEPERS_H

#include "capture/sampler.h"

/* Asked when the sleepers are listed, and again before each visit. No sleeping. */
typedef bool (*urs_sleeper_filter_fn)(void *data, struct task_struct *task);

/*
 * Runs as the writer of @sampler's channel. @task cannot exit or exec, and its
 * memory is current->mm. It may wake at any time: see urs_snapshot_add_sleeper().
 */
typedef void (*urs_sleeper_fn)(void *data, struct urs_sampler *sampler,
			       struct task_struct *task);

/*
 * Visits all sleepers, or those that @filter accepts unless that is NULL.
 * Sleeps. Returns 0, -ENOMEM, or -EINTR if the caller is killed.
 */
int urs_sleepers_visit(struct urs_sampling *sampling,
		       urs_sleeper_filter_fn filter, urs_sleeper_fn visit,
		       void *data);

#endif /* URS_SLEEPERS_H */
