// SPDX-License-Identifier: GPL-2.0
/* Joins the files in page/ and a profile's data into one HTML file. */
#include "format/html/flamegraph.h"

#include "base/text.h"
#include "format/html/data.h"

#define INCLUDE(file) ".incbin \"user/format/html/page/" file "\"\n"
#define EMBED(name, files)                             \
	asm(".pushsection .rodata\n" #name ":\n" files \
	    ".byte 0\n.popsection");                   \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(page_html, INCLUDE("page.html"));
/* clang-format off */
EMBED(page_style,
      INCLUDE("style/base.css")
      INCLUDE("style/layout.css")
      INCLUDE("style/views.css"));
/* Each module comes after those that it imports. */
EMBED(page_script,
      INCLUDE("model/load.js")
      INCLUDE("model/tree.js")
      INCLUDE("model/profile.js")
      INCLUDE("model/transforms.js")
      INCLUDE("model/selection.js")
      INCLUDE("model/sums.js")
      INCLUDE("model/functions.js")
      INCLUDE("model/lines.js")
      INCLUDE("model/boxes.js")
      INCLUDE("model/search.js")
      INCLUDE("model/changes.js")
      INCLUDE("model/activity.js")
      INCLUDE("state/url.js")
      INCLUDE("state/store.js")
      INCLUDE("state/analysis.js")
      INCLUDE("widgets/dom.js")
      INCLUDE("widgets/words.js")
      INCLUDE("widgets/tooltip.js")
      INCLUDE("widgets/table.js")
      INCLUDE("widgets/palette.js")
      INCLUDE("widgets/graph_layout.js")
      INCLUDE("widgets/graph_painter.js")
      INCLUDE("widgets/graph.js")
      INCLUDE("widgets/chart.js")
      INCLUDE("views/describe.js")
      INCLUDE("views/header.js")
      INCLUDE("views/filters.js")
      INCLUDE("views/threads.js")
      INCLUDE("views/range_selector.js")
      INCLUDE("views/timeline_charts.js")
      INCLUDE("views/timeline.js")
      INCLUDE("views/flame.js")
      INCLUDE("views/function_table.js")
      INCLUDE("views/callers.js")
      INCLUDE("views/source.js")
      INCLUDE("views/details.js")
      INCLUDE("views/tabs.js")
      INCLUDE("views/keys.js")
      INCLUDE("main.js"));
/* clang-format on */

/* Writes @text up to @marker, and returns what follows that. */
static const char *copy_until(const char *text, const char *marker, FILE *out)
{
	const char *end = strstr(text, marker);

	fwrite(text, 1, end - text, out);
	return end + strlen(marker);
}

/*
 * Without their imports the modules form a single one, which needs no bundler.
 * So an import must fit on one line, and top-level names must all differ.
 */
static void write_script(FILE *out)
{
	for (const char *line = page_script, *next; *line; line = next) {
		next = strchrnul(line, '\n');
		next += !!*next;
		if (!urs_text_starts_with(line, "import "))
			fwrite(line, 1, next - line, out);
	}
}

static void write_page(const struct urs_profile *profile,
		       const struct urs_diff *diff,
		       const struct urs_format_options *options, FILE *out)
{
	struct urs_html_data data;
	const char *rest;

	urs_html_data_init(&data, profile, diff);
	rest = copy_until(page_html, "@STYLE@\n", out);
	fputs(page_style, out);
	rest = copy_until(rest, "@DATA@\n", out);
	urs_html_data_write_json(&data, options, out);
	rest = copy_until(rest, "@COLUMNS@\n", out);
	urs_html_data_write_columns(&data, out);
	rest = copy_until(rest, "@SCRIPT@\n", out);
	write_script(out);
	fputs(rest, out);
	urs_html_data_free(&data);
}

int urs_write_flamegraph(const struct urs_profile *profile,
			 const struct urs_format_options *options, FILE *out)
{
	write_page(profile, NULL, options, out);
	return 0;
}

void urs_write_diff_flamegraph(const struct urs_diff *diff,
			       const struct urs_format_options *options,
			       FILE *out)
{
	write_page(diff->profile, diff, options, out);
}
