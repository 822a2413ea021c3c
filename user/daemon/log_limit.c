// SPDX-License-Identifier: GPL-2.0
#include "daemon/log_limit.h"

#include "base/error.h"

void urs_log_limit_update(struct urs_log_limit *limit, int error)
{
	u64 now = urs_clock_now();

	if (error && (error != limit->error ||
		      now - limit->logged_at > URS_LOG_REPEAT_INTERVAL)) {
		urs_warn("%s fails: %s", limit->activity, urs_error_text());
		limit->logged_at = now;
	}
	if (!error && limit->error)
		urs_note("%s works again", limit->activity);
	limit->error = error;
}
