/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_PUSH_PYROSCOPE_H
#define URS_DAEMON_PUSH_PYROSCOPE_H

#include "daemon/config/config.h"
#include "daemon/push/http.h"
#include "profile/profile.h"

/* Pyroscope's POST /ingest. */

int urs_pyroscope_check_url(const char *url);
int urs_pyroscope_check_name(const char *name);
/* "env=prod" or "env=prod, zone=a". A later value replaces an earlier one. */
int urs_pyroscope_add_labels(struct urs_push_config *push, const char *text);
/* Leaves @token alone if there is no file for it. */
int urs_pyroscope_read_token(const struct urs_push_config *push, char **token);

/*
 * Returns 0 if the server took @profile, and -EBADMSG if it never will. After
 * any other error, a later attempt may succeed.
 */
int urs_pyroscope_send(struct urs_http *http,
		       const struct urs_push_config *push,
		       const struct urs_profile *profile,
		       struct urs_http_response *response);

#endif
