/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_CONFIG_ADDRESS_H
#define URS_DAEMON_CONFIG_ADDRESS_H

#include <stdbool.h>
#include <sys/socket.h>

/* A socket address to listen on. A @size of 0 means "do not listen". */
struct urs_address {
	socklen_t size;
	union {
		struct sockaddr any;
		struct sockaddr_storage storage;
	};
};

/* "10.0.0.1:9464", "[::]:9464"; "9464" and ":9464" mean loopback; "" none. */
int urs_address_parse(const char *text, struct urs_address *address);
bool urs_address_equal(const struct urs_address *a,
		       const struct urs_address *b);
/* "HOST:PORT", which the caller frees. */
char *urs_address_text(const struct urs_address *address);

#endif
