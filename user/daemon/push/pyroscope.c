// SPDX-License-Identifier: GPL-2.0
/* Pyroscope's POST /ingest. */
#include <curl/curl.h>
#include <errno.h>

#include "base/clock.h"
#include "daemon/push/protocol.h"
#include "format/export/pprof.h"

#define HOST_LABEL "hostname="
/* By default a series may have 30 labels, and the server adds four itself. */
#define LABELS_MAX 26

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

static char *query_of(const struct urs_push_config *push,
		      const struct urs_totals *totals)
{
	const struct urs_profile *profile = totals->profile;
	urs_autofree char *series =
		series_of(push, urs_profile_text(profile, profile->hostname));
	char *escaped = urs_need(curl_easy_escape(NULL, series, 0));
	u64 from = (profile->start_time + profile->wall_offset) / NSEC_PER_SEC;
	u64 until = (profile->end_time + profile->wall_offset) / NSEC_PER_SEC;
	char *query = urs_format(
		"?name=%s&from=%llu&until=%llu&format=pprof&spyName=uregsample",
		escaped, from, urs_max(until, from + 1));

	curl_free(escaped);
	return query;
}

static void encode(const struct urs_push_config *push,
		   const struct urs_totals *totals,
		   struct urs_totals_part *part, FILE *out)
{
	size_t labels =
		push->labels.count + !urs_push_find_label(push, HOST_LABEL);

	urs_pprof_write_part(totals, part, LABELS_MAX - labels, out);
}

static int check(const struct urs_http_response *response)
{
	if (response->status / 100 == 2)
		return 0;
	urs_push_set_error(response->status, response->body);
	switch (response->status) {
	case 400:
	case 422:
		/* Only the text tells a size limit from, say, a profile's age. */
		return strstr(response->body, " exceeds ") ? -EMSGSIZE :
							     -EBADMSG;
	case 413:
		return -EMSGSIZE;
	case 401:
	case 403:
		return -EACCES;
	default:
		return -EREMOTEIO;
	}
}

const struct urs_push_protocol urs_pyroscope_protocol = {
	.path = "/ingest",
	.content_type = "Content-Type: application/octet-stream",
	.query = query_of,
	.encode = encode,
	.check = check,
};
