// SPDX-License-Identifier: GPL-2.0
#include "daemon/privileges/privileges.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"

/* Documentation/daemon.md says what each is for. */
#define DAEMON_NEEDS                                              \
	(BIT_ULL(CAP_PERFMON) | BIT_ULL(CAP_IPC_LOCK) |           \
	 BIT_ULL(CAP_SYS_PTRACE) | BIT_ULL(CAP_DAC_READ_SEARCH) | \
	 BIT_ULL(CAP_CHECKPOINT_RESTORE) | BIT_ULL(CAP_SYSLOG))

int urs_account_find(const char *name, struct urs_account *account)
{
	const struct passwd *entry = name ? getpwnam(name) : NULL;

	if (name && !entry)
		return urs_fail(-ENOENT, "there is no user '%s'", name);
	account->uid = entry ? entry->pw_uid : (uid_t)-1;
	account->gid = entry ? entry->pw_gid : (gid_t)-1;
	return 0;
}

/* RLIMIT_CORE alone is not enough: a core_pattern that is a pipe ignores it. */
int urs_privileges_forbid_dumps(void)
{
	const struct rlimit nothing = {};

	if (setrlimit(RLIMIT_CORE, &nothing) || prctl(PR_SET_DUMPABLE, 0L))
		return urs_fail_errno("cannot turn core dumps off");
	return 0;
}

/* This fails without CAP_SETPCAP, which is harmless under no_new_privs. */
static void narrow_bounding_set(u64 needed)
{
	for (cap_value_t capability = 0; capability < cap_max_bits();
	     capability++)
		if (!(needed & BIT_ULL(capability)))
			cap_drop_bound(capability);
}

static int switch_user(const struct urs_account *account)
{
	uid_t uid = account->uid;
	gid_t gid = account->gid;

	if (uid == (uid_t)-1 || uid == geteuid())
		return 0;
	if (prctl(PR_SET_KEEPCAPS, 1L) || setgroups(0, NULL) ||
	    setresgid(gid, gid, gid) || setresuid(uid, uid, uid) ||
	    prctl(PR_SET_KEEPCAPS, 0L))
		return urs_fail_errno("cannot become user %u", uid);
	return 0;
}

/* Emptying the inheritable set empties the ambient one too. */
static int keep_only(u64 needed)
{
	cap_t held = cap_get_proc(), kept = cap_init();
	int error = 0;

	for (cap_value_t each = 0; held && kept && each < cap_max_bits();
	     each++) {
		cap_flag_value_t value = CAP_CLEAR;

		if (needed & BIT_ULL(each))
			cap_get_flag(held, each, CAP_PERMITTED, &value);
		cap_set_flag(kept, CAP_PERMITTED, 1, &each, value);
		cap_set_flag(kept, CAP_EFFECTIVE, 1, &each, value);
	}
	if (!held || !kept || cap_set_proc(kept) ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L))
		error = urs_fail_errno("cannot drop privileges");
	cap_free(held);
	cap_free(kept);
	return error;
}

static int drop(const struct urs_account *account, u64 needed)
{
	int error;

	narrow_bounding_set(needed);
	error = switch_user(account) ?: keep_only(needed);
	/* A change of user resets the dumpable flag to fs.suid_dumpable. */
	return error ?: urs_privileges_forbid_dumps();
}

int urs_privileges_drop(const struct urs_account *account)
{
	return drop(account, DAEMON_NEEDS);
}

int urs_privileges_drop_to_admin(const struct urs_account *account)
{
	return drop(account, BIT_ULL(CAP_SYS_ADMIN));
}

bool urs_privileges_has_admin(void)
{
	cap_flag_value_t value = CAP_CLEAR;
	cap_t held = cap_get_proc();

	cap_get_flag(held, CAP_SYS_ADMIN, CAP_EFFECTIVE, &value);
	cap_free(held);
	return value == CAP_SET;
}
