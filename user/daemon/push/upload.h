/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_PUSH_UPLOAD_H
#define URS_DAEMON_PUSH_UPLOAD_H

#include "daemon/config/config.h"
#include "daemon/push/http.h"
#include "daemon/store/outbox.h"

/* Sends stored profiles, each in as many requests as the server's limits need. */
struct urs_uploader {
	struct urs_http *http;
	/* How often the limits on a request were halved for the server. */
	unsigned int halvings;

	/* The last profile that was left unfinished. */
	struct urs_profile_name unfinished;
	struct urs_outbox_progress progress; /* in case the disk is full */
	unsigned int throttles; /* answers of 429 */
};

struct urs_upload_result {
	bool made_progress;
	/* This profile may be what fails, so others should get their turn. */
	bool try_others;
	u64 retry_after; /* ns that the server asked for, or 0 */
};

/*
 * Sends what is left of the profile. Returns -EBADMSG if it is finished, but
 * was unreadable or the server refused some of it. After any other error, a
 * later call goes on where this one stopped.
 */
int urs_upload(struct urs_uploader *uploader, const struct urs_config *config,
	       const struct urs_profile_name *name,
	       struct urs_upload_result *result);

#endif
