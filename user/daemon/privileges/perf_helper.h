/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_PRIVILEGES_PERF_HELPER_H
#define URS_DAEMON_PRIVILEGES_PERF_HELPER_H

#include "daemon/privileges/privileges.h"

/*
 * Debian and Ubuntu add levels above 2 to kernel.perf_event_paranoid, at which
 * perf_event_open() takes CAP_SYS_ADMIN. That is too much for a process that
 * parses others' files, so a child keeps it and does nothing but that call.
 *
 * Starts the child if the machine needs one. It ends with this process, and
 * inherits its blocked signals. Call it while there is one thread.
 */
int urs_perf_helper_start(const struct urs_account *account);

#endif
