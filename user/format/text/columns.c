// SPDX-License-Identifier: GPL-2.0
#include "format/text/columns.h"

#include "base/text.h"

/* A longer value pushes the rest of its own row aside, not every row. */
#define WIDTH_MAX 48

void urs_columns_init(struct urs_columns *columns,
		      const struct urs_call_tree *tree,
		      const struct urs_sum *rows, size_t count)
{
	*columns = (struct urs_columns){ .tree = tree };
	for (unsigned int i = 0; i + 1 < tree->sort.count; i++) {
		size_t width = strlen(urs_sort_key_name(tree->sort.keys[i]));

		for (size_t row = 0; row < count && width < WIDTH_MAX; row++) {
			urs_autofree char *value =
				urs_sum_value(tree, &rows[row], i);

			width = urs_max(width, urs_text_width(value));
		}
		columns->widths[i] = urs_min(width, WIDTH_MAX);
	}
}

void urs_print_padded(FILE *out, const char *text, size_t width)
{
	fprintf(out, "%s%*s", text,
		(int)(width - urs_min(width, urs_text_width(text))), "");
}

char *urs_columns_line(const struct urs_columns *columns,
		       const struct urs_sum *row)
{
	const struct urs_sort *sort = &columns->tree->sort;
	char *line = NULL;
	size_t size;
	FILE *out = urs_need(open_memstream(&line, &size));

	for (unsigned int i = 0; i < sort->count; i++) {
		urs_autofree char *value =
			row ? urs_sum_value(columns->tree, row, i) :
			      urs_strdup(urs_sort_key_name(sort->keys[i]));

		fputs(i ? "  " : "", out);
		urs_print_padded(out, value, columns->widths[i]);
	}
	fclose(out);
	return urs_need(line);
}
