// SPDX-License-Identifier: GPL-2.0
#include "daemon/push/pyroscope.h"

#include <curl/curl.h>
#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "format/format.h"

#define HOST_LABEL "hostname="

/* NAME{LABEL=VALUE,...}. The host name keeps the machines of a fleet apart. */
static char *series_of(const struct urs_push_config *push, const char *host)
{
	char *text = NULL;
	const char *comma = "";
	size_t size;
	FILE *out = urs_need(open_memstream(&text, &size));

	fprintf(out, "%s{", push->name);
	urs_vec_for_each(label, &push->labels) {
		fprintf(out, "%s%s", comma, *label);
		comma = ",";
	}
	if (!urs_push_find_label(push, HOST_LABEL) &&
	    !urs_push_check_name(host))
		fprintf(out, "%s" HOST_LABEL "%s", comma, host);
	fputc('}', out);
	fclose(out);
	return urs_need(text);
}

/* The length of @url without trailing slashes and without "/ingest". */
static size_t server_length(const char *url)
{
	static const char endpoint[] = "/ingest";
	size_t length = strlen(url), last = strlen(endpoint);

	while (url[length - 1] == '/')
		length--;
	if (length > last && !strncmp(url + length - last, endpoint, last) &&
	    url[length - last - 1] != '/')
		length -= last;
	return length;
}

static char *url_of(const struct urs_push_config *push,
		    const struct urs_profile *profile)
{
	urs_autofree char *series =
		series_of(push, urs_profile_text(profile, profile->hostname));
	char *escaped = urs_need(curl_easy_escape(NULL, series, 0));
	u64 from = (profile->start_time + profile->wall_offset) / NSEC_PER_SEC;
	u64 until = (profile->end_time + profile->wall_offset) / NSEC_PER_SEC;
	char *url = urs_format(
		"%.*s/ingest?name=%s&from=%llu&until=%llu&format=pprof&spyName=uregsample",
		(int)server_length(push->url), push->url, escaped, from,
		urs_max(until, from + 1));

	curl_free(escaped);
	return url;
}

/* The server makes a series of each set of labels, so pids stay out. */
static int to_pprof(const struct urs_profile *profile, char **body,
		    size_t *size)
{
	const struct urs_format_options options = { .no_task_ids = true };
	FILE *out = urs_need(open_memstream(body, size));
	int error = urs_write_pprof(profile, &options, out);

	if (fclose(out) && !error)
		return urs_fail_errno("cannot encode the profile");
	return error;
}

static int check_response(const struct urs_http_response *response)
{
	if (response->status / 100 == 2)
		return 0;
	urs_set_error("the server answered %ld%s%s", response->status,
		      response->text[0] ? ": " : "", response->text);
	switch (response->status) {
	case 400: /* Bad Request: also for a profile that is too old */
	case 413: /* Content Too Large */
	case 422: /* Unprocessable Content */
		return -EBADMSG;
	case 401:
	case 403:
		return -EACCES;
	default:
		return -EREMOTEIO;
	}
}

int urs_pyroscope_send(struct urs_http *http,
		       const struct urs_push_config *push,
		       const struct urs_profile *profile,
		       struct urs_http_response *response)
{
	urs_autofree char *url = url_of(push, profile);
	urs_autofree char *tenant =
		push->tenant ? urs_format("X-Scope-OrgID: %s", push->tenant) :
			       NULL;
	const char *const headers[] = {
		"Content-Type: application/octet-stream", tenant, NULL
	};
	struct urs_http_request request = {
		.url = url,
		.headers = headers,
		.user = push->user,
		.ca_file = push->ca_file,
		.timeout = push->timeout,
	};
	urs_autofree char *token = NULL;
	urs_autofree char *body = NULL;
	/* Read for each request, so that it can be replaced at any time. */
	int error = urs_push_read_token(push, &token);

	if (error)
		return urs_fail(error, "push-token-file: %s", urs_error_text());
	error = to_pprof(profile, &body, &request.size);
	request.secret = token;
	request.body = body;
	error = error ?: urs_http_post(http, &request, response);
	return error ?: check_response(response);
}
