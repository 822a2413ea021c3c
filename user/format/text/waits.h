/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_TEXT_WAITS_H
#define URS_FORMAT_TEXT_WAITS_H

#include "format/text/printer.h"

/* Prints the waits by function and by waker, the longest, and idle threads. */
void urs_print_waits(const struct urs_printer *printer);

#endif
