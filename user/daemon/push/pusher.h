/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_PUSH_PUSHER_H
#define URS_DAEMON_PUSH_PUSHER_H

#include "daemon/config/config.h"
#include "daemon/stats.h"

/*
 * A thread that empties the outbox, oldest first. It takes profiles from the
 * disk, so nothing that a server does can hold up sampling.
 */
struct urs_pusher;

int urs_pusher_start(struct urs_config *config, struct urs_stats *stats,
		     struct urs_pusher **pusher);
/* Gives the thread two seconds to send the last profile. @pusher may be NULL. */
void urs_pusher_stop(struct urs_pusher *pusher);

/* Applies @config from the next profile on, and ends any back-off. */
void urs_pusher_configure(struct urs_pusher *pusher, struct urs_config *config);
/* The outbox has changed. This does not cut a back-off short. */
void urs_pusher_notify(struct urs_pusher *pusher);

#endif
