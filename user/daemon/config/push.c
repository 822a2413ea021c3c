// SPDX-License-Identifier: GPL-2.0
#include "daemon/config/push.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>

#include "base/error.h"
#include "base/text.h"
#include "daemon/config/text_file.h"

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define LABEL_CHARACTERS LETTERS "0123456789_."
#define NAME_CHARACTERS LABEL_CHARACTERS "-/"
#define LABELS_MAX 20
#define TOKEN_SIZE_MAX (16 * KIB)

static bool consists_of(const char *text, const char *characters)
{
	return text[0] && !text[strspn(text, characters)];
}

/* A URL may hold a password, so no message repeats it. */
int urs_push_check_url(const char *url)
{
	CURLU *parts = urs_need(curl_url());
	CURLUcode problem = curl_url_set(parts, CURLUPART_URL, url, 0);

	curl_url_cleanup(parts);
	if (strncasecmp(url, "http://", 7) && strncasecmp(url, "https://", 8))
		return urs_fail(-EINVAL,
				"the URL must start with http:// or https://");
	if (problem)
		return urs_fail(-EINVAL, "not a URL: %s",
				curl_url_strerror(problem));
	if (strpbrk(url, "?#"))
		return urs_fail(-EINVAL,
				"give the server's URL without a ? or # part");
	return 0;
}

int urs_push_check_name(const char *name)
{
	if (consists_of(name, NAME_CHARACTERS))
		return 0;
	return urs_fail(-EINVAL, "'%s' may have only letters, digits and _.-/",
			name);
}

char **urs_push_find_label(const struct urs_push_config *push,
			   const char *prefix)
{
	urs_vec_for_each(known, &push->labels)
		if (!strncmp(*known, prefix, strcspn(prefix, "=") + 1))
			return known;
	return NULL;
}

static int check_label(const char *name, const char *value)
{
	urs_autofree char *valid = urs_text_utf8(value);

	if (strcmp(valid, value))
		return urs_fail(-EILSEQ, "the value of '%s' is not UTF-8",
				name);
	if (!value[0])
		return urs_fail(-EINVAL,
				"'%s' has no value: write it as in env=prod",
				name);
	if (!consists_of(name, LABEL_CHARACTERS) || isdigit((u8)name[0]) ||
	    urs_text_starts_with(name, "__"))
		return urs_fail(
			-EINVAL,
			"'%s' is not a label's name: use letters, digits, _ and ., and start with a letter",
			name);
	/* Pyroscope's series names have no way to escape these. */
	if (strpbrk(value, "{}\""))
		return urs_fail(-EINVAL,
				"the value of '%s' may not have { } or \"",
				name);
	return 0;
}

static int add_label(struct urs_push_config *push, char *text)
{
	const char *name = urs_text_trim(strsep(&text, "="));
	const char *value = text ? urs_text_trim(text) : "";
	urs_autofree char *label = urs_format("%s=%s", name, value);
	int error = check_label(name, value);
	char **slot = urs_push_find_label(push, label);

	if (error)
		return error;
	if (slot)
		free(*slot);
	else if (push->labels.count < LABELS_MAX)
		slot = urs_vec_push(&push->labels);
	else
		return urs_fail(-E2BIG, "more than %d labels", LABELS_MAX);
	*slot = urs_strdup(label);
	return 0;
}

int urs_push_add_labels(struct urs_push_config *push, const char *text)
{
	urs_autofree char *copy = urs_strdup(text);
	char *rest = copy;
	int error = 0;

	while (!error && rest && rest[0])
		error = add_label(push, strsep(&rest, ","));
	return error;
}

int urs_push_read_token(const struct urs_push_config *push, char **token)
{
	const char *path = push->token_file;
	urs_autofree char *text = NULL;
	const char *word;
	int error;

	if (!path)
		return 0;
	error = urs_text_file_read(path, TOKEN_SIZE_MAX, &text);
	if (error)
		return error;
	word = urs_text_trim(text);
	if (!word[0] || strpbrk(word, "\r\n"))
		return urs_fail(-EINVAL, "%s: expected one line", path);
	*token = urs_strdup(word);
	return 0;
}
