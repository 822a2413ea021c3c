/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_TOP_TERMINAL_H
#define URS_CMD_UREGSAMPLE_TOP_TERMINAL_H

#include "base/types.h"

/* Fails unless there is a terminal that can show the view. Changes nothing. */
int urs_terminal_check(void);

/*
 * Starts ncurses. Until the terminal is closed, messages are held back; it is
 * also restored by exit() and by a crash.
 */
int urs_terminal_open(void);
/* Prints the messages that were held back. */
void urs_terminal_close(void);

/* The latest message, which the caller frees, or NULL. */
char *urs_terminal_message(void);

/*
 * Writes UTF-8 @text into @width columns of the screen, whatever the locale.
 * What does not fit ends in a tilde.
 */
void urs_terminal_put(int row, int column, int width, const char *text);

#endif
