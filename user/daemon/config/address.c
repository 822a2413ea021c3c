// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/address.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/text.h"

/* getaddrinfo() would take 70000 for port 4464. */
static bool is_port(const char *text)
{
	return text[0] && !text[strspn(text, "0123456789")] &&
	       strtoul(text, NULL, 10) <= UINT16_MAX;
}

int urs_address_parse(const char *text, struct urs_address *address)
{
	struct addrinfo hints = { AI_NUMERICHOST | AI_NUMERICSERV, AF_INET };
	const char *colon = strrchr(text, ':'),
		   *port = colon ? colon + 1 : text;
	urs_autofree char *copy =
		urs_format("%.*s", colon ? (int)(colon - text) : 0, text);
	char *host = copy;
	struct addrinfo *found;

	memset(address, 0, sizeof(*address));
	if (!text[0])
		return 0;
	if (host[0] == '[' && urs_text_ends_with(host, "]")) {
		host[strlen(host) - 1] = '\0';
		host++;
		hints.ai_family = AF_INET6;
	} else if (!host[0] || !strcmp(host, "localhost")) {
		host = NULL; /* loopback */
	}
	if (!is_port(port) || getaddrinfo(host, port, &hints, &found))
		return urs_fail(
			-EINVAL,
			"'%s' is not a port or an address such as 9464, 0.0.0.0:9464 or [::1]:9464",
			text);
	address->size = found->ai_addrlen;
	memcpy(&address->storage, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return 0;
}

bool urs_address_equal(const struct urs_address *a, const struct urs_address *b)
{
	return a->size == b->size && !memcmp(&a->any, &b->any, a->size);
}

char *urs_address_text(const struct urs_address *address)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getnameinfo(&address->any, address->size, host, sizeof(host), port,
		    sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
	return urs_format(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}
