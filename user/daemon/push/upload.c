// SPDX-License-Identifier: GPL-2.0
#include "daemon/push/upload.h"

#include <errno.h>

#include "base/clock.h"
#include "daemon/push/protocol.h"
#include "format/model/markers.h"
#include "profile/file/reader.h"

/*
 * By default Pyroscope takes 16,000 samples in a profile, and 4 MiB a second in
 * bursts of 2 MiB. It answers a larger request with 429 for ever.
 */
#define REQUEST_ROWS_MAX 16000
#define REQUEST_SIZE_MAX MIB
#define BYTES_PER_SECOND (4 * MIB)
#define HALVINGS_MAX 6U

struct upload {
	struct urs_uploader *uploader;
	const struct urs_config *config;
	const struct urs_push_protocol *protocol;
	const struct urs_profile_name *name;
	struct urs_upload_result *result;
	struct urs_totals totals;
	struct urs_outbox_progress progress;
	unsigned int throttles;
	char *refusal; /* why the first refused request was */
};

static bool is_temporary(int error)
{
	return error == -EMFILE || error == -ENFILE || error == -ENOMEM ||
	       error == -EIO || error == -ESTALE;
}

/* The setting may end with slashes, and may have the protocol's path already. */
static char *url_of(const struct upload *upload)
{
	const struct urs_push_config *push = &upload->config->push;
	const struct urs_push_protocol *protocol = upload->protocol;
	urs_autofree char *query =
		protocol->query ? protocol->query(push, &upload->totals) : NULL;
	size_t length = strlen(push->url), path = strlen(protocol->path);

	while (push->url[length - 1] == '/')
		length--;
	if (length > path && push->url[length - path - 1] != '/' &&
	    !strncmp(push->url + length - path, protocol->path, path))
		length -= path;
	return urs_format("%.*s%s%s", (int)length, push->url, protocol->path,
			  query ?: "");
}

static int post(const struct upload *upload, struct urs_totals_part *part,
		struct urs_http_response *response)
{
	const struct urs_push_config *push = &upload->config->push;
	const struct urs_push_protocol *protocol = upload->protocol;
	urs_autofree char *url = url_of(upload);
	urs_autofree char *tenant =
		push->tenant ? urs_format("X-Scope-OrgID: %s", push->tenant) :
			       NULL;
	urs_autofree char *token = NULL;
	urs_autofree char *body = NULL;
	const char *headers[4] = { protocol->content_type,
				   protocol->content_encoding };
	struct urs_http_request request = {
		.url = url,
		.headers = headers,
		.user = push->user,
		.ca_file = push->ca_file,
		.timeout = push->timeout,
	};
	/* Read for each request, so that it can be replaced at any time. */
	int error = urs_push_read_token(push, &token);
	FILE *out;

	if (error)
		return urs_fail(-ENOKEY, "push-token-file: %s",
				urs_error_text());
	headers[protocol->content_encoding ? 2 : 1] = tenant;
	out = urs_need(open_memstream(&body, &request.size));
	protocol->encode(push, &upload->totals, part, out);
	if (ferror(out) | fclose(out))
		return urs_fail(-ENOMEM, "no memory for the request");
	request.secret = token;
	request.body = body;
	return urs_http_post(upload->uploader->http, &request, response) ?:
		       protocol->check(response);
}

/* How often to halve the limits for a request to be smaller than @part; or 0. */
static unsigned int halvings_to_split(const struct urs_totals_part *part,
				      unsigned int from)
{
	for (unsigned int n = from + 1; part->nr_rows > 1 && n <= HALVINGS_MAX;
	     n++)
		if (REQUEST_SIZE_MAX >> n < part->size ||
		    (size_t)REQUEST_ROWS_MAX >> n < part->nr_rows)
			return n;
	return 0;
}

/* These say nothing about the request: its credentials, its URL or the server fail. */
static bool fails_for_all(long status)
{
	return !status || status == 401 || status == 404 || status == 503;
}

