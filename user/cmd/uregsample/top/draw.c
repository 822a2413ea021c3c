// SPDX-License-Identifier: GPL-2.0
#include <curses.h>

#include "base/clock.h"
#include "base/text.h"
#include "cmd/uregsample/top/terminal.h"
#include "cmd/uregsample/top/view.h"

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
	struct urs_amount self, total, off_cpu;
	const char *name;
	const char *file;
};

/* Fills the row, and frees @text. */
static void draw_line(int row, attr_t attributes, char *text)
{
	attrset(attributes);
	mvhline(row, 0, ' ' | attributes, COLS);
	urs_terminal_put(row, 0, COLS, text);
	free(text);
}

static void draw_heading(const struct urs_view *view)
{
	const struct urs_profile *profile = view->profile;
	const struct urs_summary *summary = &view->summary;

	draw_line(ROW_TITLE, A_BOLD,
		  urs_format("%s: %s",
			     view->paused ? "PAUSED" : "uregsample top",
			     view->target));
	draw_line(
		ROW_SUMMARY, A_NORMAL,
		urs_format(
			"%llu samples in %.1f s, %.1f%% complete, %llu lost (%s%s%s)",
			summary->samples,
			(double)(profile->end_time - profile->start_time) /
				NSEC_PER_SEC,
			urs_summary_percent_complete(summary), summary->lost,
			summary->samples ? view->tree->measure.name : "",
			summary->samples ? " from " : "", view->source));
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
	bool shows_total = view->by_total || view->opened.count;
	int column = 0, end = COLS;

	attrset(attributes);
	mvhline(row, 0, ' ' | attributes, COLS);
	if (COLS >= COLUMNS_FOR_FIGURES) {
		column = draw_figure(row, column, &cells->self);
		column = draw_figure(row, column, &cells->total);
		if (view->tree->measure.wall)
			column = draw_figure(row, column, &cells->off_cpu);
		column++;
	} else {
		column =
			draw_figure(row, column,
				    shows_total ? &cells->total : &cells->self);
	}
	if (COLS >= COLUMNS_FOR_FILE) {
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
			 (double)view->tree->calls.items[0].total);
	return text;
}

/* Gives each kind of frame its own colour. */
static attr_t colour_of(u32 flags)
{
	if (flags & URS_FRAME_TRUNCATED)
		return COLOR_PAIR(COLOR_RED);
	if (flags & URS_LOCATION_KERNEL)
		return COLOR_PAIR(COLOR_MAGENTA);
	if (flags & URS_LOCATION_JIT)
		return COLOR_PAIR(COLOR_GREEN);
	return A_NORMAL;
}

static void draw_sum(const struct urs_view *view, int row,
		     const struct urs_sum *sum, bool has_cursor)
{
	const struct urs_frames *frames = &view->tree->frames;
	u32 flags = urs_frame_get(frames, sum->frame)->flags;
	urs_autofree char *name =
		urs_format("%s%s", urs_frame_name(frames, sum->frame),
			   sum->guessed ? URS_GUESSED_MARK : "");
	struct cells cells = {
		.self = share(view, sum->self),
		.total = share(view, sum->total),
		.off_cpu = share(view, sum->off_cpu),
		.name = name,
		.file = flags & URS_FRAME_TASK ?
				"(thread)" :
				urs_text_basename(
					urs_frame_file(frames, sum->frame)),
	};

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

static void draw_table(struct urs_view *view, int rows)
{
	const struct cells heading = {
		{ "Self" },    { "Total" },
		{ "Off-CPU" }, view->opened.count ? "Caller" : "Function",
		"File",
	};
	size_t at;

	view->page_rows = rows > 1 ? rows : 1;
	scroll_to_cursor(view);
	draw_cells(view, ROW_COLUMNS, A_BOLD | A_UNDERLINE, &heading);
	if (!view->rows.list.count)
		draw_line(ROW_FIRST, A_NORMAL, urs_strdup("  No samples."));
	at = view->first_row;
	for (size_t i = 0; i < view->page_rows && at < view->rows.list.count;
	     i++, at++)
		draw_sum(view, ROW_FIRST + (int)i, &view->rows.list.items[at],
			 at == view->cursor_row);
}

static char *key_help(const struct urs_view *view)
{
	if (view->editing_filter)
		return urs_strdup("Enter keep  Esc clear");
	if (view->opened.count)
		return urs_strdup("q quit  Enter callers  Esc back  p pause");
	return urs_format(
		"q quit  Enter callers  / filter  s sort by %s  p pause",
		view->by_total ? "self" : "total");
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
