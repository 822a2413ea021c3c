// SPDX-License-Identifier: GPL-2.0
#include "symbols/alias.h"

#include <string.h>

#include "base/text.h"

/* Symbols such as _stext and __sched_text_start mark a section boundary. */
static bool is_marker(const char *name)
{
	return name[0] == '_' && (urs_text_ends_with(name, "text") ||
				  urs_text_ends_with(name, "_text_start") ||
				  urs_text_ends_with(name, "_text_end"));
}

/* Lower is better. */
static size_t rank_of(const char *name)
{
	/* Keeps the vDSO's clock_gettime apart from libc's, which calls it. */
	if (urs_text_starts_with(name, "__vdso_"))
		return 0;
	if (is_marker(name) || urs_text_starts_with(name, "__GI_"))
		return SIZE_MAX;
	return 1 + strspn(name, "_");
}

int urs_alias_compare(const char *a, const char *b)
{
	int order = urs_compare(rank_of(a), rank_of(b));

	if (!order)
		order = urs_compare(strlen(a), strlen(b));
	return order ? order : strcmp(a, b);
}
