/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_CONFIG_TYPED_TEXT_H
#define URS_DAEMON_CONFIG_TYPED_TEXT_H

#include "base/types.h"

/* Text files as editors save them, and as people paste into them. */

/*
 * Gives a string, which the caller frees, without byte order marks and with
 * \n for every kind of line end. UTF-16 becomes UTF-8, and no-break spaces
 * plain ones. @name is for the message.
 */
int urs_typed_decode(const char *name, const char *bytes, size_t size,
		     char **text);
/* The same for a file. It refuses a FIFO, where it could wait for ever. */
int urs_typed_read(const char *path, size_t limit, char **text);

/* Cuts off trailing blanks, and returns what follows the leading ones. */
char *urs_typed_trim(char *text);

#endif
