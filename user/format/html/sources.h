/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_HTML_SOURCES_H
#define URS_FORMAT_HTML_SOURCES_H

#include "base/json.h"
#include "format/html/rows.h"
#include "format/html/stacks.h"

/*
 * Writes an object for each source file that the stacks name: the file's text,
 * or why that is left out. The files with the most samples are read first.
 */
void urs_html_write_sources(const struct urs_html_stacks *stacks,
			    const struct urs_html_rows *rows,
			    struct urs_json *json);

#endif
