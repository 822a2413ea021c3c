/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_STORE_OUTBOX_H
#define URS_DAEMON_STORE_OUTBOX_H

#include "daemon/store/folder.h"

/*
 * A profile that has yet to be pushed has an empty file of the same name in
 * FOLDER/.unsent. So the queue outlives the daemon, is bounded by retention,
 * and can shrink on a full disk. Once some of the profile has been sent, the
 * file holds these two numbers as text.
 */
struct urs_outbox_progress {
	u64 rows; /* see struct urs_totals */
	u32 requests;
};

int urs_outbox_add(const char *folder, const struct urs_profile_name *name);
/* Returns -ENOENT if it was not waiting. */
int urs_outbox_remove(const char *folder, const struct urs_profile_name *name);
/* Zeroes if nothing has been sent. */
struct urs_outbox_progress
urs_outbox_progress(const char *folder, const struct urs_profile_name *name);
int urs_outbox_save_progress(const char *folder,
			     const struct urs_profile_name *name,
			     const struct urs_outbox_progress *progress);
/* Fills an empty @names, oldest first. */
int urs_outbox_list(const char *folder, struct urs_profile_names *names);

#endif
