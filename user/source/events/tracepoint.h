/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_EVENTS_TRACEPOINT_H
#define URS_SOURCE_EVENTS_TRACEPOINT_H

#include "base/types.h"

/* The kernel's tracepoints, named "SUBSYSTEM:NAME", as tracefs lists them. */

int urs_tracepoint_id(const char *name, u64 *id);
/* Calls @visit for each tracepoint, in sorted order. */
int urs_tracepoint_for_each(void (*visit)(void *context, const char *name),
			    void *context);

#endif
