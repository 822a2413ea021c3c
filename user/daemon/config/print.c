// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/print.h"

#include "daemon/config/settings.h"

static void print_value(const char *name, const char *value, FILE *out)
{
	const char *quote = strchr(value, '"') ? "'" : "\"";

	if (!strpbrk(value, " \t") && !strchr("#'\"", value[0]))
		quote = "";
	fprintf(out, "%s = %s%s%s\n", name, quote, value, quote);
}

static void print_url(const char *name, const char *url, FILE *out)
{
	const char *host = strstr(url, "//") + 2;
	const char *at = memrchr(host, '@', strcspn(host, "/"));

	fprintf(out, "%s = %.*s%s%s\n", name, (int)(host - url), url,
		at ? "..." : "", at ?: host);
}

void urs_config_print(const struct urs_config *config, FILE *out)
{
	for (size_t i = 0; i < URS_SETTINGS; i++) {
		const char *name = urs_settings[i].name;
		const char *text = config->values[i];

		if (!text || !text[0])
			continue;
		if (urs_settings[i].repeats)
			urs_vec_for_each(label, &config->push.labels)
				print_value(name, *label, out);
		else if (text == config->push.url)
			print_url(name, text, out);
		else
			print_value(name, text, out);
	}
}
