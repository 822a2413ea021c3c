// SPDX-License-Identifier: GPL-2.0
#include "runtimes/v8/names.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define FILE_SCHEME "file://"

char *urs_v8_function_name(const char *name, u32 line)
{
	if (*name)
		return urs_strdup(name);
	return line ? urs_format("(anonymous:%u)", line) :
		      urs_strdup("(anonymous)");
}

void urs_v8_url_to_path(char *url)
{
	if (!urs_text_starts_with(url, FILE_SCHEME "/"))
		return;
	for (const char *from = url + strlen(FILE_SCHEME); *from; from++) {
		if (*from == '%' && isxdigit((u8)from[1]) &&
		    isxdigit((u8)from[2])) {
			*url++ = (char)strtoul((char[]){ from[1], from[2], 0 },
					       NULL, 16);
			from += 2;
		} else {
			*url++ = *from;
		}
	}
	*url = '\0';
}

/* Returns what follows the kind of code and the mark of its tier, or NULL. */
static const char *skip_kind(const char *name)
{
	static const char *const kinds[] = {
		"JS:",	     "Eval:",	     "Script:",
		"Function:", "LazyCompile:", "InterpretedFunction:",
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!urs_text_starts_with(name, kinds[i]))
			continue;
		name += strlen(kinds[i]);
		/* "o" marks code that replaced a running loop. */
		if (name[0] == 'o' && name[1] && strchr("+*", name[1]))
			name++;
		return name + strspn(name, "~^+*'");
	}
	return NULL;
}

/* Cuts ":NUMBER" off the end of @text, and returns the number or 0. */
static u32 cut_number(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
		return 0;
	*colon = '\0';
	return strtoul(colon + 1, NULL, 10);
}

bool urs_v8_parse_logged(const char *name, struct urs_v8_logged *logged)
{
	const char *rest = skip_kind(name);
	urs_autofree char *text = rest ? urs_strdup(rest) : NULL;
	u32 line, before;
	char *blank;

	/* Where the time does not tell two functions apart, the name has both. */
	if (!text || strstr(text, " | "))
		return false;
	/* Both parts may hold blanks: "get size /my files/a.js". */
	blank = strstr(text, " /") ?: strrchr(text, ' ');
	line = blank ? cut_number(blank) : 0;
	if (!line)
		return false;
	/* Newer versions add the column. */
	before = cut_number(blank);
	*blank = '\0';
	urs_v8_url_to_path(blank + 1);
	logged->line = before ?: line;
	logged->function = urs_v8_function_name(text, logged->line);
	logged->file = blank[1] ? urs_strdup(blank + 1) : NULL;
	return true;
}
