/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_REPORT_INPUT_H
#define URS_CMD_UREGSAMPLE_REPORT_INPUT_H

#include "cmd/uregsample/report/input_options.h"

/*
 * Loads and filters a profile, a perf.data file, a raw capture, "-" (one of
 * those on standard input) or a folder of profiles, merged.
 */
int urs_input_load(const char *path, const struct urs_input_options *options,
		   struct urs_profile **profile);

/* Ends the program with a usage error if @output would replace @input. */
void urs_input_protect(const char *input, const char *output);

/* Exits with status 0 when the output is closed, as in "report | head". */
void urs_end_quietly_on_sigpipe(void);

#endif
