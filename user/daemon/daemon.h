/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_DAEMON_H
#define URS_DAEMON_DAEMON_H

#include "daemon/config/file.h"

/*
 * Runs until SIGTERM or SIGINT. @config was loaded from @origin, which SIGHUP
 * loads again.
 *
 *	sampler -> store -> outbox -> pusher -> server
 *	             |
 *	         retention         all of them -> stats -> exporter
 */
int urs_daemon_run(const struct urs_config_origin *origin,
		   struct urs_config *config);

#endif
