// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/config.h"

#include "base/clock.h"
#include "daemon/config/settings.h"

#define MAX_WAIT_LIMIT (500 * NSEC_PER_MSEC)

struct urs_config *urs_config_new(void)
{
	struct urs_config *config = urs_new(struct urs_config);

	config->references = 1;
	config->sampling.with_cgroup_ids = true;
	for (size_t i = 0; i < URS_SETTINGS; i++) {
		const struct urs_setting *setting = &urs_settings[i];

		if (setting->initial &&
		    urs_setting_apply(setting, setting->initial, config))
			abort();
	}
	return config;
}

struct urs_config *urs_config_ref(struct urs_config *config)
{
	__atomic_add_fetch(&config->references, 1, __ATOMIC_RELAXED);
	return config;
}

void urs_config_unref(struct urs_config *config)
{
	if (!config ||
	    __atomic_sub_fetch(&config->references, 1, __ATOMIC_ACQ_REL))
		return;
	for (size_t i = 0; i < URS_SETTINGS; i++) {
		free(config->typed[i]);
		free(config->places[i]);
	}
	urs_vec_for_each(label, &config->push.labels)
		free(*label);
	urs_vec_free(&config->push.labels);
	urs_vec_free(&config->sampling.cpus.list);
	urs_vec_free(&config->sampling.pids.list);
	free(config);
}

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
		const char *text = config->typed[i];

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

/* At a low rate, waking up costs more than the samples. */
u64 urs_config_max_wait(const struct urs_config *config)
{
	return urs_min(MAX_WAIT_LIMIT, config->interval / 4);
}

bool urs_config_same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

bool urs_config_samples_alike(const struct urs_config *a,
			      const struct urs_config *b)
{
	for (size_t i = 0; i < URS_SETTINGS; i++)
		if (urs_settings[i].resamples &&
		    !urs_config_same_text(a->typed[i], b->typed[i]))
			return false;
	return true;
}
