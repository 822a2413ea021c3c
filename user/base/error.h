/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_ERROR_H
#define URS_BASE_ERROR_H

#include "base/types.h"

/*
 * The error convention of all of user space:
 *
 * - A function that can fail returns 0, or a count that is not negative, on
 *   success and -errno on failure. Results go out through its last parameters.
 * - If a user may see the failure, the function that knows the cause also sets
 *   the thread's error message, with urs_fail(). The message says what happened
 *   and what to do next. Callers may add context, and the program prints it
 *   once, with urs_print_error().
 * - A lookup or test for which absence is an answer returns NULL or false, and
 *   sets no message.
 * - Only a command's entry point deals in exit statuses.
 * - Running out of memory ends the program; see base/alloc.h.
 */

#define URS_EXIT_FAILURE 1
#define URS_EXIT_USAGE 2

/* The arguments may include urs_error_text(), to put context in front. */
void urs_set_error(const char *format, ...) __printf(1, 2);
/* Appends ": " and the text of errno. Returns -errno, which is never 0. */
int urs_set_errno_error(const char *format, ...) __printf(1, 2);
const char *urs_error_text(void);

/* Tells the compiler and the analyzers that @error is a failure. */
static inline int urs_negative(int error)
{
	if (error >= 0)
		__builtin_unreachable();
	return error;
}

/* return urs_fail(-EINVAL, "%s: not a profile", path); */
#define urs_fail(error, ...) (urs_set_error(__VA_ARGS__), (error))
/* return urs_fail_errno("%s", path); */
#define urs_fail_errno(...) urs_negative(urs_set_errno_error(__VA_ARGS__))

/* Each prints one line, "program: ...", with control characters replaced. */
void urs_print_error(void);
void urs_warn(const char *format, ...) __printf(1, 2);
void urs_note(const char *format, ...) __printf(1, 2);

/* Sends those lines to @handler instead of standard error; NULL undoes it. */
void urs_set_message_handler(void (*handler)(const char *line));

#endif
