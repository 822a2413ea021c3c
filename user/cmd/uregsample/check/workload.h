/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CHECK_WORKLOAD_H
#define URS_CHECK_WORKLOAD_H

#include <sys/types.h>

#include "collect/unwound_sample.h"

struct urs_workload_kind {
	const char *name;
	void (*loop)(u64 *started);
	u32 depth; /* of the calls that lead to @loop */
	bool in_thread;
};

/* A child process that runs a known loop below a known stack. */
struct urs_workload {
	const struct urs_workload_kind *kind;
	pid_t pid;
	/* The loop's and then its callers', as they saw them. Shared with the child. */
	u64 *return_addresses;
};

enum urs_verdict {
	URS_VERDICT_RIGHT,
	URS_VERDICT_CUT, /* right as far as it goes, and it says that it is cut */
	URS_VERDICT_WRONG,
	URS_VERDICT_COUNT
};

/* Returns once the loop runs. Call urs_workload_stop() even on failure. */
int urs_workload_start(const struct urs_workload_kind *kind,
		       struct urs_workload *workload);
void urs_workload_stop(struct urs_workload *workload);

enum urs_verdict urs_workload_judge(const struct urs_workload *workload,
				    const struct urs_regs *regs,
				    const struct urs_unwound_sample *sample);

#endif
