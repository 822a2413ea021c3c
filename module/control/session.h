/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that belongs to one open file.
 *
 * What CONFIGURE sets up for readers (info, the channels) never changes again,
 * and lives until the last reference to the file goes, those of mappings too.
 * So read(), poll() and mmap() need only see the state, and never take the
 * lock. mmap() could not: CONFIGURE takes mmap_lock under it.
 */
#ifndef URS_SESSION_H
#define URS_SESSION_H

#include <linux/mutex.h>

#include "capture/sampler.h"
#include "control/rings.h"
#include "control/target.h"
#include "events/trigger.h"
#include "heap/heap.h"
#include "output/reader.h"

enum urs_state {
	URS_NEW,
	URS_CONFIGURED,
	URS_RUNNING,
	URS_STOPPED,
};

struct urs_device_session {
	struct urs_sampling sampling;
	struct urs_output output;
	struct urs_reader reader;
	struct urs_heap *heap; /* of the event HEAP, or NULL */
	struct urs_rings rings;

	struct mutex lock; /* protects the fields below */
	enum urs_state state;
	struct urs_target_hooks target_hooks;
	struct urs_trigger *triggers[URS_KINDS];
	u64 charged_memory;
	struct uregsample_error error;
};

struct urs_device_session *urs_session_create(void);
void urs_session_destroy(struct urs_device_session *session);

/* These need the lock. A failure leaves a message in session->error. */
int urs_session_configure(struct urs_device_session *session,
			  const struct uregsample_config *config);
int urs_session_add_probes(struct urs_device_session *session,
			   const struct uregsample_probes *request);
int urs_session_start(struct urs_device_session *session);
int urs_session_stop(struct urs_device_session *session);
int urs_session_set_recipe(struct urs_device_session *session,
			   const struct uregsample_recipe *request);

static inline enum urs_state
urs_session_state(const struct urs_device_session *session)
{
	/* Pairs with set_state(). */
	return smp_load_acquire(&session->state);
}

#endif /* URS_SESSION_H */
