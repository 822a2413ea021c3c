/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A time for each waiting thread: when its wait began, or when it was woken.
 * A word for each, found by the low bits of the global pid; no locks.
 */
#ifndef URS_WAIT_TABLE_H
#define URS_WAIT_TABLE_H

#include <linux/atomic.h>
#include <linux/bitfield.h>
#include <linux/threads.h>

#define URS_WAIT_ENTRIES 32768
#define URS_WAIT_USED BIT_ULL(0)
#define URS_WAIT_PREEMPTED BIT_ULL(1)
/* In another table, the same bit says that the time is a count instead. */
#define URS_WAIT_IS_COUNT URS_WAIT_PREEMPTED
#define URS_WAIT_PID GENMASK_ULL(8, 2) /* its high bits */
#define URS_WAIT_TIME GENMASK_ULL(63, 9) /* enough for a wait of 208 days */

static_assert((PID_MAX_LIMIT - 1) / URS_WAIT_ENTRIES >> 7 == 0);

struct urs_wait_table {
	u64 entries[URS_WAIT_ENTRIES];
};

static inline u64 *urs_wait_entry(struct urs_wait_table *waits, pid_t pid)
{
	return &waits->entries[(u32)pid % URS_WAIT_ENTRIES];
}

static inline bool urs_wait_is_of(u64 wait, pid_t pid)
{
	return wait && FIELD_GET(URS_WAIT_PID, wait) == pid / URS_WAIT_ENTRIES;
}

/* The wait of @pid, or 0. */
static inline u64 urs_wait_peek(struct urs_wait_table *waits, pid_t pid)
{
	u64 wait = READ_ONCE(*urs_wait_entry(waits, pid));

	return urs_wait_is_of(wait, pid) ? wait : 0;
}

/* Returns false if another thread's wait is in the way. */
static inline bool urs_wait_note(struct urs_wait_table *waits, pid_t pid,
				 u64 now, u64 flag)
{
	u64 old = urs_wait_peek(waits, pid);
	u64 wait = URS_WAIT_USED | flag |
		   FIELD_PREP(URS_WAIT_PID, pid / URS_WAIT_ENTRIES) |
		   FIELD_PREP(URS_WAIT_TIME, now);

	return cmpxchg(urs_wait_entry(waits, pid), old, wait) == old;
}

/* Removes the wait of @pid. Of two who try, one gets it and the other 0. */
static inline u64 urs_wait_claim(struct urs_wait_table *waits, pid_t pid)
{
	u64 wait = urs_wait_peek(waits, pid);

	return wait && cmpxchg(urs_wait_entry(waits, pid), wait, 0) == wait ?
		       wait :
		       0;
}

/* Two CPUs' readings of the clock may be out of order by a little. */
static inline u64 urs_wait_length(u64 wait, u64 now)
{
	s64 length = FIELD_PREP(URS_WAIT_TIME, now) - (wait & URS_WAIT_TIME);

	return length < 0 ? 0 : FIELD_GET(URS_WAIT_TIME, (u64)length);
}

#endif /* URS_WAIT_TABLE_H */
