// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/settings.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "base/error.h"

static int parse_text(const struct urs_setting *setting, const char *text,
		      void *field)
{
	*(const char **)field = text[0] ? text : NULL;
	return 0;
}

static int parse_quantity(int (*parse)(const char *text, u64 *value),
			  const struct urs_setting *setting, const char *text,
			  u64 *value)
{
	u64 least, most;
	int error;

	*value = 0;
	if (!text[0])
		return 0;
	error = parse(setting->least, &least) ?: parse(setting->most, &most);
	error = error ?: parse(text, value);
	if (error)
		return error;
	if (*value < least || *value > most)
		return urs_fail(-ERANGE, "'%s' is not between %s and %s", text,
				setting->least, setting->most);
	if (setting->needs_unit && isdigit((u8)text[strlen(text) - 1]))
		return urs_fail(-EINVAL, "'%s' needs a unit, as in %s", text,
				setting->initial);
	return 0;
}

static int parse_duration(const struct urs_setting *setting, const char *text,
			  void *field)
{
	return parse_quantity(urs_parse_duration, setting, text, field);
}

static int parse_size(const struct urs_setting *setting, const char *text,
		      void *field)
{
	return parse_quantity(urs_parse_size, setting, text, field);
}

static int parse_frequency(const struct urs_setting *setting, const char *text,
			   void *field)
{
	return parse_quantity(urs_parse_frequency, setting, text, field);
}

static int parse_switch(const struct urs_setting *setting, const char *text,
			void *field)
{
	static const char *const words[] = { "no",  "yes", "false", "true",
					     "off", "on",  "0",	    "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strcasecmp(text, words[i])) {
			*(bool *)field = i % 2;
			return 0;
		}
	return urs_fail(-EINVAL, "'%s' is not yes or no", text);
}

static int parse_source(const struct urs_setting *setting, const char *text,
			void *field)
{
	return urs_source_kind_parse(text, field);
}

static int parse_ids(const struct urs_setting *setting, const char *text,
		     void *field)
{
	struct urs_ids *ids = field;

	ids->list.count = 0;
	return text[0] ? urs_parse_ids(text, ids) : 0;
}

static int parse_event(const struct urs_setting *setting, const char *text,
		       void *field)
{
	struct urs_event_list *events = field;

	events->count = 0;
	return text[0] ? urs_event_list_parse(text, events) : 0;
}

static int parse_url(const struct urs_setting *setting, const char *text,
		     void *field)
{
	int error = text[0] ? urs_push_check_url(text) : 0;

	return error ?: parse_text(setting, text, field);
}

static int parse_protocol(const struct urs_setting *setting, const char *text,
			  void *field)
{
	enum urs_push_protocol_kind *protocol = field;

	if (!strcasecmp(text, "pyroscope"))
		*protocol = URS_PUSH_PYROSCOPE;
	else if (!strcasecmp(text, "otlp"))
		*protocol = URS_PUSH_OTLP;
	else
		return urs_fail(-EINVAL, "'%s' is not pyroscope or otlp", text);
	return 0;
}

static int parse_application(const struct urs_setting *setting,
			     const char *text, void *field)
{
	int error = urs_push_check_name(text);

	return error ?: parse_text(setting, text, field);
}

static int parse_labels(const struct urs_setting *setting, const char *text,
			void *field)
{
	return urs_push_add_labels(field, text);
}

static int parse_address(const struct urs_setting *setting, const char *text,
			 void *field)
{
	return urs_address_parse(strcasecmp(text, "off") ? text : "", field);
}

#define INTO(member, parser) \
	.offset = offsetof(struct urs_config, member), .parse = (parser)
#define SAMPLING(member, parser) INTO(member, parser), .resamples = true
#define BETWEEN(low, high) .least = (low), .most = (high)

