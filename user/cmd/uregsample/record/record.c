// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cmd/common/options.h"
#include "cmd/common/progress.h"
#include "cmd/uregsample/commands.h"
#include "cmd/uregsample/record/heap.h"
#include "cmd/uregsample/record/summary.h"
#include "format/format.h"
#include "profile/file/output.h"
#include "profile/file/writer.h"
#include "profile/waits/gil.h"

#define DEFAULT_PATH "uregsample.urs"
#define EXIT_INCOMPLETE 3
/* Together with a round's delay, SIGKILL loses less than a second of samples. */
#define FLUSH_INTERVAL (700 * NSEC_PER_MSEC)
#define STEP_MS 100

enum {
	OPTION_FORMAT = 0x300,
	OPTION_HEAP,
	OPTION_MIN_COMPLETE
};

struct recorder {
	struct urs_session_options sampling;
	struct urs_collect_options collect;
	const char *path;
	const struct urs_format *format; /* NULL: a profile file */
	double min_complete;
	bool quiet;

	struct urs_session *session;
	struct urs_collector *collector;
	struct urs_output output;
	struct urs_writer *writer;
	struct urs_profile *profile;
	struct urs_record_outcome outcome;
	struct urs_heap_recording heap;
	bool failed; /* and the reason has been printed */
	int open_error;
};

static const struct argp_option options[] = {
	{ "heap", OPTION_HEAP, NULL, 0,
	  "Sample allocations and find leaks; -c is the mean bytes between samples (default: 512KiB)",
	  2 },
	{ NULL, 0, NULL, 0, "Output:", 4 },
	{ "output", 'o', "FILE", 0,
	  "Write here (default: " DEFAULT_PATH
	  "). An extension such as .html, .folded or .pb.gz gives that report instead of a profile" },
	{ "format", OPTION_FORMAT, "NAME", 0,
	  "Write this report, whatever the extension" },
	{ "min-complete", OPTION_MIN_COMPLETE, "PERCENT", 0,
	  "Exit with status 3 if less of the weight is in complete stacks" },
	{ "quiet", 'q', NULL, 0, "Print no progress and no summary" },
	{},
};

static void finish_options(struct recorder *recorder)
{
	if (!urs_session_has_target(&recorder->sampling))
		urs_usage_error(
			"nothing to record: give a command, -p PID or -a");
	urs_heap_recording_check(&recorder->heap, &recorder->sampling);
	if (!recorder->path)
		recorder->path = recorder->format ? "-" : DEFAULT_PATH;
	if (!recorder->format)
		recorder->format = urs_format_by_path(recorder->path);
	if (!recorder->format && urs_text_ends_with(recorder->path, ".svg"))
		urs_usage_error(
			"-o: there is no SVG output: the flame graph is .html");
	recorder->collect.min_block = recorder->sampling.source.min_block;
	recorder->sampling.stdout_to_stderr =
		!strcmp(recorder->path, "-") ||
		!strcmp(recorder->path, "/dev/stdout");
	if (recorder->sampling.stdout_to_stderr && isatty(STDOUT_FILENO) &&
	    (!recorder->format || recorder->format->binary))
		urs_usage_error("-o: binary output does not go to a terminal");
}

