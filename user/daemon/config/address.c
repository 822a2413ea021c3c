// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/text.h"

static bool parse_port(const char *text, in_port_t *port)
{
	unsigned long number = strtoul(text, NULL, 10);

	*port = htons(number);
	return text[0] && !text[strspn(text, "0123456789")] &&
	       number <= UINT16_MAX;
}

static bool parse_host(char *host, in_port_t port, struct urs_address *address)
{
	if (host[0] == '[' && urs_text_ends_with(host, "]")) {
		host[strlen(host) - 1] = '\0';
		address->size = sizeof(address->v6);
		address->v6.sin6_family = AF_INET6;
		address->v6.sin6_port = port;
		return inet_pton(AF_INET6, host + 1, &address->v6.sin6_addr);
	}
	address->size = sizeof(address->v4);
	address->v4.sin_family = AF_INET;
	address->v4.sin_port = port;
	address->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	return !host[0] || !strcmp(host, "localhost") ||
	       inet_pton(AF_INET, host, &address->v4.sin_addr);
}

int urs_address_parse(const char *text, struct urs_address *address)
{
	const char *colon = strrchr(text, ':');
	urs_autofree char *host =
		urs_format("%.*s", colon ? (int)(colon - text) : 0, text);
	in_port_t port;

	memset(address, 0, sizeof(*address));
	if (!text[0] || (parse_port(colon ? colon + 1 : text, &port) &&
			 parse_host(host, port, address)))
		return 0;
	return urs_fail(
		-EINVAL,
		"'%s' is not a port or an address such as 9464, 0.0.0.0:9464 or [::1]:9464",
		text);
}

bool urs_address_equal(const struct urs_address *a, const struct urs_address *b)
{
	return a->size == b->size && !memcmp(&a->any, &b->any, a->size);
}

char *urs_address_text(const struct urs_address *address)
{
	char host[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_INET6) {
		inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host));
		return urs_format("[%s]:%u", host,
				  ntohs(address->v6.sin6_port));
	}
	inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host));
	return urs_format("%s:%u", host, ntohs(address->v4.sin_port));
}
