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
int urs_store_check_writable(const char *folder);

/* The content of a profile's file, in memory. */
struct urs_encoded_profile {
	void *bytes;
	size_t size;
	u64 start; /* ns since the epoch */
};

/* Drops the samples of @profile. The caller frees @encoded->bytes. */
int urs_store_encode(struct urs_profile *profile,
		     struct urs_encoded_profile *encoded);
/* Writes and syncs the file atomically. */
int urs_store_write(const char *folder,
		    const struct urs_encoded_profile *encoded,
		    struct urs_profile_name *name);

#endif
