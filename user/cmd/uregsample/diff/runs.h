/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_DIFF_RUNS_H
#define URS_CMD_UREGSAMPLE_DIFF_RUNS_H

#include "cmd/uregsample/report/input.h"
#include "format/diff/diff.h"

/*
 * Loads and compares two inputs. In a folder, each profile is one run. A scale
 * per run becomes one per second if a folder's profiles are spans of time, as
 * the daemon's are, and not runs of a command.
 *
 * If there are many runs of a command, and @fastest is not NULL, it gets a second
 * comparison, of the fastest runs alone. Both must start as all zeroes.
 */
int urs_runs_compare(const char *const paths[URS_DIFF_SIDES],
		     const struct urs_input_options *options,
		     enum urs_diff_scale scale, struct urs_diff *diff,
		     struct urs_diff *fastest);

#endif
