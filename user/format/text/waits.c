// SPDX-License-Identifier: GPL-2.0
#include "format/text/waits.h"

#include "base/clock.h"
#include "base/text.h"
#include "format/model/wait_sums.h"
#include "format/text/columns.h"

#define SYSCALL_WIDTH 15

static struct urs_amount amount(const struct urs_printer *printer, u64 sum)
{
	return urs_measure_amount(&printer->tree->measure, sum);
}

static void print_function(const struct urs_printer *printer, u32 id)
{
	const struct urs_frames *frames = &printer->tree->frames;
	urs_autofree char *name = urs_frame_label(frames, id);
	urs_autofree char *file = urs_file_suffix(
		urs_frame_get(frames, id)->flags, urs_frame_file(frames, id));

	fprintf(printer->out, "%s%s", name, file);
}

/* Ends the line: "futex  take_lock <- holder: release_lock". */
static void print_key(const struct urs_printer *printer,
		      const struct urs_wait_key *key)
{
	const struct urs_frames *frames = &printer->tree->frames;
	urs_autofree char *syscall = urs_text_printable(
		key->syscall ?
			urs_profile_text(printer->profile, key->syscall) :
			"-");
	FILE *out = printer->out;

	fputs("  ", out);
	urs_print_padded(out, syscall, SYSCALL_WIDTH);
	fputs("  ", out);
	if (key->comm)
		fprintf(out, "%s: ", urs_frame_name(frames, key->comm));
	print_function(printer, key->function);
	if (key->waker_comm) {
		fprintf(out,
			" <- %s: ", urs_frame_name(frames, key->waker_comm));
		print_function(printer, key->waker_function);
	}
	fputc('\n', out);
}

/* The shares are of @whole, which is the table's total or more. */
static void print_table(const struct urs_printer *printer,
			const struct urs_wait_table *table, u64 whole,
			bool with_runnable, const char *heading)
{
	const struct urs_format_options *options = printer->options;
	FILE *out = printer->out;
	size_t shown = 0;

	fprintf(out, "# share %8s %10s", "count", "longest");
	if (with_runnable)
		fprintf(out, " %10s %10s %10s", "total", "blocked", "runnable");
	else
		fprintf(out, " %10s", "blocked");
	fprintf(out, "  %-*s  %s\n", SYSCALL_WIDTH, "system call", heading);
	urs_vec_for_each(row, &table->rows) {
		double share =
			100.0 * (double)row->total / (double)(whole ?: 1);

		if (share < options->min_percent ||
		    (options->limit && shown == options->limit))
			break;
		fprintf(out, "%6.2f%% %8llu %10s %10s", share, row->count,
			row->longest ? amount(printer, row->longest).text : "-",
			amount(printer, row->total).text);
		if (with_runnable)
			fprintf(out, " %10s %10s",
				amount(printer, row->total - row->runnable).text,
				amount(printer, row->runnable).text);
		print_key(printer, &row->key);
		shown++;
	}
	urs_print_more(printer, table->rows.count - shown);
}

static void print_longest(const struct urs_printer *printer,
			  const struct urs_wait_sums *sums)
{
	const struct urs_profile *profile = printer->profile;

	fprintf(printer->out,
		"\n# The longest waits, with their start in seconds as for --time\n");
	fprintf(printer->out, "# %9s %11s %8s  %-*s  thread: function\n",
		"length", "start", "tid", SYSCALL_WIDTH, "system call");
	urs_vec_for_each(wait, &sums->longest) {
		const struct urs_profile_sample *sample = wait->sample;
		u64 start = urs_max(sample->time, profile->start_time) -
			    profile->start_time + printer->options->time_offset;
		u32 tid = urs_profile_thread(profile, sample->thread)->tid;
		urs_autofree char *id = tid ? urs_format("%u", tid) : NULL;
		struct urs_wait_key key = wait->key;

		key.comm = urs_frame_of_thread(&printer->tree->frames,
					       sample->thread, false);
		fprintf(printer->out, "%11s %11.6f %8s",
			amount(printer, wait->length).text,
			(double)start / NSEC_PER_SEC, id ?: "-");
		print_key(printer, &key);
	}
}

void urs_print_waits(const struct urs_printer *printer)
{
	struct urs_wait_sums sums;
	FILE *out = printer->out;

	urs_wait_sums_init(&sums, printer->tree);
	if (sums.idle.rows.count)
		fprintf(out,
			"# Without %s of idle threads, which are listed last\n",
			amount(printer, sums.idle.total).text);
	print_table(printer, &sums.by_function, sums.by_function.total, true,
		    "function");
	if (sums.by_waker.rows.count) {
		fputs("\n# Who ended the waits\n", out);
		print_table(printer, &sums.by_waker, sums.by_function.total,
			    false, "function <- waker: function");
	}
	if (sums.longest.count)
		print_longest(printer, &sums);
	if (sums.idle.rows.count) {
		fputs("\n# Idle threads, which spent the recording in one wait\n",
		      out);
		print_table(printer, &sums.idle, sums.idle.total, true,
			    "thread: function");
	}
	urs_wait_sums_free(&sums);
}
