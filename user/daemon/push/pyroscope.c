// SPDX-License-Identifier: GPL-2.0
#include "daemon/push/pyroscope.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "daemon/config/typed_text.h"
#include "format/format.h"

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define LABEL_CHARACTERS LETTERS "0123456789_."
#define NAME_CHARACTERS LABEL_CHARACTERS "-/"
#define LABELS_MAX 20
#define TOKEN_SIZE_MAX (16 * KIB)
#define HOST_LABEL "hostname="

static bool consists_of(const char *text, const char *characters)
{
	return text[0] && !text[strspn(text, characters)];
}

/* A URL may hold a password, so no message repeats it. */
int urs_pyroscope_check_url(const char *url)
{
	CURLU *parts = urs_need(curl_url());
	CURLUcode flaw = curl_url_set(parts, CURLUPART_URL, url, 0);

	curl_url_cleanup(parts);
	if (strncasecmp(url, "http://", 7) && strncasecmp(url, "https://", 8))
		return urs_fail(-EINVAL,
				"the URL must start with http:// or https://");
	if (flaw)
		return urs_fail(-EINVAL, "not a URL: %s",
				curl_url_strerror(flaw));
	if (strpbrk(url, "?#"))
		return urs_fail(-EINVAL,
				"give the server's URL without a ? or # part");
	return 0;
}

int urs_pyroscope_check_name(const char *name)
{
	if (consists_of(name, NAME_CHARACTERS))
		return 0;
	return urs_fail(-EINVAL, "'%s' may have only letters, digits and _.-/",
			name);
}

/* @label need only have its name and the = sign. */
static char **find_label(const struct urs_push_config *push, const char *label)
{
	urs_vec_for_each(known, &push->labels)
		if (!strncmp(*known, label, strcspn(label, "=") + 1))
			return known;
	return NULL;
}

static int check_label(const char *name, const char *value)
{
	urs_autofree char *valid = urs_text_utf8(value);

	if (strcmp(valid, value))
		return urs_fail(-EILSEQ, "the value of '%s' is not UTF-8",
				name);
	if (!value[0])
		return urs_fail(-EINVAL,
				"'%s' has no value: write it as in env=prod",
				name);
	if (!consists_of(name, LABEL_CHARACTERS) || isdigit((u8)name[0]) ||
	    urs_text_starts_with(name, "__"))
		return urs_fail(
			-EINVAL,
			"'%s' is not a label's name: use letters, digits, _ and ., and start with a letter",
			name);
	/* The query has no way to escape these. */
	if (strpbrk(value, "{}\""))
		return urs_fail(-EINVAL,
				"the value of '%s' may not have { } or \"",
				name);
	return 0;
}

static int add_label(struct urs_push_config *push, char *text)
{
	const char *name = urs_typed_trim(strsep(&text, "="));
	const char *value = text ? urs_typed_trim(text) : "";
	urs_autofree char *label = urs_format("%s=%s", name, value);
	int error = check_label(name, value);
	char **slot = find_label(push, label);

	if (error)
		return error;
	if (slot)
		free(*slot);
	else if (push->labels.count < LABELS_MAX)
		slot = urs_vec_push(&push->labels);
	else
		return urs_fail(-E2BIG, "more than %d labels", LABELS_MAX);
	*slot = urs_strdup(label);
	return 0;
}

int urs_pyroscope_add_labels(struct urs_push_config *push, const char *text)
{
	urs_autofree char *copy = urs_strdup(text);
	char *rest = copy;
	int error = 0;

	while (!error && rest && rest[0])
		error = add_label(push, strsep(&rest, ","));
	return error;
}

/* Read for each request, so that a token can be replaced at any time. */
int urs_pyroscope_read_token(const struct urs_push_config *push, char **token)
{
	const char *path = push->token_file;
	urs_autofree char *text = NULL;
	const char *word;
	int error;

	if (!path)
		return 0;
	error = urs_typed_read(path, TOKEN_SIZE_MAX, &text);
	if (error)
		return error;
	word = urs_typed_trim(text);
	if (!word[0] || strchr(word, '\n'))
		return urs_fail(-EINVAL, "%s: expected one line", path);
	*token = urs_strdup(word);
	return 0;
}

/* NAME{LABEL=VALUE,...}. Without the host, a fleet would be one series. */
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
	if (!find_label(push, HOST_LABEL) && consists_of(host, NAME_CHARACTERS))
		fprintf(out, "%s" HOST_LABEL "%s", comma, host);
	fputc('}', out);
	fclose(out);
	return urs_need(text);
}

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

static int judge(const struct urs_http_response *response)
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
	int error = urs_pyroscope_read_token(push, &token);

	if (error)
		return urs_fail(error, "push-token-file: %s", urs_error_text());
	error = to_pprof(profile, &body, &request.size);
	request.secret = token;
	request.body = body;
	error = error ?: urs_http_post(http, &request, response);
	return error ?: judge(response);
}
