/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_SOURCE_H
#define URS_SOURCE_SOURCE_H

#include "base/vec.h"
#include "model/record.h"
#include "source/config.h"

/*
 * A source is read in rounds. A round has changes, in time order, and records
 * in one or more partitions, such as one for each ring. Every change that a
 * sample depends on comes in the sample's round or an earlier one. Different
 * threads may read different partitions, and all partitions must be read to
 * their end before the next round.
 */
struct urs_source;
struct uregsample_stack_top;

struct urs_round {
	const struct urs_change *changes;
	size_t nr_changes;
	u32 nr_partitions;
	u64 time; /* all changes up to this time have been delivered */
	bool partial; /* later rounds may hold records much older than @time */
	u64 bytes; /* of the records, roughly */
	u64 position; /* how many bytes of a file have been read */
	u64 lost_changes;
};

struct urs_source_ops {
	int (*next_round)(struct urs_source *source, struct urs_round *round);
	int (*next_record)(struct urs_source *source, u32 partition,
			   struct urs_record *record);
	void (*free)(struct urs_source *source);
};

struct urs_source {
	const struct urs_source_ops *ops;
	struct urs_source_info info;
	/* For any thread. NULL unless the source is the module. */
	void (*set_stack_top)(struct urs_source *source,
			      const struct uregsample_stack_top *stack);
	u64 start_time; /* 0 for a recording */
	u64 hurry_until; /* see urs_source_hurry() */
	u64 stop_time; /* 0 for a recording; read it after the last round */
	u64 max_wait; /* these two as in struct urs_source_config */
	u64 queue_size;
	bool stopping;
	int stop_fd; /* an eventfd that ends a wait for input */
	int heap_fd; /* the module's session, if the event is URS_EVENT_HEAP */
	/* Optional, for a live source: its reader calls it for each new round. */
	void (*on_round)(void *context, const struct urs_round *round);
	void *on_round_context;
};

/* Starts sampling. */
int urs_source_open_live(const struct urs_source_config *config,
			 struct urs_source **source);

/* Whether these first 16 bytes of a file are those of perf.data or a capture. */
bool urs_source_recognises(const void *start, size_t size);
/*
 * Opens a perf.data file or a raw capture, and takes over @fd, which may be
 * a pipe. The @size bytes at @start have been read from it already.
 */
int urs_source_open_file(int fd, const char *name, const void *start,
			 size_t size, struct urs_source **source);
void urs_source_free(struct urs_source *source);

/* Stops sampling. The remaining records can still be read. Async-signal-safe. */
void urs_source_stop(struct urs_source *source);
/*
 * For any thread. Makes rounds short for a second, so that a runtime can read
 * its process while little has changed. A source with a max_wait ignores it.
 */
void urs_source_hurry(struct urs_source *source);
/* For any thread. A longer time is ignored, as the rings could not hold it. */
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
 * Returns 1, 0 at the partition's end or -errno. The memory that @record points
 * to is valid until the next call for that partition.
 */
static inline int urs_source_next_record(struct urs_source *source,
					 u32 partition,
					 struct urs_record *record)
{
	return source->ops->next_record(source, partition, record);
}

#endif
