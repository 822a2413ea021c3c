// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "cmd/common/options.h"
#include "cmd/uregsample/commands.h"
#include "cmd/uregsample/top/recent.h"
#include "cmd/uregsample/top/terminal.h"
#include "cmd/uregsample/top/view.h"
#include "format/format.h"
#include "profile/languages.h"
#include "runtimes/advice.h"
#include "source/host.h"

#define DEFAULT_WINDOW (10 * NSEC_PER_SEC)
#define DEFAULT_REFRESH NSEC_PER_SEC
#define INTERVAL_MIN (50 * NSEC_PER_MSEC)
/* Another thread may take SIGWINCH, so poll() cannot be left to notice it. */
#define POLL_MS 100
/* A little more than samples take to get from the kernel to the profile. */
#define COLLECT_DELAY (300 * NSEC_PER_MSEC)
#define CLOSING_ROWS 15

enum {
	OPTION_WINDOW = 0x700,
	OPTION_REFRESH,
	OPTION_FRAMES
};

struct top_options {
	struct urs_session_options session;
	struct urs_collect_options collect;
	struct urs_sort sort;
	struct urs_frame_choice frames;
	u64 window;
	u64 refresh;
};

struct top {
	const struct top_options *options;
	struct urs_collector *collector;
	struct urs_recent recent;
	struct urs_view view;
	u64 next_update;
	bool waits_requested; /* for the next update */
};

static const struct argp_option option_list[] = {
	{ "sort", 's', "KEYS", 0,
	  "A row for each combination of: " URS_SORT_KEY_NAMES },
	{ "frames", OPTION_FRAMES, "KIND", 0,
	  "Show these frames: " URS_FRAME_CHOICES },
	{ "window", OPTION_WINDOW, "TIME", 0,
	  "Count the samples of the last TIME (default 10s)" },
	{ "refresh", OPTION_REFRESH, "TIME", 0,
	  "Update the view this often (default 1s)" },
	{}
};

static void parse_interval(const char *option, const char *value, u64 *interval)
{
	urs_option_check(option, urs_parse_duration(value, interval));
	if (*interval < INTERVAL_MIN)
		urs_usage_error("%s: '%s' is less than %llums", option, value,
				INTERVAL_MIN / NSEC_PER_MSEC);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct top_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->session;
		state->child_inputs[1] = &options->collect;
		return 0;
	case 's':
		urs_option_check("--sort",
				 urs_sort_parse(value, &options->sort));
		return 0;
	case OPTION_FRAMES:
		urs_option_check("--frames", urs_frame_choice_parse(
						     value, &options->frames));
		return 0;
	case OPTION_WINDOW:
		parse_interval("--window", value, &options->window);
		return 0;
	case OPTION_REFRESH:
		parse_interval("--refresh", value, &options->refresh);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp top_argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "[-- COMMAND [ARGUMENT...]]",
	.doc = "Show the busiest functions live: of the whole machine, unless a command, -p or -t chooses less.",
	.children = urs_live_argps,
};

static char *describe_target(const struct urs_session_options *options)
{
	const struct urs_source_config *source = &options->source;
	urs_autofree char *text = NULL;
	size_t size;
	FILE *out = urs_need(open_memstream(&text, &size));

	if (urs_source_config_has_tasks(source)) {
		urs_vec_for_each(pid, &source->pids.list)
			fprintf(out, " pid %u", *pid);
		urs_vec_for_each(tid, &source->tids.list)
			fprintf(out, " tid %u", *tid);
	} else if (source->has_uid) {
		fprintf(out, " uid %u", source->uid);
	} else if (source->cgroup) {
		fprintf(out, " cgroup %s", source->cgroup);
	} else if (options->all || source->cpus.list.count ||
		   !options->command) {
		fputs(" all processes", out);
	} else {
		for (char **word = options->command; *word; word++)
			fprintf(out, " %s", *word);
	}
	urs_vec_for_each(cpu, &source->cpus.list)
		fprintf(out, " cpu %u", *cpu);
	fclose(out);
	return urs_text_printable(text + 1);
}

