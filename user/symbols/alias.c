// SPDX-License-Identifier: GPL-2.0
#include "symbols/alias.h"

#include <string.h>

#include "base/alloc.h"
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

void urs_alternatives_add(struct urs_alternatives *list, char *name)
{
	bool wanted = list->count < ARRAY_SIZE(list->names);

	for (unsigned int i = 0; i < list->count; i++)
		wanted &= strcmp(list->names[i], name) != 0;
	if (wanted)
		list->names[list->count++] = name;
	else
		free(name);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

char *urs_alternatives_join(struct urs_alternatives *list)
{
	char *text = NULL;

	/* Sorted, so that the same candidates always make the same name. */
	qsort(list->names, list->count, sizeof(list->names[0]), compare_names);
	for (unsigned int i = 0; i < list->count; i++) {
		urs_autofree char *name = list->names[i];
		urs_autofree char *before = text;

		text = before ? urs_format("%s | %s", before,
					   i + 1 < ARRAY_SIZE(list->names) ?
						   name :
						   "...") :
				urs_strdup(name);
	}
	list->count = 0;
	return text;
}
