/* SPDX-License-Identifier: GPL-2.0 */
/* What makes a session take samples: a perf counter, a uprobe, the scheduler. */
#ifndef URS_TRIGGER_H
#define URS_TRIGGER_H

#include "sampling.h"

struct urs_trigger;

/* All run in process context, under the session's lock. */
struct urs_trigger_ops {
	/* Optional. The session has begun to sample. */
	int (*start)(struct urs_trigger *trigger);
	/* Optional. The session is about to stop, and has a reader. */
	void (*drain)(struct urs_trigger *trigger);
	/* Unregisters the handlers. Those that have begun may still be running. */
	void (*detach)(struct urs_trigger *trigger);
	/* All handlers have returned. Waits for their deferred work, and frees. */
	void (*destroy)(struct urs_trigger *trigger);
};

struct urs_trigger {
	const struct urs_trigger_ops *ops;
	struct urs_sampling *sampling;
};

/*
 * Each sets *@trigger as soon as there is something to detach and destroy, even
 * if it then fails. A counter writes the event that it chose to sampling->info.
 */
int urs_counter_create(struct urs_sampling *sampling,
		       struct uregsample_error *error,
		       struct urs_trigger **trigger);
int urs_function_create(struct urs_sampling *sampling,
			const struct uregsample_config *config,
			struct uregsample_error *error,
			struct urs_trigger **trigger);
int urs_off_cpu_create(struct urs_sampling *sampling,
		       struct urs_trigger **trigger);

/* At load and unload. */
int urs_counter_init(void);
void urs_counter_exit(void);

#endif /* URS_TRIGGER_H */
