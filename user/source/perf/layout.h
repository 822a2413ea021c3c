/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_LAYOUT_H
#define URS_SOURCE_PERF_LAYOUT_H

#include <linux/perf_event.h>

#include "model/machine.h"

/* PERF_FORMAT_LOST of Linux 6.0, which our oldest headers lack. */
#define URS_PERF_FORMAT_LOST (1U << 4)

/* What decides the layout of an event's records. */
struct urs_perf_layout {
	struct perf_event_attr attr;
	enum urs_machine machine;
	u32 event; /* index in the source's events */
};

#endif
