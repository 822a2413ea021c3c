/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_RECORD_SUMMARY_H
#define URS_CMD_UREGSAMPLE_RECORD_SUMMARY_H

#include "profile/summary.h"

/* Says on standard error how a recording went, and what would improve it. */
void urs_record_summarize(const struct urs_profile *profile,
			  const struct urs_summary *summary, const char *path);

#endif
