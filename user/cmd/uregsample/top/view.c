// SPDX-License-Identifier: GPL-2.0
/* The rows of the live view, and what the keys do to them. */
#include "cmd/uregsample/top/view.h"

#include <curses.h>

#include "base/text.h"

#define CONTROL(letter) ((letter) - '@')
#define ESCAPE 0x1b
#define DELETE 0x7f

static void clear_function(struct urs_view_function *function)
{
	free(function->name);
	free(function->file);
	*function = (struct urs_view_function){};
}

static struct urs_view_function copy_function(const struct urs_view *view,
					      u32 frame)
{
	return (struct urs_view_function){
		urs_strdup(urs_frame_name(&view->tree->frames, frame)),
		urs_strdup(urs_frame_file(&view->tree->frames, frame)),
	};
}

/* The index of @function's row, or the number of rows. */
static size_t find_row(const struct urs_view *view,
		       const struct urs_view_function *function)
{
	const struct urs_frames *frames = &view->tree->frames;

	urs_vec_for_each(row, &view->rows.list)
		if (!strcmp(function->name,
			    urs_frame_name(frames, row->frame)) &&
		    !strcmp(function->file, urs_frame_file(frames, row->frame)))
			return row - view->rows.list.items;
	return view->rows.list.count;
}

static void list_callers(struct urs_view *view)
{
	size_t at = find_row(view, urs_vec_last(&view->opened));
	struct urs_sums callers = {};

	if (at < view->rows.list.count)
		urs_sums_of_callers(view->tree, view->rows.list.items[at].frame,
				    &callers);
	urs_vec_free(&view->rows.list);
	view->rows = callers;
}

static void apply_filter(struct urs_view *view)
{
	const struct urs_frames *frames = &view->tree->frames;
	size_t kept = 0;

	urs_vec_for_each(row, &view->rows.list)
		if (strcasestr(urs_frame_name(frames, row->frame),
			       view->filter) ||
		    strcasestr(urs_text_basename(
				       urs_frame_file(frames, row->frame)),
			       view->filter))
			view->rows.list.items[kept++] = *row;
	view->rows.list.count = kept;
}

static void list_rows(struct urs_view *view)
{
	size_t count, at = 0;

	urs_vec_free(&view->rows.list);
	urs_sums_of_functions(view->tree, &view->rows);
	if (view->opened.count) {
		list_callers(view);
	} else {
		apply_filter(view);
		if (view->by_total)
			urs_vec_sort(&view->rows.list, urs_sum_by_total);
	}
	count = view->rows.list.count;
	if (view->followed.name)
		at = find_row(view, &view->followed);
	if (at >= count)
		at = count ? urs_min(view->cursor_row, count - 1) : 0;
	view->cursor_row = at;
}

static void free_profile(struct urs_view *view)
{
	if (view->tree)
		urs_call_tree_free(view->tree);
	urs_profile_free(view->profile);
}

void urs_view_show(struct urs_view *view, struct urs_profile *profile)
{
	struct urs_measure measure;

	free_profile(view);
	urs_measure_main(profile, false, &measure);
	view->profile = profile;
	view->tree = urs_call_tree_new(profile, &measure, URS_NAMING_FUNCTIONS,
				       URS_GROUP_BY_COMM);
	view->summary = (struct urs_summary){};
	urs_summary_add(&view->summary, profile, 0);
	list_rows(view);
}

void urs_view_free(struct urs_view *view)
{
	free_profile(view);
	urs_vec_for_each(function, &view->opened)
		clear_function(function);
	urs_vec_free(&view->opened);
	urs_vec_free(&view->rows.list);
	clear_function(&view->followed);
}

static void move_cursor(struct urs_view *view, s64 rows)
{
	s64 row = (s64)view->cursor_row + rows;

	if (!view->rows.list.count)
		return;
	view->cursor_row = row < 0 ? 0 :
				     urs_min(row, view->rows.list.count - 1);
	clear_function(&view->followed);
	view->followed = copy_function(
		view, view->rows.list.items[view->cursor_row].frame);
}

static void list_from_top(struct urs_view *view)
{
	clear_function(&view->followed);
	list_rows(view);
}

static void open_callers(struct urs_view *view)
{
	u32 frame;

	if (!view->rows.list.count)
		return;
	frame = view->rows.list.items[view->cursor_row].frame;
	if (!frame || urs_frame_get(&view->tree->frames, frame)->flags &
			      (URS_FRAME_TASK | URS_FRAME_TRUNCATED))
		return;
	*urs_vec_push(&view->opened) = copy_function(view, frame);
	list_from_top(view);
}

static void go_back(struct urs_view *view)
{
	if (view->opened.count) {
		clear_function(&view->followed);
		view->followed = view->opened.items[--view->opened.count];
	} else {
		view->filter[0] = '\0';
	}
	list_rows(view);
}

static void start_filter(struct urs_view *view)
{
	while (view->opened.count)
		clear_function(&view->opened.items[--view->opened.count]);
	view->editing_filter = true;
	view->filter[0] = '\0';
	list_from_top(view);
}

/* Returns whether @key was for the filter. */
static bool edit_filter(struct urs_view *view, int key)
{
	size_t length = strlen(view->filter);

	if (key == '\n' || key == KEY_ENTER) {
		view->editing_filter = false;
	} else if (key == ESCAPE) {
		view->editing_filter = false;
		length = 0;
	} else if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
		while (length && (view->filter[--length] & 0xc0) == 0x80)
			;
	} else if (key < ' ' || key > UINT8_MAX) {
		return false;
	} else if (length + 1 < sizeof(view->filter)) {
		view->filter[length++] = (char)key;
	}
	view->filter[length] = '\0';
	list_rows(view);
	return true;
}

static s64 rows_to_move(const struct urs_view *view, int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -(s64)view->page_rows;
	case KEY_NPAGE:
		return (s64)view->page_rows;
	case KEY_END:
	case 'G':
		return (s64)view->rows.list.count;
	default:
		return 0;
	}
}

void urs_view_press(struct urs_view *view, int key)
{
	if (view->editing_filter && edit_filter(view, key))
		return;
	switch (key) {
	case 'q':
		view->quit = true;
		break;
	case '\n':
	case KEY_ENTER:
	case KEY_RIGHT:
	case 'l':
		view->editing_filter = false;
		open_callers(view);
		break;
	case ESCAPE:
	case KEY_LEFT:
	case KEY_BACKSPACE:
	case 'h':
		go_back(view);
		break;
	case 's':
		view->by_total = !view->by_total;
		list_from_top(view);
		break;
	case KEY_HOME:
	case 'g':
		list_from_top(view);
		break;
	case '/':
		start_filter(view);
		break;
	case ' ':
	case 'p':
		view->paused = !view->paused;
		break;
	case CONTROL('L'):
		clearok(curscr, true);
		break;
	default:
		if (rows_to_move(view, key))
			move_cursor(view, rows_to_move(view, key));
	}
}
