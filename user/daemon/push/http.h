/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_PUSH_HTTP_H
#define URS_DAEMON_PUSH_HTTP_H

#include "base/types.h"

/* An HTTP and HTTPS client for one thread, which keeps its connection. */
struct urs_http;

/* Text that does not apply is NULL. */
struct urs_http_request {
	const char *url;
	const char *const *headers; /* ends with NULL */
	const char *user; /* for basic authentication */
	const char *secret; /* the password of @user, or else a bearer token */
	const char *ca_file;
	const void *body;
	size_t size;
	u64 timeout; /* ns */
};

struct urs_http_response {
	long status;
	u64 retry_after; /* ns, or 0 */
	bool is_protobuf;
	size_t size;
	char body[16 * KIB]; /* its start, and a NUL */
};

/* Call it before the process has threads that use the network. */
struct urs_http *urs_http_new(void);
void urs_http_free(struct urs_http *http);

/* Returns 0 if there was a response, whatever its status. */
int urs_http_post(struct urs_http *http, const struct urs_http_request *request,
		  struct urs_http_response *response);

/* Sleeps for @duration ns, or until the client is cancelled. */
void urs_http_pause(struct urs_http *http, u64 duration);

/* Makes the current request and all later ones fail. Any thread may call it. */
void urs_http_cancel(struct urs_http *http);

#endif
