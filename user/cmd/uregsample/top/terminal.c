// SPDX-License-Identifier: GPL-2.0
#define NCURSES_WIDECHAR 1
#include "cmd/uregsample/top/terminal.h"

#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

#include "base/error.h"
#include "base/vec.h"

#define MESSAGES_MAX 100
/* How long to wait for the rest of a key's sequence after an Esc. */
#define ESCAPE_DELAY_MS 50

static SCREEN *screen;

/* The collector's threads warn too. */
static pthread_mutex_t messages_lock = PTHREAD_MUTEX_INITIALIZER;
static URS_VEC(char *) messages;
static size_t messages_dropped;

static void hold_message(const char *line)
{
	pthread_mutex_lock(&messages_lock);
	if (messages.count == MESSAGES_MAX) {
		free(messages.items[0]);
		urs_vec_remove(&messages, 0, 1);
		messages_dropped++;
	}
	*urs_vec_push(&messages) = urs_strdup(line);
	pthread_mutex_unlock(&messages_lock);
}

char *urs_terminal_message(void)
{
	char *line = NULL;

	pthread_mutex_lock(&messages_lock);
	if (messages.count)
		line = urs_strdup(*urs_vec_last(&messages));
	pthread_mutex_unlock(&messages_lock);
	return line;
}

static void print_messages(void)
{
	urs_set_message_handler(NULL);
	/* This thread may hold the lock, if it is exiting for lack of memory. */
	if (pthread_mutex_trylock(&messages_lock))
		return;
	if (messages_dropped)
		urs_note("%zu earlier messages are left out", messages_dropped);
	urs_vec_for_each(line, &messages) {
		fprintf(stderr, "%s\n", *line);
		free(*line);
	}
	urs_vec_free(&messages);
	pthread_mutex_unlock(&messages_lock);
}

int urs_terminal_check(void)
{
	const char *type = getenv("TERM");
	bool usable = false;
	int reason;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return urs_fail(
			-ENOTTY,
			"top needs a terminal: for a pipe or a file, use record and then report");
	if (setupterm(NULL, STDOUT_FILENO, &reason) == OK) {
		usable = cursor_address;
		del_curterm(cur_term);
	}
	if (!usable)
		return urs_fail(
			-ENOTTY,
			"TERM=%s: the terminal is unknown or cannot move its cursor: set TERM, for example to xterm",
			type ?: "");
	return 0;
}

/* endwin() is not signal-safe, but without it the terminal stays unusable. */
static void restore_and_die(int number)
{
	endwin(); /* NOLINT(bugprone-signal-handler) */
	raise(number);
}

static void restore_on_fatal_signals(void)
{
	static const int fatal[] = {
		SIGABRT, SIGALRM, SIGBUS,  SIGFPE,  SIGILL,
		SIGQUIT, SIGSEGV, SIGUSR1, SIGUSR2, SIGXCPU
	};
	const struct sigaction action = { .sa_handler = restore_and_die,
					  .sa_flags = SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		struct sigaction old;

		if (!sigaction(fatal[i], NULL, &old) &&
		    old.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
	}
}

/* Does not free the screen, as another thread may still be drawing on it. */
static void leave_screen(void)
{
	if (!screen)
		return;
	endwin();
	print_messages();
}

int urs_terminal_open(void)
{
	setlocale(LC_CTYPE, "");
	screen = newterm(NULL, stdout, stdin);
	if (!screen)
		return urs_fail(-ENOTTY, "cannot set up the terminal");
	urs_set_message_handler(hold_message);
	atexit(leave_screen);
	at_quick_exit(leave_screen);
	restore_on_fatal_signals();
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	if (!getenv("NO_COLOR") && has_colors()) {
		start_color();
		use_default_colors();
		for (short colour = COLOR_RED; colour <= COLOR_WHITE; colour++)
			init_pair(colour, colour, -1);
	}
	return 0;
}

void urs_terminal_close(void)
{
	leave_screen();
	if (screen)
		delscreen(screen);
	screen = NULL;
}

/* The next character, or '?' for one that the terminal cannot show. */
static wchar_t next_character(const char **text)
{
	mbstate_t state = {};
	wchar_t character;
	size_t size = mbrtowc(&character, *text, MB_CUR_MAX, &state);

	if (size <= MB_CUR_MAX && wcwidth(character) > 0) {
		*text += size;
		return character;
	}
	do
		++*text;
	while ((**text & 0xc0) == 0x80);
	return L'?';
}

void urs_terminal_put(int row, int column, int width, const char *text)
{
	int end = column + width < COLS ? column + width : COLS;

	while (*text && column < end) {
		wchar_t character = next_character(&text);
		int next = column + wcwidth(character);

		if (next > end || (next == end && *text)) {
			mvaddch(row, column, '~');
			return;
		}
		mvaddnwstr(row, column, &character, 1);
		column = next;
	}
}
