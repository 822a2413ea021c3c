// SPDX-License-Identifier: GPL-2.0
/* OTLP/HTTP with binary protobuf. */
#include "format/export/otlp.h"

#include <errno.h>
#include <otlp.pb-c.h>

#include "daemon/log_limit.h"
#include "daemon/push/protocol.h"
#include "format/export/gzip.h"

static void encode(const struct urs_push_config *push,
		   const struct urs_totals *totals,
		   struct urs_totals_part *part, FILE *out)
{
	size_t count = push->labels.count;
	urs_autofree struct urs_otlp_attribute *attributes =
		urs_alloc(count + 2, sizeof(*attributes));
	FILE *gzip = urs_gzip_open(out);
	struct urs_strings keys;

	urs_strings_init(&keys);
	for (size_t i = 0; i < count; i++) {
		const char *label = push->labels.items[i],
			   *equals = strchr(label, '=');
		urs_autofree char *key =
			urs_need(strndup(label, equals - label));
		u32 id = urs_strings_intern(
			&keys, strcmp(key, "hostname") ? key : "host.name");

		attributes[i] =
			(struct urs_otlp_attribute){ urs_strings_get(&keys, id),
						     equals + 1 };
	}
	attributes[count] =
		(struct urs_otlp_attribute){ "service.name", push->name };
	urs_otlp_write_part(totals, part, attributes, gzip);
	fclose(gzip);
	urs_strings_free(&keys);
}

/* A partial success must not be sent again. With no rejections it is advice. */
static int check_success(const struct urs_http_response *response)
{
	static __thread u64 warned_at;
	Otlp__Response *answer = otlp__response__unpack(
		NULL, response->size, (const u8 *)response->body);
	const Otlp__PartialSuccess *partial = answer ? answer->partial_success :
						       NULL;
	int error = 0;

	if (!answer)
		return urs_fail(
			-EBADMSG,
			"the server's answer is not OTLP, or is too long");
	if (partial && partial->rejected_profiles) {
		error = urs_fail(
			-EBADMSG,
			"the server rejected %lld of the request's profiles: %s",
			(s64)partial->rejected_profiles,
			partial->error_message);
	} else if (partial && partial->error_message[0] &&
		   (!warned_at ||
		    urs_clock_now() - warned_at > URS_LOG_REPEAT_INTERVAL)) {
		urs_warn("the server says: %s", partial->error_message);
		warned_at = urs_clock_now();
	}
	otlp__response__free_unpacked(answer, NULL);
	return error;
}

static void describe_failure(const struct urs_http_response *response)
{
	Otlp__Status *status = otlp__status__unpack(NULL, response->size,
						    (const u8 *)response->body);
	const char *reason = status ? status->message : "";

	urs_push_set_error(response->status,
			   response->is_protobuf ? reason : response->body);
	if (status)
		otlp__status__free_unpacked(status, NULL);
}

static int check(const struct urs_http_response *response)
{
	if (response->status / 100 == 2)
		return check_success(response);
	describe_failure(response);
	switch (response->status) {
	case 413:
		return -EMSGSIZE;
	case 429:
	case 502:
	case 503:
	case 504:
		return -EREMOTEIO;
	default:
		/* The specification forbids a retry after any other 4xx or 5xx. */
		return response->status >= 400 ? -EBADMSG : -EREMOTEIO;
	}
}

const struct urs_push_protocol urs_otlp_protocol = {
	.path = "/v1development/profiles",
	.content_type = "Content-Type: application/x-protobuf",
	.content_encoding = "Content-Encoding: gzip",
	.encode = encode,
	.check = check,
};
