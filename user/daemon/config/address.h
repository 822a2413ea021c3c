/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_CONFIG_ADDRESS_H
#define URS_DAEMON_CONFIG_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>

/* Where to listen. All zeroes is nowhere. */
struct urs_address {
	socklen_t size;
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	};
};

/* "10.0.0.1:9464", "[::]:9464"; "9464" and ":9464" on loopback; "" nowhere. */
int urs_address_parse(const char *text, struct urs_address *address);
bool urs_address_equal(const struct urs_address *a,
		       const struct urs_address *b);
/* The caller frees it. */
char *urs_address_text(const struct urs_address *address);

#endif
