// SPDX-License-Identifier: GPL-2.0
#include "daemon/log_limit.h"

#include "base/clock.h"
#include "base/error.h"

#define REMINDER (3600 * NSEC_PER_SEC)

void urs_log_limit_update(struct urs_log_limit *trouble, int cause)
{
	u64 now = urs_clock_now();

	if (cause &&
	    (cause != trouble->cause || now - trouble->logged_at > REMINDER)) {
		urs_warn("%s fails: %s", trouble->activity, urs_error_text());
		trouble->logged_at = now;
	}
	if (!cause && trouble->cause)
		urs_note("%s works again", trouble->activity);
	trouble->cause = cause;
}
