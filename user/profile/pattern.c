// SPDX-License-Identifier: GPL-2.0
#include "profile/pattern.h"

#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"
/* Code that has several names is called "a | b". */
#define ALIAS_SEPARATOR " | "
#define RUST_HASH "::h"
#define RUST_HASH_DIGITS 16

bool urs_match_name(const char *pattern, const char *name)
{
	if (!strcmp(pattern, name))
		return true;
	return strpbrk(pattern, "*?[") && !fnmatch(pattern, name, 0);
}

/* What follows @pattern at the start of @name; "" if it is not there. */
static const char *after(const char *pattern, const char *name)
{
	return urs_text_starts_with(name, pattern) ? name + strlen(pattern) :
						     "";
}

bool urs_match_path(const char *pattern, const char *name)
{
	return urs_match_name(pattern, name) ||
	       urs_match_name(pattern, urs_text_basename(name));
}

size_t urs_symbol_stem(const char *name)
{
	static const char *const suffixes[] = {
		" [clone ", ".cold",	     ".constprop.", ".isra.",
		".llvm.",   ".localalias",   ".lto_priv.",  ".part.",
		".__uniq.", ".specialized.",
	};
	size_t length = strlen(name),
	       hash = strlen(RUST_HASH) + RUST_HASH_DIGITS;

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *found = strstr(name, suffixes[i]);
		const char *rest = found ? found + strlen(suffixes[i]) : NULL;

		/* Go has names such as main.coldStart and pkg.part.Read. */
		if (found > name &&
		    (*found == ' ' || !*rest || strchr(".0123456789", *rest)))
			length = urs_min(length, found - name);
	}
	if (length > hash &&
	    urs_text_starts_with(name + length - hash, RUST_HASH) &&
	    strspn(name + length - RUST_HASH_DIGITS, "0123456789abcdef") ==
		    RUST_HASH_DIGITS)
		length -= hash;
	return length;
}

static bool match_one_symbol(const char *pattern, const char *name)
{
	char next = *after(pattern, name);

	return next == '(' ||
	       (next && urs_symbol_stem(name) == strlen(pattern)) ||
	       urs_match_name(pattern, name);
}

bool urs_match_symbol(const char *pattern, const char *name)
{
	const char *end;

	if (match_one_symbol(pattern, name))
		return true;
	while ((end = strstr(name, ALIAS_SEPARATOR))) {
		urs_autofree char *alias = urs_need(strndup(name, end - name));

		name = end + strlen(ALIAS_SEPARATOR);
		if (match_one_symbol(pattern, alias) ||
		    match_one_symbol(pattern, name))
			return true;
	}
	return false;
}

bool urs_match_function(const char *pattern, const char *name,
			const char *parameters)
{
	urs_autofree char *whole = NULL;

	if (urs_match_symbol(pattern, name))
		return true;
	if (!*parameters || !strchr(pattern, '('))
		return false;
	whole = urs_format("%s%s", name, parameters);
	return urs_match_name(pattern, whole);
}

bool urs_match_event(const char *pattern, const char *name)
{
	char next = *after(pattern, name);

	return next == ':' || next == '/' || urs_match_name(pattern, name);
}

bool urs_match_cgroup(const char *pattern, const char *name)
{
	urs_autofree char *group = NULL;
	size_t length;

	if (!*name)
		return false;
	if (urs_text_starts_with(pattern, CGROUP_MOUNT))
		pattern += strlen(CGROUP_MOUNT);
	group = urs_strdup(pattern + strspn(pattern, "/"));
	for (length = strlen(group); length && group[length - 1] == '/';)
		group[--length] = '\0';
	name += strspn(name, "/");
	return !length || *after(group, name) == '/' ||
	       urs_match_name(group, name);
}

bool urs_match_unit(const char *pattern, const char *name)
{
	return !strcmp(after(pattern, name), ".service") ||
	       urs_match_name(pattern, name);
}

bool urs_match_prefix(const char *pattern, const char *name)
{
	return *after(pattern, name) || urs_match_name(pattern, name);
}
