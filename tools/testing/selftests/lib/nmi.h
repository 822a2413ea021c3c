/* SPDX-License-Identifier: GPL-2.0 */
/* Drives modules/nmi. The functions return 0 or -errno. */
#ifndef SELFTESTS_NMI_H
#define SELFTESTS_NMI_H

#include "selftests/modules/nmi/urs_test_nmi.h"
#include "session.h"

/* The CPU that takes the NMIs. The caller is moved to another. */
#define NMI_CPU 1

/* Designated initializers for a session that takes every NMI. */
#define NMI_EVENT(config)                                                     \
	.event = UREGSAMPLE_EVENT_RAW, .event_config = (config), .period = 2, \
	.cpu_budget = 1000

/* After a plain SKIP in a fixture's set-up, the harness still runs the test. */
#define SKIP_IN_SETUP(reason) SKIP(longjmp(_metadata->env, 1), "%s", reason)

/* NULL, or why this machine cannot run such tests. */
const char *nmi_skip_reason(void);

int nmi_load(const char *parameters);
void nmi_unload(void);

/* Returns when the samples of all @count NMIs are in the ring. */
int nmi_send(unsigned int count);

#endif /* SELFTESTS_NMI_H */
