/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_CONFIG_TEXT_FILE_H
#define URS_DAEMON_CONFIG_TEXT_FILE_H

#include "base/types.h"

/* Fails unless @bytes are UTF-8 text. The error starts with "@name:LINE:". */
int urs_text_file_check(const char *name, const char *bytes, size_t size);
/*
 * Reads a UTF-8 file of at most @limit bytes, without its byte order mark.
 * Refuses a FIFO, which could block for ever. The caller frees *@text.
 */
int urs_text_file_read(const char *path, size_t limit, char **text);

#endif