static int update(struct top *top, u64 now)
{
	struct urs_profile *snapshot;
	int error = urs_recent_snapshot(&top->recent, now, &snapshot);

	if (error)
		return error;
	/* Fill an empty screen as soon as there is something to show. */
	top->next_update = now + (snapshot->samples.count ?
					  top->options->refresh :
					  INTERVAL_MIN);
	top->waits_requested = false;
	urs_profile_choose_frames(snapshot, top->options->frames);
	urs_view_show(&top->view, snapshot);
	return 0;
}

/* Otherwise a thread that stays blocked would never show. */
static void request_open_waits(struct top *top, u64 now)
{
	if (top->waits_requested || now + COLLECT_DELAY < top->next_update)
		return;
	/* A time long past means the next round, however late that is. */
	urs_collector_split_waits_at(top->collector, 1);
	top->waits_requested = true;
}

/* Waits briefly for keys or samples. Returns whether a key was pressed. */
static bool read_keys(struct top *top)
{
	struct pollfd fds[] = {
		{ STDIN_FILENO, POLLIN },
		{ urs_collector_fd(top->collector), POLLIN },
	};
	bool pressed = false;
	int key;

	poll(fds, ARRAY_SIZE(fds), POLL_MS);
	if (fds[0].revents & (POLLHUP | POLLERR))
		top->view.quit = true;
	while (!top->view.quit && (key = getch()) != ERR) {
		urs_view_press(&top->view, key);
		pressed = true;
	}
	return pressed;
}

/* Runs the view until sampling ends or the user quits. */
static int run_view(struct top *top)
{
	int error = update(top, urs_host_now());
	bool changed = true;

	while (!error) {
		bool pressed;
		int more;
		u64 now;

		if (changed)
			urs_view_draw(&top->view);
		pressed = read_keys(top);
		if (top->view.quit)
			return 0;
		more = urs_collector_step(top->collector, top->recent.current,
					  0);
		now = urs_host_now();
		if (more <= 0)
			return more ?: update(top, now);
		urs_recent_rotate(&top->recent, top->collector, now);
		request_open_waits(top, now);
		changed = pressed;
		if (!top->view.paused && now >= top->next_update) {
			error = update(top, now);
			changed = true;
		}
	}
	return error;
}

/* Closing the screen erases the view, so print its figures as a table. */
static int print_last_view(const struct urs_view *view)
{
	const struct urs_format_options options = { .limit = CLOSING_ROWS,
						    .sort = view->sort,
						    .no_hints = true };

	return urs_write_top(view->profile, &options, stdout);
}

static int run(const struct top_options *options, const char *target,
	       struct urs_session *session)
{
	struct urs_source *source = urs_session_source(session);
	struct top top = {
		.options = options,
		.view = { .target = target,
			  .source = source->info.name,
			  .sort = options->sort },
	};
	int error =
		urs_collector_new(source, &options->collect, &top.collector);

	if (error)
		return error;
	urs_recent_init(&top.recent, options->window, urs_host_now());
	error = urs_session_run(session) ?: urs_terminal_open();
	if (!error)
		error = run_view(&top);
	urs_terminal_close();
	urs_collector_free(top.collector);
	if (!error && !top.view.quit)
		error = print_last_view(&top.view);
	urs_advice_print("");
	urs_view_free(&top.view);
	urs_recent_free(&top.recent);
	return error;
}

int urs_cmd_top(int argc, char **argv)
{
	struct top_options options = { .window = DEFAULT_WINDOW,
				       .refresh = DEFAULT_REFRESH };
	urs_autofree char *target = NULL;
	struct urs_session *session;
	int error, status = 0;

	urs_options_parse(&top_argp, argc, argv, &options);
	options.session.detach_terminal = true;
	options.session.all |= !urs_session_has_target(&options.session);
	options.collect.min_block = options.session.source.min_block;
	target = describe_target(&options.session);

	error = urs_terminal_check();
	if (!error) {
		error = urs_session_open(&options.session, &session);
		status = error ? urs_session_exit_status(error) : 0;
	}
	if (!error) {
		error = run(&options, target, session);
		status = urs_session_close(session);
	}
	urs_session_options_free(&options.session);
	if (error)
		urs_print_error();
	return status ?: (error ? URS_EXIT_FAILURE : 0);
}
