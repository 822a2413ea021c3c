/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_PUSH_PYROSCOPE_H
#define URS_DAEMON_PUSH_PYROSCOPE_H

#include "daemon/config/push.h"
#include "daemon/push/http.h"
#include "profile/profile.h"

/* Pyroscope's POST /ingest. */

/*
 * Returns 0 if the server took @profile, and -EBADMSG if it never will. After
 * any other error, a later attempt may succeed.
 */
int urs_pyroscope_send(struct urs_http *http,
		       const struct urs_push_config *push,
		       const struct urs_profile *profile,
		       struct urs_http_response *response);

#endif
