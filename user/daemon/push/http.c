// SPDX-License-Identifier: GPL-2.0
#include "daemon/push/http.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/error.h"

#define POLL_MS 1000
#define RETRY_AFTER_MAX 86400

struct urs_http {
	CURLM *multi;
	_Atomic bool cancelled;
};

struct urs_http *urs_http_new(void)
{
	struct urs_http *http = urs_new(struct urs_http);

	curl_global_init(CURL_GLOBAL_DEFAULT);
	http->multi = urs_need(curl_multi_init());
	return http;
}

void urs_http_free(struct urs_http *http)
{
	curl_multi_cleanup(http->multi);
	curl_global_cleanup();
	free(http);
}

void urs_http_cancel(struct urs_http *http)
{
	http->cancelled = true;
	curl_multi_wakeup(http->multi);
}

void urs_http_pause(struct urs_http *http, u64 duration)
{
	if (!http->cancelled)
		curl_multi_poll(http->multi, NULL, 0,
				(int)(duration / NSEC_PER_MSEC), NULL);
}

static size_t save_body_start(char *bytes, size_t one, size_t size,
			      void *context)
{
	struct urs_http_response *response = context;
	size_t kept =
		urs_min(size, sizeof(response->body) - 1 - response->size);

	memcpy(response->body + response->size, bytes, kept);
	response->size += kept;
	return size;
}

static void set_credentials(CURL *curl, const struct urs_http_request *request)
{
	if (request->user) {
		curl_easy_setopt(curl, CURLOPT_USERNAME, request->user);
		curl_easy_setopt(curl, CURLOPT_PASSWORD, request->secret);
	} else if (request->secret) {
		curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
		curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request->secret);
	}
	if (request->ca_file) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, request->ca_file);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
}

/* Redirections are not followed: they would take the secret elsewhere. */
static void set_request(CURL *curl, const struct urs_http_request *request)
{
	curl_easy_setopt(curl, CURLOPT_URL, request->url);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "uregsampled/" URS_VERSION);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
			 (long)(request->timeout / NSEC_PER_MSEC));
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
			 (curl_off_t)request->size);
	set_credentials(curl, request);
}

static CURLcode transfer(struct urs_http *http, CURL *curl)
{
	CURLcode result = CURLE_ABORTED_BY_CALLBACK;
	int count;

	curl_multi_add_handle(http->multi, curl);
	while (!http->cancelled && !curl_multi_perform(http->multi, &count)) {
		const CURLMsg *done = curl_multi_info_read(http->multi, &count);

		if (done) {
			result = done->data.result;
			break;
		}
		curl_multi_poll(http->multi, NULL, 0, POLL_MS, NULL);
	}
	curl_multi_remove_handle(http->multi, curl);
	return result;
}

static void read_response(CURL *curl, struct urs_http_response *response)
{
	curl_off_t seconds = 0;
	char *type = NULL;

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->status);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
	if (seconds > 0)
		response->retry_after =
			urs_min(seconds, RETRY_AFTER_MAX) * NSEC_PER_SEC;
	curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
	response->is_protobuf = type && strstr(type, "protobuf");
}

int urs_http_post(struct urs_http *http, const struct urs_http_request *request,
		  struct urs_http_response *response)
{
	CURL *curl = urs_need(curl_easy_init());
	/* No "Expect: 100-continue", which costs a round trip or a second. */
	struct curl_slist *headers =
		urs_need(curl_slist_append(NULL, "Expect:"));
	char why[CURL_ERROR_SIZE] = "";
	CURLcode result;

	*response = (struct urs_http_response){};
	for (const char *const *header = request->headers; *header; header++)
		headers = urs_need(curl_slist_append(headers, *header));
	set_request(curl, request);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, why);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, save_body_start);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, response);
	result = transfer(http, curl);
	read_response(curl, response);
	curl_easy_cleanup(curl);
	curl_slist_free_all(headers);
	if (result == CURLE_OK)
		return 0;
	urs_set_error("%s", why[0] ? why : curl_easy_strerror(result));
	if (http->cancelled)
		return -ECANCELED;
	return result == CURLE_OPERATION_TIMEDOUT ? -ETIMEDOUT : -ECOMM;
}
