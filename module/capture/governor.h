/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holds one CPU's samples to a rate and to a share of its time, by sampling
 * only one event in so many. Each sample carries the weight of the events that
 * were passed over, so the sums stay right. One caller at a time.
 */
#ifndef URS_GOVERNOR_H
#define URS_GOVERNOR_H

#include "../base/portable.h"

/* A bucket holds the tokens of this much time, which allows a burst. */
#define URS_BURST_NS 500000000LL
#define URS_WHOLE_BUDGET 1000U

/* A token bucket. It holds what has been spent, so zero is a full one. */
struct urs_bucket {
	s64 spent;
	u64 time;
	u32 refill; /* tokens a nanosecond; 0 for no limit */
};

struct urs_governor {
	struct urs_bucket rate;
	struct urs_bucket *session_time;
	struct urs_bucket *machine_time; /* of all sessions, or NULL */
	u64 changed; /* when the divisor last changed */
	s64 overdraft; /* that made it double then; 0 if it recovered */
	u64 period; /* the weight of the events since the last sample */
	u32 count; /* the number of those events */
	u32 gap; /* the count at which the next sample is due */
	u32 divisor; /* that the buckets call for */
	u32 ring_divisor; /* that the ring calls for */
	bool is_for_waits;
	u32 random;
	enum uregsample_rate_reason reason; /* why the divisor last changed */
};

/* The refill of a time bucket is its budget, in thousandths. */
void urs_governor_init(struct urs_governor *governor, u32 max_rate,
		       struct urs_bucket *session_time,
		       struct urs_bucket *machine_time);

/* The divisor in force: 1 while every event is sampled. */
static inline u32 urs_governor_divisor(const struct urs_governor *governor)
{
	return max_t(u32, governor->divisor, governor->ring_divisor);
}

/* The same, after the rate has had its chance to recover. */
u32 urs_governor_divisor_at(struct urs_governor *governor, u64 now);

/* Sets the divisor that a filling ring calls for, from 1 up. */
void urs_governor_set_ring_divisor(struct urs_governor *governor, u32 divisor);

/*
 * Accounts for an event of weight *@period. Returns 0 to pass over it, or how
 * many events the sample stands for, with their weight in *@period.
 */
u32 urs_governor_admit(struct urs_governor *governor, u64 now, u64 *period);

/*
 * Decides on a wait that has ended. One of divisor microseconds or more is always
 * sampled, and a shorter one with a chance that is proportional to its length.
 * Returns 0 to pass over it, or how many such waits the sample stands for.
 */
u32 urs_governor_admit_wait(struct urs_governor *governor, u64 now,
			    u64 length_ns);

/* Whether a wait of this length is sure to be sampled. */
bool urs_governor_keeps_wait(const struct urs_governor *governor,
			     u64 length_ns);

/* Accounts for an admitted sample, which took from @start to @end. */
void urs_governor_charge(struct urs_governor *governor, u64 start, u64 end);

#endif /* URS_GOVERNOR_H */
