/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_PUSH_PROTOCOL_H
#define URS_DAEMON_PUSH_PROTOCOL_H

#include <stdio.h>

#include "base/error.h"
#include "daemon/config/push.h"
#include "daemon/push/http.h"
#include "format/export/totals.h"

/* What differs between the servers that profiles are pushed to. */
struct urs_push_protocol {
	const char *path;
	const char *content_type; /* a header line */
	const char *content_encoding; /* a header line, or NULL */
	/* What follows the path, for the caller to free. May be NULL. */
	char *(*query)(const struct urs_push_config *push,
		       const struct urs_totals *totals);
	void (*encode)(const struct urs_push_config *push,
		       const struct urs_totals *totals,
		       struct urs_totals_part *part, FILE *out);
	/*
	 * Returns 0 if the server took the request, -EBADMSG if it must not be
	 * sent again, and -EMSGSIZE if it is too large. After any other error,
	 * a later attempt may succeed.
	 */
	int (*check)(const struct urs_http_response *response);
};

extern const struct urs_push_protocol urs_pyroscope_protocol;
extern const struct urs_push_protocol urs_otlp_protocol;

/* Sets the error message for a status, with the first line of @reason. */
static inline void urs_push_set_error(long status, const char *reason)
{
	urs_set_error("the server answered %ld%s%.*s", status,
		      reason[0] ? ": " : "", (int)strcspn(reason, "\r\n"),
		      reason);
}

#endif
