/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_STORE_THREAD_H
#define URS_DAEMON_STORE_THREAD_H

#include "daemon/push/pusher.h"
#include "profile/profile.h"

/*
 * A thread that writes profiles, applies retention and wakes the pusher. A
 * folder that is full or hangs does not hold up sampling: profiles wait in
 * memory, up to a limit, until they can be written.
 */
struct urs_store_thread;

/* Applies retention first. Takes over @folder_lock, even if it fails. */
int urs_store_thread_start(struct urs_config *config, int folder_lock,
			   struct urs_stats *stats, struct urs_pusher *pusher,
			   struct urs_store_thread **result);
/*
 * Writes what is waiting, and frees @store, which may be NULL. Fails if the
 * folder hangs. The thread then lives on, and still needs @stats and @pusher.
 */
int urs_store_thread_stop(struct urs_store_thread *store);

/* Drops the samples of @profile. Failures are logged and counted. */
void urs_store_thread_add(struct urs_store_thread *store,
			  struct urs_profile *profile);
/* Applies to the profiles that are added from now on. */
void urs_store_thread_configure(struct urs_store_thread *store,
				struct urs_config *config);
/* Checks that the thread could use @folder, which is made if it is missing. */
int urs_store_thread_check_folder(struct urs_store_thread *store,
				  const char *folder);

#endif
