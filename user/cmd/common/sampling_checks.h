/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_COMMON_SAMPLING_CHECKS_H
#define URS_CMD_COMMON_SAMPLING_CHECKS_H

#include "cmd/common/session_options.h"

/*
 * Call it after the last option. Ends the program if options contradict each
 * other, and adds what --wall, --off-cpu and -m imply to @session->source.
 */
void urs_sampling_options_finish(struct urs_session_options *session);

#endif
