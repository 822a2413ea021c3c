/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_WAITS_CRITICAL_PATH_H
#define URS_PROFILE_WAITS_CRITICAL_PATH_H

#include "profile/profile.h"

/*
 * Replaces the samples of @profile by the critical path of @thread, a tid or a
 * thread's name. Each moment at which that thread was blocked goes to the thread
 * that woke it, and so on, up to one that was running, was runnable, or waited
 * for an interrupt. The weights add up to the thread's wall time.
 *
 * Fails if there are no wakers, or @thread does not name exactly one thread.
 */
int urs_profile_keep_critical_path(struct urs_profile *profile,
				   const char *thread);

#endif
