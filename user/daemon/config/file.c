// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/file.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/config/checks.h"
#include "daemon/config/typed_text.h"

#define CONFIG_SIZE_MAX (256 * KIB)

struct parser {
	struct urs_config *config;
	const char *name;
	unsigned int line;
	unsigned int set_on_line[URS_SETTINGS];
};

static int unquote(char **value)
{
	char *close = strchr(*value + 1, **value), *rest;

	if (!close)
		return urs_fail(-EINVAL, "the closing %c is missing", **value);
	rest = urs_typed_trim(close + 1);
	if (rest[0] && rest[0] != '#')
		return urs_fail(-EINVAL, "text follows the closing %c",
				**value);
	*close = '\0';
	(*value)++;
	return 0;
}

/* A # starts a comment only after a blank, so "a#b" stays whole. */
static int take_value(char *text, char **value)
{
	*value = urs_typed_trim(text);
	if (**value == '"' || **value == '\'')
		return unquote(value);
	for (char *at = *value; *at; at++)
		if (*at == '#' && at > text && isspace((u8)at[-1])) {
			*at = '\0';
			break;
		}
	*value = urs_typed_trim(*value);
	return 0;
}

static int assign(struct parser *parser, const struct urs_setting *setting,
		  char *text)
{
	unsigned int *earlier = &parser->set_on_line[setting - urs_settings];
	char *value;
	int error;

	if (*earlier && !setting->repeats)
		return urs_fail(-EINVAL, "already set on line %u", *earlier);
	*earlier = parser->line;
	urs_setting_locate(setting,
			   urs_format("%s:%u: %s", parser->name, parser->line,
				      setting->name),
			   parser->config);
	error = take_value(text, &value);
	return error ?: urs_setting_apply(setting, value, parser->config);
}

static int parse_line(struct parser *parser, char *line)
{
	const struct urs_setting *setting;
	char *equals;
	int error;

	line = urs_typed_trim(line);
	if (!line[0] || line[0] == '#' || line[0] == ';')
		return 0;
	equals = strchr(line, '=');
	if (!equals)
		return urs_fail(-EINVAL, "expected 'setting = value'");
	*equals = '\0';
	error = urs_setting_find(urs_typed_trim(line), &setting);
	if (error)
		return error;
	error = assign(parser, setting, equals + 1);
	if (error)
		return urs_fail(error, "%s: %s", setting->name,
				urs_error_text());
	return 0;
}

static int parse_text(const char *name, char *text, struct urs_config *config)
{
	struct parser parser = { .config = config, .name = name };

	for (parser.line = 1; text; parser.line++) {
		int error = parse_line(&parser, strsep(&text, "\n"));

		if (error)
			return urs_fail(error, "%s:%u: %s", name, parser.line,
					urs_error_text());
	}
	return 0;
}

int urs_config_parse(const char *name, const char *bytes, size_t size,
		     struct urs_config *config)
{
	urs_autofree char *text = NULL;
	int error = urs_typed_decode(name, bytes, size, &text);

	return error ?: parse_text(name, text, config);
}

static int apply_file(const char *path, struct urs_config *config)
{
	urs_autofree char *text = NULL;
	int error;

	if (!path && access(URS_CONFIG_FILE, F_OK) && errno == ENOENT)
		return 0;
	path = path ?: URS_CONFIG_FILE;
	error = urs_typed_read(path, CONFIG_SIZE_MAX, &text);
	return error ?: parse_text(path, text, config);
}

static int apply_overrides(const struct urs_config_origin *origin,
			   struct urs_config *config)
{
	urs_vec_for_each(option, &origin->overrides) {
		const struct urs_setting *setting = option->setting;
		int error;

		urs_setting_locate(setting, urs_format("--%s", setting->name),
				   config);
		error = urs_setting_apply(setting, option->value, config);
		if (error)
			return urs_setting_blame(setting, config, error);
	}
	return 0;
}

int urs_config_load(const struct urs_config_origin *origin,
		    struct urs_config **config)
{
	urs_autounref_config struct urs_config *loaded = urs_config_new();
	int error = apply_file(origin->path, loaded);

	error = error ?: apply_overrides(origin, loaded);
	error = error ?: urs_config_check(loaded);
	if (!error)
		*config = urs_config_ref(loaded);
	return error;
}
