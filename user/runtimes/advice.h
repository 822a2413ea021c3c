/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_ADVICE_H
#define URS_RUNTIMES_ADVICE_H

#include "base/types.h"

/*
 * Keeps a line that tells the user how to get better frames, for the summary
 * of a command or the daemon's log. Each text is printed once in the program's
 * life, so leave pids out of it. Any thread may call this, but it takes a lock:
 * do so once for a process, not for each sample.
 */
void urs_advise(const char *format, ...) __printf(1, 2);

/* Prints the lines that have not been printed yet, each after @indent. */
void urs_advice_print(const char *indent);

#endif
