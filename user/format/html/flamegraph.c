// SPDX-License-Identifier: GPL-2.0
/* Joins the files in page/ and a profile's data into one HTML file. */
#include "format/html/flamegraph.h"

#define INCLUDE(file) ".incbin \"user/format/html/page/" file "\"\n"
#define EMBED(name, files)                             \
	asm(".pushsection .rodata\n" #name ":\n" files \
	    ".byte 0\n.popsection");                   \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(page_html, INCLUDE("page.html"));
EMBED(page_style, INCLUDE("page.css"));
/* clang-format off */
EMBED(page_script,
      INCLUDE("model.js")
      INCLUDE("trees.js")
      INCLUDE("palette.js")
      INCLUDE("graph.js")
      INCLUDE("describe.js")
      INCLUDE("choices.js")
      INCLUDE("page.js"));
/* clang-format on */

/* Writes @text up to @marker, and returns what follows that. */
static const char *copy_until(const char *text, const char *marker, FILE *out)
{
	const char *end = strstr(text, marker);

	fwrite(text, 1, end - text, out);
	return end + strlen(marker);
}

static void write_page(const struct urs_profile *profile,
		       const struct urs_diff *diff,
		       const struct urs_format_options *options, FILE *out)
{
	const char *rest = copy_until(page_html, "@STYLE@\n", out);

	fputs(page_style, out);
	rest = copy_until(rest, "@DATA@\n", out);
	urs_flamegraph_write_data(profile, diff,
				  urs_format_title(profile, options), out);
	rest = copy_until(rest, "@SCRIPT@\n", out);
	fputs(page_script, out);
	fputs(rest, out);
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
