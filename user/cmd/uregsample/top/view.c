// SPDX-License-Identifier: GPL-2.0
/* The rows of the live view, and what the keys do to them. */
#include "cmd/uregsample/top/view.h"

#include <curses.h>

#include "base/text.h"
#include "format/model/markers.h"
#include "format/text/columns.h"

#define CONTROL(letter) ((letter) - '@')
#define ESCAPE 0x1b
#define DELETE 0x7f

static void clear_row(struct urs_view_row *row)
{
	free(row->name);
	free(row->identity);
	*row = (struct urs_view_row){};
}

/* Joins all that tells the row from others, with tabs, which no name holds. */
static char *identity_of(const struct urs_view *view, const struct urs_sum *sum)
{
	const struct urs_call *calls = view->tree->calls.items;
	const struct urs_frames *frames = &view->tree->frames;
	const struct urs_shown_frame *frame = urs_frame_get(frames, sum->frame);
	char *identity = urs_format(
		"%s\t%s\t%s\t%u\t%u", urs_frame_name(frames, sum->frame),
		urs_frame_file(frames, sum->frame),
		urs_strings_get(&frames->text, frame->source), frame->line,
		frame->flags);

	for (u32 call = sum->group; call; call = calls[call].parent) {
		urs_autofree char *inner = identity;

		identity =
			urs_format("%s\t%s", inner,
				   urs_frame_name(frames, calls[call].frame));
	}
	return identity;
}

static char *name_of(const struct urs_view *view, const struct urs_sum *sum)
{
	if (view->sort.count)
		return urs_columns_line(&(struct urs_columns){ view->tree },
					sum);
	return urs_strdup(urs_frame_name(&view->tree->frames, sum->frame));
}

static struct urs_view_row copy_row(const struct urs_view *view,
				    const struct urs_sum *sum)
{
	return (struct urs_view_row){ name_of(view, sum),
				      identity_of(view, sum) };
}

/* The index of @wanted, or the number of rows. */
static size_t find_row(const struct urs_view *view,
		       const struct urs_view_row *wanted)
{
	urs_vec_for_each(row, &view->rows.list) {
		urs_autofree char *identity = identity_of(view, row);

		if (!strcmp(identity, wanted->identity))
			return row - view->rows.list.items;
	}
	return view->rows.list.count;
}

static void list_callers(struct urs_view *view)
{
	size_t at = find_row(view, urs_vec_last(&view->opened));
	struct urs_sums callers = {};

	if (at < view->rows.list.count)
		urs_sums_of_callers(view->tree, &view->rows.list.items[at],
				    &callers);
	urs_vec_free(&view->rows.list);
	view->rows = callers;
}

static void apply_filter(struct urs_view *view)
{
	size_t kept = 0;

	if (!*view->filter)
		return;
	urs_vec_for_each(row, &view->rows.list) {
		const char *file =
			urs_frame_file(&view->tree->frames, row->frame);
		urs_autofree char *name = name_of(view, row);

		if (strcasestr(name, view->filter) ||
		    strcasestr(urs_text_basename(file), view->filter))
			view->rows.list.items[kept++] = *row;
	}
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

/* Shows the measure that the user chose, or the one @step after it. */
static void show_measure(struct urs_view *view, size_t step)
{
	const struct urs_measure *measure;
	struct urs_measures measures;
	size_t index = 0;

	urs_measures_find(view->profile, &measures);
	for (size_t i = 0; view->event && i < measures.list.count; i++)
		if (!strcmp(measures.list.items[i].name, view->event))
			index = i;
	view->nr_measures = measures.list.count;
	view->measure_index =
		index + step < measures.list.count ? index + step : 0;
	measure = &measures.list.items[view->measure_index];
	if (step) {
		free(view->event);
		view->event = urs_strdup(measure->name);
	}
	urs_call_tree_free(view->tree);
	if (view->sort.count)
		view->tree = urs_call_tree_by_keys(view->profile, measure,
						   &view->sort, NULL);
	else
		view->tree = urs_call_tree_new(view->profile, measure,
					       URS_NAMING_FUNCTIONS,
					       URS_GROUP_BY_COMM);
	urs_vec_free(&measures.list);
	list_rows(view);
}

void urs_view_show(struct urs_view *view, struct urs_profile *profile)
{
	struct urs_profile *marked =
		urs_profile_with_markers(profile, URS_WAKERS_APART);

	view->summary = (struct urs_summary){};
	urs_summary_add(&view->summary, profile, 0);
	if (marked)
		urs_profile_free(profile);
	urs_profile_free(view->profile);
	view->profile = marked ?: profile;
	show_measure(view, 0);
}

void urs_view_free(struct urs_view *view)
{
	urs_call_tree_free(view->tree);
	urs_profile_free(view->profile);
	urs_vec_for_each(row, &view->opened)
		clear_row(row);
	urs_vec_free(&view->opened);
	urs_vec_free(&view->rows.list);
	clear_row(&view->followed);
	free(view->event);
}

static void move_cursor(struct urs_view *view, s64 rows)
{
	s64 row = (s64)view->cursor_row + rows;

	if (!view->rows.list.count)
		return;
	view->cursor_row = row < 0 ? 0 :
				     urs_min(row, view->rows.list.count - 1);
	clear_row(&view->followed);
	view->followed =
		copy_row(view, &view->rows.list.items[view->cursor_row]);
}

static void list_from_top(struct urs_view *view)
{
	clear_row(&view->followed);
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
	*urs_vec_push(&view->opened) =
		copy_row(view, &view->rows.list.items[view->cursor_row]);
	list_from_top(view);
}

static void go_back(struct urs_view *view)
{
	if (view->opened.count) {
		clear_row(&view->followed);
		view->followed = view->opened.items[--view->opened.count];
	} else {
		view->filter[0] = '\0';
	}
	list_rows(view);
}

static void start_filter(struct urs_view *view)
{
	while (view->opened.count)
		clear_row(&view->opened.items[--view->opened.count]);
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
	case '\t':
	case 'e':
		clear_row(&view->followed);
		show_measure(view, 1);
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