const struct urs_setting urs_settings[] = {
	{ "directory", "FOLDER", "Where the profiles go", "/var/lib/uregsample",
	  'o', INTO(directory, parse_text) },
	{ "interval", "DURATION", "How much time a profile covers", "1m",
	  INTO(interval, parse_duration), BETWEEN("100ms", "1h") },
	{ "retention-age", "DURATION", "Delete profiles older than this", "7d",
	  .needs_unit = true, INTO(retention_age, parse_duration),
	  BETWEEN("1s", "3650d") },
	{ "retention-size", "SIZE", "Delete the oldest profiles beyond this",
	  "1GiB", .needs_unit = true, INTO(retention_size, parse_size),
	  BETWEEN("1KiB", "1024TiB") },
	{ "user", "NAME", "Become this user once sampling has started",
	  INTO(user, parse_text) },

	{ "source", "KIND", "device, perf or auto", "device",
	  SAMPLING(sampling.kind, parse_source) },
	{ "event", "EVENT", "What to sample; else cycles, or cpu-clock", NULL,
	  'e', SAMPLING(sampling.events, parse_event) },
	{ "frequency", "HZ", "Samples a second on each busy CPU", "99", 'F',
	  SAMPLING(sampling.frequency, parse_frequency),
	  BETWEEN("1", "20kHz") },
	{ "off-cpu", "yes|no", "Also record the time that threads wait", "no",
	  SAMPLING(off_cpu, parse_switch) },
	{ "off-cpu-rate", "HZ", "The most waits to sample a second on each CPU",
	  "500", SAMPLING(off_cpu_rate, parse_frequency),
	  BETWEEN("1", "20kHz") },
	{ "cpus", "LIST", "Sample only these CPUs", NULL, 'C',
	  SAMPLING(sampling.cpus, parse_ids) },
	{ "pids", "LIST", "Sample only these processes and their descendants",
	  NULL, 'p', SAMPLING(sampling.pids, parse_ids) },
	{ "cgroup", "PATH", "Sample only this control group and those below",
	  NULL, 'G', SAMPLING(sampling.cgroup, parse_text) },
	{ "user-only", "yes|no", "Leave out the time spent in the kernel", "no",
	  SAMPLING(sampling.user_only, parse_switch) },
	{ "stack-size", "SIZE", "The most stack bytes to copy for a sample",
	  SAMPLING(sampling.stack_size, parse_size), BETWEEN("1KiB", "8MiB") },
	{ "buffer-size", "SIZE", "The ring of each CPU",
	  SAMPLING(sampling.buffer_size, parse_size),
	  BETWEEN("64KiB", "256MiB") },
	{ "inline", "yes|no", "Name inlined functions and source lines", "no",
	  SAMPLING(with_inlines, parse_switch) },

	{ "push-url", "URL", "Send each profile to this server",
	  INTO(push.url, parse_url) },
	{ "push-protocol", "NAME", "pyroscope or otlp", "pyroscope",
	  INTO(push.protocol, parse_protocol) },
	{ "push-name", "NAME", "The application name on the server",
	  "uregsample", INTO(push.name, parse_application) },
	{ "push-label", "NAME=VALUE", "A label for them; may be repeated",
	  .repeats = true, INTO(push, parse_labels) },
	{ "push-tenant", "ID", "Sent as X-Scope-OrgID",
	  INTO(push.tenant, parse_text) },
	{ "push-token-file", "FILE", "Holds a bearer token",
	  INTO(push.token_file, parse_text) },
	{ "push-user", "NAME", "Send the token as this user's password instead",
	  INTO(push.user, parse_text) },
	{ "push-ca-file", "FILE", "Trust these certificates, not the system's",
	  INTO(push.ca_file, parse_text) },
	{ "push-timeout", "DURATION", "How long one request may take", "30s",
	  INTO(push.timeout, parse_duration), BETWEEN("100ms", "1h") },
	{ "push-max-backoff", "DURATION", "The longest wait between attempts",
	  "5m", INTO(push.max_backoff, parse_duration),
	  BETWEEN("100ms", "1d") },

	{ "metrics-listen", "[ADDRESS:]PORT",
	  "Serve Prometheus metrics; a port alone is on 127.0.0.1",
	  INTO(metrics, parse_address) },
};

static bool has_name(const struct urs_setting *setting, const char *name)
{
	const char *own = setting->name;

	while (*name && *own == (*name == '_' ? '-' : tolower((u8)*name))) {
		own++;
		name++;
	}
	return !*name && !*own;
}

int urs_setting_find(const char *name, const struct urs_setting **setting)
{
	for (size_t i = 0; i < URS_SETTINGS; i++)
		if (has_name(&urs_settings[i], name)) {
			*setting = &urs_settings[i];
			return 0;
		}
	return urs_fail(-ENOENT,
			"unknown setting '%s': uregsampled --help lists them",
			name);
}

int urs_setting_apply(const struct urs_setting *setting, const char *text,
		      struct urs_config *config)
{
	char **value = &config->values[setting - urs_settings];

	if (!text[0] && setting->initial)
		return urs_fail(-EINVAL, "needs a value, such as %s",
				setting->initial);
	/* Some values go into HTTP headers. */
	for (const char *at = text; *at; at++)
		if (iscntrl((u8)*at) && *at != '\t')
			return urs_fail(-EINVAL,
					"the value has a control character");
	free(*value);
	*value = urs_strdup(text);
	return setting->parse(setting, *value,
			      (char *)config + setting->offset);
}

void urs_setting_set_location(const struct urs_setting *setting, char *location,
			      struct urs_config *config)
{
	free(config->locations[setting - urs_settings]);
	config->locations[setting - urs_settings] = location;
}

int urs_setting_prefix_error(const struct urs_setting *setting,
			     const struct urs_config *config, int error)
{
	return urs_fail(error, "%s: %s",
			config->locations[setting - urs_settings] ?:
								    setting->name,
			urs_error_text());
}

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

bool urs_config_same_sampling(const struct urs_config *a,
			      const struct urs_config *b)
{
	for (size_t i = 0; i < URS_SETTINGS; i++)
		if (urs_settings[i].resamples &&
		    !urs_config_same_text(a->values[i], b->values[i]))
			return false;
	return true;
}