static error_t parse(int key, char *value, struct argp_state *state)
{
	struct recorder *recorder = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &recorder->sampling;
		state->child_inputs[1] = &recorder->collect;
		return 0;
	case 'o':
		recorder->path = value;
		return 0;
	case OPTION_FORMAT:
		urs_option_check("--format",
				 urs_format_by_name(value, &recorder->format));
		return 0;
	case OPTION_HEAP:
		urs_heap_recording_enable(&recorder->heap, &recorder->sampling);
		return 0;
	case OPTION_MIN_COMPLETE:
		urs_option_check("--min-complete",
				 urs_parse_percent(value,
						   &recorder->min_complete));
		return 0;
	case 'q':
		recorder->quiet = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp record_argp = {
	options,
	parse,
	"[--] COMMAND [ARGUMENT...]\n-p PID,... | -a",
	"Samples, unwinds as it goes, and writes a profile for 'uregsample report'."
	"\vThe exit status is the command's. Ctrl-C ends the recording and leaves a whole profile.",
	urs_live_argps,
};

static void note_failure(struct recorder *recorder, int error)
{
	if (error && !recorder->failed)
		urs_print_error();
	recorder->failed |= !!error;
}

static void describe_command(struct urs_profile *profile, char **command)
{
	URS_VEC(char) line = {};

	for (; command && *command; command++) {
		size_t length = strlen(*command);

		memcpy(urs_vec_extend(&line, length), *command, length);
		*urs_vec_push(&line) = command[1] ? ' ' : '\0';
	}
	profile->command = urs_strings_intern(&profile->strings, line.items);
	urs_vec_free(&line);
}

/* An existing file is replaced only once the command has started. */
static int begin_profile_file(struct recorder *recorder)
{
	struct urs_output *output = &recorder->output;
	int error = urs_writer_new(fileno(output->file), output->name,
				   &recorder->writer);

	error = error ?: urs_writer_flush(recorder->writer, recorder->profile);
	return error ?: urs_output_commit(output);
}

/* A full disk ends the profile, but is no reason to end the command. */
static void flush(struct recorder *recorder)
{
	if (!recorder->failed)
		note_failure(recorder, urs_writer_flush(recorder->writer,
							recorder->profile));
	recorder->profile->samples.count = 0;
	if (recorder->failed && !recorder->sampling.command)
		urs_source_stop(urs_session_source(recorder->session));
}

static void show_progress(const struct recorder *recorder)
{
	const struct urs_profile *profile = recorder->profile;

	if (!recorder->quiet && !recorder->failed)
		urs_progress_show(
			"recording: %llu s, %llu samples, %llu lost, %.1f%% complete",
			(profile->end_time - profile->start_time) /
				NSEC_PER_SEC,
			recorder->outcome.summary.samples,
			recorder->outcome.summary.lost,
			urs_summary_percent_complete(
				&recorder->outcome.summary));
}

static int collect(struct recorder *recorder)
{
	struct urs_profile *profile = recorder->profile;
	u64 flushed_at = urs_clock_now();
	int more;

	do {
		size_t first = profile->samples.count;

		more = urs_collector_step(recorder->collector, profile,
					  STEP_MS);
		urs_record_outcome_add(&recorder->outcome, profile, first);
		show_progress(recorder);
		if (!recorder->format &&
		    urs_clock_now() >= flushed_at + FLUSH_INTERVAL) {
			flush(recorder);
			flushed_at = urs_clock_now();
		}
	} while (more > 0);
	urs_progress_clear();
	recorder->outcome.ended_during_delay = profile->end_time ==
					       profile->start_time;
	return more;
}

static int finish_output(struct recorder *recorder)
{
	struct urs_output *output = &recorder->output;
	int error;

	if (!recorder->format)
		return urs_writer_finish(recorder->writer, recorder->profile);
	urs_profile_blame_gil_holders(recorder->profile);
	error = urs_format_write(recorder->format, recorder->profile, NULL,
				 output->file, output->name);
	return error ?: urs_output_commit(output);
}

static int start(struct recorder *recorder)
{
	int error = urs_output_open_recording(
		recorder->path,
		recorder->format ? URS_REPORT_MODE : URS_PROFILE_MODE,
		&recorder->output);

	if (error)
		return error;
	error = urs_session_open(&recorder->sampling, &recorder->session);
	recorder->open_error = error;
	if (error)
		return error;
	recorder->outcome.source = urs_session_source(recorder->session)->info;
	recorder->outcome.user_only = recorder->sampling.source.user_only;
	urs_heap_recording_begin(&recorder->heap, &recorder->sampling,
				 urs_session_source(recorder->session));
	error = urs_collector_new(urs_session_source(recorder->session),
				  &recorder->collect, &recorder->collector);
	return error ?: urs_session_run(recorder->session);
}

static void record(struct recorder *recorder)
{
	bool writable;
	int error;

	if (!recorder->format)
		note_failure(recorder, begin_profile_file(recorder));
	error = collect(recorder);
	urs_heap_recording_end(&recorder->heap,
			       urs_session_source(recorder->session));
	/* If the source failed, the samples up to then are still written. */
	writable = !recorder->failed;
	note_failure(recorder, error);
	if (writable)
		note_failure(recorder, finish_output(recorder));
}

static int conclude(const struct recorder *recorder)
{
	const struct urs_summary *summary = &recorder->outcome.summary;

	if (recorder->failed)
		return urs_session_exit_status(recorder->open_error);
	if (!recorder->quiet) {
		urs_record_summarize(&recorder->outcome,
				     &recorder->profile->counters,
				     recorder->output.name);
		urs_heap_recording_summarize(&recorder->heap, summary);
	}
	if (recorder->min_complete <= 0 ||
	    (summary->samples &&
	     urs_summary_percent_complete(summary) >= recorder->min_complete))
		return 0;
	urs_note(
		"the complete stacks have %.2f%% of the weight, which is below --min-complete %g%%",
		summary->samples ?
			floor(urs_summary_percent_complete(summary) * 100) /
				100 :
			0,
		recorder->min_complete);
	return EXIT_INCOMPLETE;
}

int urs_cmd_record(int argc, char **argv)
{
	struct recorder recorder = {};
	int command_status, status;

	urs_options_parse(&record_argp, argc, argv, &recorder);
	finish_options(&recorder);
	recorder.profile = urs_profile_new();
	describe_command(recorder.profile, recorder.sampling.command);

	note_failure(&recorder, start(&recorder));
	if (!recorder.failed)
		record(&recorder);
	urs_collector_free(recorder.collector);
	command_status = urs_session_close(recorder.session);
	status = conclude(&recorder);

	urs_allocators_free(&recorder.heap.allocators);
	urs_writer_free(recorder.writer);
	urs_output_close(&recorder.output);
	urs_profile_free(recorder.profile);
	urs_session_options_free(&recorder.sampling);
	return command_status ?: status;
}
