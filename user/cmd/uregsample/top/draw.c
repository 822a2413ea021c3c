// SPDX-License-Identifier: GPL-2.0
#include <curses.h>

#include "base/clock.h"
#include "base/text.h"
#include "cmd/uregsample/top/terminal.h"
#include "cmd/uregsample/top/view.h"
#include "format/text/columns.h"

#define FIGURE_WIDTH 8
#define FILE_WIDTH 22
/* A terminal narrower than these has no room for the column. */
#define COLUMNS_FOR_FIGURES 40
#define COLUMNS_FOR_FILE 72

enum {
	ROW_TITLE,
	ROW_SUMMARY,
	ROW_SELECTION,
	ROW_COLUMNS,
	ROW_FIRST
};

struct cells {
	struct urs_amount self, total, blocked, runnable;
	const char *name;
	const char *file; /* NULL with --sort, whose columns are in @name */
};

/* Fills the row, and frees @text. */
static void draw_line(int row, attr_t attributes, char *text)
{
	attrset(attributes);
	mvhline(row, 0, ' ' | attributes, COLS);
	urs_terminal_put(row, 0, COLS, text);
	free(text);
}

static char *describe_measure(const struct urs_view *view)
{
	urs_autofree char *name = urs_text_printable(view->tree->measure.name);

	if (!view->summary.samples)
		return urs_strdup("");
	if (view->nr_measures == 1)
		return urs_format("%s from ", name);
	return urs_format("event %zu of %zu: %s from ", view->measure_index + 1,
			  view->nr_measures, name);
}

static void draw_heading(const struct urs_view *view)
{
	const struct urs_profile *profile = view->profile;
	const struct urs_summary *summary = &view->summary;
	urs_autofree char *measure = describe_measure(view);

	draw_line(ROW_TITLE, A_BOLD,
		  urs_format("%s: %s",
			     view->paused ? "PAUSED" : "uregsample top",
			     view->target));
	draw_line(
		ROW_SUMMARY, A_NORMAL,
		urs_format(
			"%llu samples in %.1f s, %.1f%% complete, %llu lost (%s%s)",
			summary->samples,
			(double)(profile->end_time - profile->start_time) /
				NSEC_PER_SEC,
			urs_summary_percent_complete(summary), summary->lost,
			measure, view->source));
	if (view->opened.count)
		draw_line(ROW_SELECTION, A_BOLD,
			  urs_format("Callers of %s",
				     urs_vec_last(&view->opened)->name));
	else if (view->editing_filter || *view->filter)
		draw_line(ROW_SELECTION, A_BOLD,
			  urs_format("Filter: %s%s", view->filter,
				     view->editing_filter ? "_" : ""));
}

static int draw_figure(int row, int column, const struct urs_amount *figure)
{
	int width = (int)strlen(figure->text);

	urs_terminal_put(row, column + FIGURE_WIDTH - 1 - width, width,
			 figure->text);
	return column + FIGURE_WIDTH;
}

static void draw_cells(const struct urs_view *view, int row, attr_t attributes,
		       const struct cells *cells)
{
	const struct urs_measure *measure = &view->tree->measure;
	bool shows_total = view->by_total || view->opened.count;
	int column = 0, end = COLS;

	attrset(attributes);
	mvhline(row, 0, ' ' | attributes, COLS);
	if (COLS >= COLUMNS_FOR_FIGURES) {
		column = draw_figure(row, column, &cells->self);
		column = draw_figure(row, column, &cells->total);
		if (measure->wall || measure->runnable)
			column = draw_figure(row, column, &cells->blocked);
		/* This title is one letter longer than the others. */
		if (measure->runnable)
			column = draw_figure(row, column + 1, &cells->runnable);
		column++;
	} else {
		column =
			draw_figure(row, column,
				    shows_total ? &cells->total : &cells->self);
	}
	if (cells->file && COLS >= COLUMNS_FOR_FILE) {
		urs_terminal_put(row, COLS - FILE_WIDTH, FILE_WIDTH,
				 cells->file);
		end -= FILE_WIDTH + 2;
	}
	urs_terminal_put(row, column, end - column, cells->name);
}

static struct urs_amount share(const struct urs_view *view, u64 weight)
{
	struct urs_amount text;

	snprintf(text.text, sizeof(text.text), "%.1f%%",
		 100.0 * (double)weight /
			 (double)urs_max(view->tree->calls.items[0].total, 1));
	return text;
}

