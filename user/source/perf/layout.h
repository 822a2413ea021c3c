/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_PERF_LAYOUT_H
#define URS_SOURCE_PERF_LAYOUT_H

#include <linux/perf_event.h>
#include <stddef.h>

#include "base/cursor.h"
#include "model/machine.h"

/* PERF_FORMAT_LOST of Linux 6.0, which our oldest headers lack. */
#define URS_PERF_FORMAT_LOST (1U << 4)
/* attr.defer_callchain of Linux 6.19. */
#define URS_PERF_ATTR_DEFER_CALLCHAIN BIT_ULL(38)

/* What decides the layout of an event's records. */
struct urs_perf_layout {
	struct perf_event_attr attr;
	enum urs_machine machine;
	u32 event; /* index in the source's events */
};

/* The word of one-bit settings, for those that our oldest headers lack. */
static inline u64 urs_perf_attr_flags(const struct perf_event_attr *attr)
{
	u64 flags;

	memcpy(&flags,
	       (const u8 *)attr +
		       offsetof(struct perf_event_attr, read_format) +
		       sizeof(attr->read_format),
	       sizeof(flags));
	return flags;
}

static inline bool urs_perf_defers_chains(const struct perf_event_attr *attr)
{
	return urs_perf_attr_flags(attr) & URS_PERF_ATTR_DEFER_CALLCHAIN;
}

/* The size is read only once: a mapped file that is cut turns into zeroes. */
static inline struct urs_cursor
urs_perf_body(const struct perf_event_header *header)
{
	size_t size = __atomic_load_n(&header->size, __ATOMIC_RELAXED);

	return urs_cursor_over(header + 1,
			       size - urs_min(size, sizeof(*header)));
}

#endif
