/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_STORE_STORE_H
#define URS_DAEMON_STORE_STORE_H

#include <sys/types.h>

#include "daemon/store/folder.h"
#include "profile/profile.h"

/*
 * Makes @folder if it is missing, for @uid and @gid (-1: the caller's), and
 * locks it against other daemons for as long as *@lock is open.
 */
int urs_store_lock(const char *folder, uid_t uid, gid_t gid, int *lock);
/* Whether @lock still locks the folder that has the name @folder. */
bool urs_store_is_locked(int lock, const char *folder);
int urs_store_check_writable(const char *folder);

/* Writes and syncs @profile atomically, and drops its samples from memory. */
int urs_store_write(const char *folder, struct urs_profile *profile,
		    struct urs_profile_name *name);

#endif