static void note_failure(struct upload *upload, int error,
			 const struct urs_http_response *response,
			 bool can_split)
{
	struct urs_upload_result *result = upload->result;

	result->retry_after = response->retry_after;
	if (response->status == 429) {
		upload->throttles++;
		result->try_others = !can_split;
	} else {
		result->try_others = error == -ETIMEDOUT ||
				     !fails_for_all(response->status);
	}
}

static void advance(struct upload *upload, const struct urs_totals_part *part)
{
	upload->progress.rows += part->nr_rows;
	upload->progress.requests++;
	upload->result->made_progress = true;
	if (upload->progress.rows < upload->totals.rows.count)
		urs_outbox_save_progress(upload->config->directory,
					 upload->name, &upload->progress);
	urs_http_pause(upload->uploader->http,
		       part->size * NSEC_PER_SEC / BYTES_PER_SECOND);
}

static int send_part(struct upload *upload)
{
	struct urs_uploader *uploader = upload->uploader;
	/* One 429 is a busy server. More may mean that the request never fits. */
	unsigned int halvings =
		urs_min(HALVINGS_MAX,
			uploader->halvings + urs_max(upload->throttles, 1) - 1);
	struct urs_totals_part part = {
		.first_row = upload->progress.rows,
		.number = upload->progress.requests,
		.max_rows = REQUEST_ROWS_MAX >> halvings,
		.max_size = REQUEST_SIZE_MAX >> halvings,
	};
	struct urs_http_response response = {};
	int error = post(upload, &part, &response);
	unsigned int smaller = halvings_to_split(&part, halvings);

	if (error == -EMSGSIZE && smaller) {
		uploader->halvings = smaller;
		return 0;
	}
	if (error == -EMSGSIZE || error == -EBADMSG) {
		upload->refusal = upload->refusal ?:
						    urs_strdup(urs_error_text());
	} else if (error) {
		note_failure(upload, error, &response, smaller);
		return error;
	}
	advance(upload, &part);
	return 0;
}

static int send_parts(struct upload *upload)
{
	struct urs_uploader *uploader = upload->uploader;
	int error = 0;

	if (!strcmp(uploader->unfinished.text, upload->name->text)) {
		upload->progress = uploader->progress;
		upload->throttles = uploader->throttles;
	} else {
		upload->progress = urs_outbox_progress(
			upload->config->directory, upload->name);
	}
	while (!error && upload->progress.rows < upload->totals.rows.count)
		error = send_part(upload);
	if (!error)
		return upload->refusal ?
			       urs_fail(-EBADMSG, "%s", upload->refusal) :
			       0;
	if (upload->refusal)
		urs_warn("a part of %s will not be pushed: %s",
			 upload->name->text, upload->refusal);
	uploader->unfinished = *upload->name;
	uploader->progress = upload->progress;
	uploader->throttles = upload->throttles;
	return error;
}

int urs_upload(struct urs_uploader *uploader, const struct urs_config *config,
	       const struct urs_profile_name *name,
	       struct urs_upload_result *result)
{
	urs_autofree char *path =
		urs_format("%s/%s", config->directory, name->text);
	struct upload upload = {
		.uploader = uploader,
		.config = config,
		.protocol = config->push.protocol == URS_PUSH_OTLP ?
				    &urs_otlp_protocol :
				    &urs_pyroscope_protocol,
		.name = name,
		.result = result,
	};
	struct urs_profile *profile, *marked;
	int error = urs_profile_load(path, &profile);

	*result = (struct urs_upload_result){ .try_others = error };
	if (error)
		return is_temporary(error) ? error : -EBADMSG;
	marked = urs_profile_with_markers(profile, URS_WAKERS_APART);
	/* A server makes a series of each set of labels, so pids stay out. */
	urs_totals_init(&upload.totals, marked ?: profile, false);
	error = send_parts(&upload);
	urs_totals_free(&upload.totals);
	urs_profile_free(marked);
	urs_profile_free(profile);
	free(upload.refusal);
	return error;
}
