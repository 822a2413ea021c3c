// SPDX-License-Identifier: GPL-2.0
#include "daemon/metrics/exporter.h"

#include <errno.h>
#include <microhttpd.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/file.h"
#include "daemon/metrics/metrics.h"

#define CONNECTIONS_MAX 64
#define IDLE_SECONDS 10

struct urs_exporter {
	struct MHD_Daemon *server;
};

static unsigned int write_body(const struct urs_stats *stats,
			       const char *method, const char *path, FILE *out)
{
	if (strcmp(method, "GET") && strcmp(method, "HEAD"))
		return MHD_HTTP_METHOD_NOT_ALLOWED;
	if (strcmp(path, "/metrics")) {
		fputs("The metrics are at /metrics.\n", out);
		return MHD_HTTP_NOT_FOUND;
	}
	urs_metrics_write(stats, out);
	return MHD_HTTP_OK;
}

static enum MHD_Result handle_request(void *stats,
				      struct MHD_Connection *connection,
				      const char *path, const char *method,
				      const char *version, const char *upload,
				      size_t *upload_size, void **state)
{
	urs_autofree char *text = NULL;
	struct MHD_Response *response;
	enum MHD_Result result;
	size_t size;
	FILE *out = urs_need(open_memstream(&text, &size));
	unsigned int status = write_body(stats, method, path, out);

	fclose(out);
	response = urs_need(MHD_create_response_from_buffer(
		size, text, MHD_RESPMEM_MUST_COPY));
	MHD_add_response_header(response, "Content-Type", URS_METRICS_TYPE);
	MHD_add_response_header(response, "Allow", "GET, HEAD");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

/* We open the socket, because libmicrohttpd would not say why it failed. */
static int listen_on(struct urs_address *address, int *listener)
{
	urs_autofree char *text = urs_address_text(address);
	int fd = socket(address->any.sa_family,
			SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int on = 1, error;

	if (fd >= 0 &&
	    !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) &&
	    !bind(fd, &address->any, address->size) &&
	    !listen(fd, CONNECTIONS_MAX) &&
	    !getsockname(fd, &address->any, &address->size)) {
		*listener = fd;
		return 0;
	}
	error = urs_fail_errno("metrics-listen: %s", text);
	urs_close_indirect(&fd);
	return error;
}

int urs_exporter_start(const struct urs_address *address,
		       const struct urs_stats *stats,
		       struct urs_exporter **exporter)
{
	struct urs_address bound = *address;
	urs_autofree char *text = NULL;
	struct MHD_Daemon *server;
	int fd, error;

	*exporter = NULL;
	if (!address->size)
		return 0;
	error = listen_on(&bound, &fd);
	if (error)
		return error;
	server = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0,
				  NULL, NULL, handle_request, (void *)stats,
				  MHD_OPTION_LISTEN_SOCKET, fd,
				  MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
				  MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
				  MHD_OPTION_END);
	if (!server)
		return urs_fail(-EAGAIN, "cannot start the metrics server");
	*exporter = urs_new(struct urs_exporter);
	(*exporter)->server = server;
	text = urs_address_text(&bound);
	urs_note("metrics are at http://%s/metrics", text);
	return 0;
}

void urs_exporter_stop(struct urs_exporter *exporter)
{
	if (exporter)
		MHD_stop_daemon(exporter->server);
	free(exporter);
}
