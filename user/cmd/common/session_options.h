/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_COMMON_SESSION_OPTIONS_H
#define URS_CMD_COMMON_SESSION_OPTIONS_H

#include "source/config.h"

/* What the options of a live command ask for. */
struct urs_session_options {
	struct urs_source_config source;
	bool all;
	bool off_cpu;
	bool wall;
	u64 mmap_size; /* of -m, in bytes; or 0 */
	u64 duration; /* ns, or 0 */
	char **command; /* or NULL */
	/* The command gets /dev/null where it would have had the terminal. */
	bool detach_terminal;
	/* The command's standard output goes to standard error. */
	bool stdout_to_stderr;
};

#endif
