/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_PRIVILEGES_PERF_HELPER_H
#define URS_DAEMON_PRIVILEGES_PERF_HELPER_H

#include "daemon/privileges/privileges.h"

/*
 * Debian and Ubuntu add levels above 2 to kernel.perf_event_paranoid, at which
 * perf_event_open() takes CAP_SYS_ADMIN. That is too much for a process that
 * parses others' files, so a child keeps it and does nothing but that call.
 *
 * The helper has a standby process, and each replaces the other if it is killed.
 *
 * Starts the two if the machine needs them. They end with this process, and
 * inherit its blocked signals. Call it while there is one thread.
 */
int urs_perf_helper_start(const struct urs_account *account);
/*
 * Fails once an event was needed and no helper could open it: both processes
 * were killed, or the level was raised later. Only a new daemon can go on.
 */
int urs_perf_helper_check(void);
/* Forgets such a failure, for a caller that could do without the event. */
void urs_perf_helper_clear(void);

#endif
