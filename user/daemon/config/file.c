// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <unistd.h>
#include <unistr.h>

#include "base/error.h"
#include "base/text.h"
#include "daemon/config/checks.h"
#include "daemon/config/text_file.h"

#define CONFIG_SIZE_MAX (256 * KIB)
/* No-break spaces, the zero-width space and the byte order mark. */
#define INVISIBLE "\xc2\xa0\xe2\x80\xaf\xe2\x80\x8b\xef\xbb\xbf"

struct parser {
	struct urs_config *config;
	const char *name;
	const char *unread;
	char *line;
	unsigned int line_number;
	unsigned int set_on_line[URS_SETTINGS];
	int error;
};

/* These come with text that is pasted from a web page, and look like blanks. */
static int check_visible(const char *text)
{
	const u8 *found = u8_strpbrk((const u8 *)text, (const u8 *)INVISIBLE);
	ucs4_t character;

	if (!found)
		return 0;
	u8_next(&character, found);
	return urs_fail(
		-EILSEQ,
		"the invisible character U+%04X: delete it, or type a plain space",
		character);
}

static int unquote(char **value)
{
	char *close = strchr(*value + 1, **value), *rest;

	if (!close)
		return urs_fail(-EINVAL, "the closing %c is missing", **value);
	rest = urs_text_trim(close + 1);
	if (rest[0] && rest[0] != '#')
		return urs_fail(-EINVAL, "text follows the closing %c",
				**value);
	*close = '\0';
	(*value)++;
	return 0;
}

/*
 * Removes the quotes and the comment from @text, which follows the = sign.
 * inih knows no quotes, so its own inline comments would cut a quoted value.
 */
static int take_value(char *text, char **value)
{
	*value = urs_text_trim(text);
	if (**value == '"' || **value == '\'')
		return unquote(value);
	/* A # starts a comment only after a blank, so "a#b" stays whole. */
	for (char *at = *value; *at; at++)
		if (*at == '#' && at > text && isspace((u8)at[-1])) {
			*at = '\0';
			break;
		}
	*value = urs_text_trim(*value);
	return 0;
}

static int assign(struct parser *parser, const struct urs_setting *setting)
{
	unsigned int *earlier = &parser->set_on_line[setting - urs_settings];
	/* inih's value lacks the blank that tells "= #comment" from "=#text". */
	urs_autofree char *text = urs_strdup(strpbrk(parser->line, "=:") + 1);
	char *value;
	int error;

	if (*earlier && !setting->repeats)
		return urs_fail(-EINVAL, "already set on line %u", *earlier);
	*earlier = parser->line_number;
	urs_setting_set_location(setting,
				 urs_format("%s:%u: %s", parser->name,
					    parser->line_number, setting->name),
				 parser->config);
	error = take_value(text, &value);
	error = error ?: check_visible(value);
	return error ?: urs_setting_apply(setting, value, parser->config);
}

/* inih's handler, which returns nonzero on success. */
static int handle_setting(void *context, const char *section, const char *name,
			  const char *value)
{
	struct parser *parser = context;
	const struct urs_setting *setting;

	parser->error = urs_setting_find(name, &setting);
	if (parser->error)
		return false;
	parser->error = assign(parser, setting);
	if (parser->error)
		urs_set_error("%s: %s", setting->name, urs_error_text());
	return !parser->error;
}

/* inih's reader. It keeps the line and its number for the handler. */
static char *read_line(char *buffer, int size, void *context)
{
	struct parser *parser = context;
	const char *start = parser->unread;
	size_t length = strcspn(start, "\r\n");

	if (!start[0])
		return NULL;
	parser->unread += length;
	parser->unread += *parser->unread == '\r';
	parser->unread += *parser->unread == '\n';
	parser->line_number++;
	free(parser->line);
	parser->line = urs_need(strndup(start, length));
	if (parser->line[strspn(parser->line, " \t")] == '[') {
		parser->error = urs_fail(
			-EINVAL,
			"expected 'setting = value': the file has no sections");
		return NULL;
	}
	snprintf(buffer, size, "%s\n", parser->line);
	return buffer;
}

int urs_config_parse(const char *name, const char *text,
		     struct urs_config *config)
{
	struct parser parser = { config, name, text };
	int error;

	/* An indented line is a setting of its own, and no line is too long. */
	ini_allow_multiline = false;
	ini_allow_inline_comments = false;
	ini_allow_bom = false;
	ini_stop_on_first_error = true;
	ini_max_line = (int)strlen(text) + 3;
	if (ini_parse_stream(read_line, &parser, handle_setting, &parser) &&
	    !parser.error)
		parser.error = urs_fail(-EINVAL, "expected 'setting = value'");
	error = parser.error;
	if (error) {
		error = check_visible(parser.line) ?: error;
		urs_set_error("%s:%u: %s", name, parser.line_number,
			      urs_error_text());
	}
	free(parser.line);
	return error;
}

static int apply_file(const char *path, struct urs_config *config)
{
	urs_autofree char *text = NULL;
	int error;

	if (!path && access(URS_CONFIG_FILE, F_OK) && errno == ENOENT)
		return 0;
	path = path ?: URS_CONFIG_FILE;
	error = urs_text_file_read(path, CONFIG_SIZE_MAX, &text);
	return error ?: urs_config_parse(path, text, config);
}

static int apply_overrides(const struct urs_config_origin *origin,
			   struct urs_config *config)
{
	urs_vec_for_each(option, &origin->overrides) {
		const struct urs_setting *setting = option->setting;
		int error;

		urs_setting_set_location(
			setting, urs_format("--%s", setting->name), config);
		error = urs_setting_apply(setting, option->value, config);
		if (error)
			return urs_setting_prefix_error(setting, config, error);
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
