/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_LIVE_H
#define URS_SOURCE_LIVE_H

#include "base/cursor.h"
#include "source/ring_thread.h"

/* What the two live sources have in common. */
struct urs_live {
	struct urs_source source;
	const struct urs_live_ops *ops;
	struct urs_sideband *sideband;
	int epoll_fd;
	u64 ring_bytes; /* of all rings together */

	struct urs_ring_thread *thread;
	bool enabled;
	URS_VEC(struct urs_cursor) partitions; /* the round's unread records */
};

struct urs_live_ops {
	const char *name;

	/* These run on the ring thread, so they must not wait for a file. */
	int (*enable)(struct urs_live *live);
	void (*disable)(struct urs_live *live);
	/* Optional. The time before which the rings hold about @size bytes. */
	u64 (*time_of_size)(struct urs_live *live, u64 size);
	/* Moves each ring's records up to copy->time into a partition of @copy. */
	void (*copy)(struct urs_live *live, struct urs_ring_copy *copy);

	/* Takes a record off @bytes. Returns 1, 0 to skip it, or -errno. */
	int (*parse)(struct urs_live *live, u32 partition,
		     struct urs_cursor *bytes, struct urs_record *record);
	/* Frees the struct that holds @live. */
	void (*free)(struct urs_live *live);
};

/* Whether it fails or not, urs_source_free() frees @live from now on. */
int urs_live_init(struct urs_live *live, const struct urs_live_ops *ops,
		  const struct urs_source_config *config);
/* Enables the events, or leaves that to the ring thread if there is a delay. */
int urs_live_start(struct urs_live *live,
		   const struct urs_source_config *config);

#endif
