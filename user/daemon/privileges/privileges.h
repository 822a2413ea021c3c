/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_PRIVILEGES_PRIVILEGES_H
#define URS_DAEMON_PRIVILEGES_PRIVILEGES_H

#include <stdbool.h>
#include <sys/types.h>

/* -1 in both stands for no change. */
struct urs_account {
	uid_t uid;
	gid_t gid;
};

/* A NULL @name gives the account that means no change. */
int urs_account_find(const char *name, struct urs_account *account);

/* The process holds other programs' stacks: they must not be dumped. */
int urs_privileges_forbid_dumps(void);

/*
 * Becomes @account, and gives up for good every capability that sampling and
 * reading other users' binaries do not need. Capabilities belong to a thread,
 * so call it before there is a second one.
 */
int urs_privileges_drop(const struct urs_account *account);
/* The same, but it keeps only CAP_SYS_ADMIN. */
int urs_privileges_drop_to_admin(const struct urs_account *account);
bool urs_privileges_has_admin(void);

#endif
