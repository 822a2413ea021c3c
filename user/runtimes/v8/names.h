/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_V8_NAMES_H
#define URS_RUNTIMES_V8_NAMES_H

#include "base/types.h"

/* How JavaScript functions are shown, wherever their names come from. */

/* Gives @name, or for an empty one "(anonymous:LINE)". The caller frees it. */
char *urs_v8_function_name(const char *name, u32 line);
/* Turns the "file://" URL of an ES module into its path, in place. */
void urs_v8_url_to_path(char *url);

struct urs_v8_logged {
	char *function;
	char *file; /* or NULL */
	u32 line;
};

/*
 * Splits what V8 writes into a perf map or jitdump: "JS:*work /a.js:3:14".
 * False for any other name. The caller frees the texts.
 */
bool urs_v8_parse_logged(const char *name, struct urs_v8_logged *logged);

#endif
