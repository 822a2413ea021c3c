/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_SOURCE_H
#define URS_SOURCE_SOURCE_H

#include "base/vec.h"
#include "model/record.h"
#include "source/config.h"

/*
 * A source is read in rounds. A round has changes, in time order, and lanes
 * of records. Every change that a sample depends on comes in its round or
 * before. The lanes are independent, so each may be read by its own thread,
 * and all must be read to their end before the next round.
 */
struct urs_source;

struct urs_round {
	const struct urs_change *changes;
	size_t nr_changes;
	u32 nr_lanes;
	u64 time; /* the changes have now been told up to here */
	bool partial; /* the records have not: much older ones may follow */
	u64 bytes; /* in the lanes, roughly */
	u64 position; /* in a recording, out of its size */
	u64 lost_changes;
};

struct urs_source_ops {
	int (*next_round)(struct urs_source *source, struct urs_round *round);
	int (*next_record)(struct urs_source *source, u32 lane,
			   struct urs_record *record);
	void (*free)(struct urs_source *source);
};

struct urs_source {
	const struct urs_source_ops *ops;
	struct urs_source_info info;
	u64 start_time; /* 0 for a recording */
	u64 max_wait; /* as in struct urs_source_config */
	bool stopping;
	int stop_fd; /* an eventfd that ends a wait for input */
};

/* Starts sampling. */
int urs_source_open_live(const struct urs_source_config *config,
			 struct urs_source **source);

/* Whether a file that begins with these 16 bytes is for the next function. */
bool urs_source_recognises(const void *start, size_t size);
/*
 * Opens a perf.data file or a raw capture, and takes over @fd, which may be
 * a pipe. The @size bytes at @start have been read from it already.
 */
int urs_source_open_file(int fd, const char *name, const void *start,
			 size_t size, struct urs_source **source);
void urs_source_free(struct urs_source *source);

/* The rounds end once what is left is read. Safe in a signal handler. */
void urs_source_stop(struct urs_source *source);
/* From any thread. It never rises, since the rings were sized for it. */
void urs_source_lower_max_wait(struct urs_source *source, u64 max_wait);

static inline bool urs_source_is_stopping(const struct urs_source *source)
{
	return __atomic_load_n(&source->stopping, __ATOMIC_ACQUIRE);
}

/* Waits for a round, which may be empty. Returns 1, 0 at the end or -errno. */
static inline int urs_source_next_round(struct urs_source *source,
					struct urs_round *round)
{
	*round = (struct urs_round){};
	return source->ops->next_round(source, round);
}

/*
 * Returns 1, 0 at the lane's end or -errno. What @record points to holds
 * until the next call for that lane.
 */
static inline int urs_source_next_record(struct urs_source *source, u32 lane,
					 struct urs_record *record)
{
	return source->ops->next_record(source, lane, record);
}

#endif