/* Gives each kind of frame its own colour. */
static attr_t colour_of(u32 flags)
{
	if (flags & URS_FRAME_TRUNCATED)
		return COLOR_PAIR(COLOR_RED);
	if (flags & URS_LOCATION_KERNEL)
		return COLOR_PAIR(COLOR_MAGENTA);
	if (flags & (URS_LOCATION_JIT | URS_LANGUAGE_FLAGS))
		return COLOR_PAIR(COLOR_GREEN);
	return A_NORMAL;
}

static void draw_sum(const struct urs_view *view,
		     const struct urs_columns *columns, int row,
		     const struct urs_sum *sum, bool has_cursor)
{
	const struct urs_frames *frames = &view->tree->frames;
	u32 flags = urs_frame_get(frames, sum->frame)->flags;
	urs_autofree char *name =
		view->sort.count ?
			urs_columns_line(columns, sum) :
			urs_format("%s%s", urs_frame_name(frames, sum->frame),
				   urs_sum_marks(sum));
	struct cells cells = {
		.self = share(view, sum->self),
		.total = share(view, sum->total),
		.blocked = share(view, sum->off_cpu - sum->runnable),
		.runnable = share(view, sum->runnable),
		.name = name,
	};

	if (!view->sort.count)
		cells.file = flags & URS_FRAME_TASK ?
				     "(thread)" :
				     urs_text_basename(urs_frame_file(
					     frames, sum->frame));
	draw_cells(view, row, has_cursor ? A_REVERSE : colour_of(flags),
		   &cells);
}

static void scroll_to_cursor(struct urs_view *view)
{
	size_t count = view->rows.list.count, visible = view->page_rows;

	view->first_row =
		urs_min(view->first_row, count - urs_min(count, visible));
	view->first_row = urs_min(view->first_row, view->cursor_row);
	if (view->cursor_row >= view->first_row + visible)
		view->first_row = view->cursor_row + 1 - visible;
}

static void draw_titles(const struct urs_view *view,
			const struct urs_columns *columns)
{
	urs_autofree char *keys = urs_columns_line(columns, NULL);
	struct cells titles = {
		{ "Self" }, { "Total" }, { "Off-CPU" }, { "Runnable" }, keys
	};

	if (view->tree->measure.runnable)
		titles.blocked = (struct urs_amount){ "Blocked" };
	if (!view->sort.count) {
		titles.name = view->opened.count ? "Caller" : "Function";
		titles.file = "File";
	}
	draw_cells(view, ROW_COLUMNS, A_BOLD | A_UNDERLINE, &titles);
}

static void draw_table(struct urs_view *view, int rows)
{
	const struct urs_sum *visible = NULL;
	struct urs_columns columns;
	size_t count;

	view->page_rows = rows > 1 ? rows : 1;
	scroll_to_cursor(view);
	count = urs_min(view->page_rows,
			view->rows.list.count - view->first_row);
	if (count)
		visible = &view->rows.list.items[view->first_row];
	else
		draw_line(ROW_FIRST, A_NORMAL, urs_strdup("  No samples."));
	urs_columns_init(&columns, view->tree, visible, count);
	draw_titles(view, &columns);
	for (size_t i = 0; i < count; i++)
		draw_sum(view, &columns, ROW_FIRST + (int)i, &visible[i],
			 view->first_row + i == view->cursor_row);
}

static char *key_help(const struct urs_view *view)
{
	if (view->editing_filter)
		return urs_strdup("Enter keep  Esc clear");
	if (view->opened.count)
		return urs_strdup("q quit  Enter callers  Esc back  p pause");
	return urs_format(
		"q quit  Enter callers  / filter  s sort by %s  p pause%s",
		view->by_total ? "self" : "total",
		view->nr_measures > 1 ? "  Tab next event" : "");
}

void urs_view_draw(struct urs_view *view)
{
	char *message = urs_terminal_message();
	int bottom = LINES;

	erase();
	draw_heading(view);
	if (bottom > ROW_FIRST + 1)
		draw_line(--bottom, A_REVERSE, key_help(view));
	if (message && bottom > ROW_FIRST + 1)
		draw_line(--bottom, COLOR_PAIR(COLOR_YELLOW), message);
	else
		free(message);
	draw_table(view, bottom - ROW_FIRST);
	refresh();
}
