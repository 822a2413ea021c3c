// SPDX-License-Identifier: GPL-2.0
#include "governor.h"

#define MAX_DIVISOR (1U << 24)
#define MICROSECOND_NS 1000ULL
#define SECOND_NS 1000000000LL
/* With full buckets the rate doubles this often. */
#define RECOVERY_NS 50000000U
/* The divisor of waits doubles at most this often. */
#define MIN_STEP_NS 1000000U
/* A longer sample means that a hypervisor or the firmware took the CPU away. */
#define MAX_COST_NS 20000000U

static void bucket_refill(struct urs_bucket *bucket, u64 now)
{
	s64 elapsed = clamp_t(s64, now - bucket->time, 0, 1000 * SECOND_NS);

	bucket->spent = max_t(s64, bucket->spent - elapsed * bucket->refill, 0);
	bucket->time = now;
}

/* Whether the bucket lacks no more than @ns nanoseconds of refill. */
static bool bucket_is_full(struct urs_bucket *bucket, u64 now, s64 ns)
{
	if (!bucket)
		return true;
	bucket_refill(bucket, now);
	return bucket->spent <= ns * bucket->refill;
}

/* Returns by how many nanoseconds of refill the bucket is overdrawn, or 0. */
static s64 bucket_spend(struct urs_bucket *bucket, u64 now, s64 cost)
{
	if (!bucket->refill)
		return 0;
	bucket_refill(bucket, now);
	bucket->spent += cost;
	if (bucket->spent <= URS_BURST_NS * bucket->refill)
		return 0;
	return bucket->spent / bucket->refill - URS_BURST_NS;
}

/* Includes the refill during the sample, so a capped cost cannot be a net gain. */
static s64 bucket_spend_time(struct urs_bucket *bucket, u64 start, u64 end)
{
	s64 cost = min_t(u64, end - start, MAX_COST_NS);
	s64 overdraft;

	if (!bucket)
		return 0;
	overdraft = bucket_spend(bucket, start,
				 cost * (URS_WHOLE_BUDGET - bucket->refill));
	bucket->time = end;
	return overdraft;
}

void urs_governor_init(struct urs_governor *governor, u32 max_rate,
		       struct urs_bucket *session_time,
		       struct urs_bucket *machine_time)
{
	*governor = (struct urs_governor){
		.rate.refill = max_rate,
		.session_time = session_time,
		.machine_time = machine_time,
		.gap = 1,
		.divisor = 1,
		.ring_divisor = 1,
		.random = 1,
	};
}

/* @limit is at most 2^32. */
static u32 random_below(struct urs_governor *governor, u64 limit)
{
	governor->random = governor->random * 1664525 + 1013904223;
	return (governor->random * limit) >> 32;
}

/* The gap is random: a fixed one could always pick the same of two threads. */
static void draw_gap(struct urs_governor *governor)
{
	u32 divisor = urs_governor_divisor(governor);

	governor->gap = 1;
	if (divisor > 1)
		governor->gap =
			divisor / 2 + random_below(governor, divisor + 1);
}

static void set_divisor(struct urs_governor *governor, u32 divisor, u64 now,
			s64 overdraft, enum uregsample_rate_reason reason)
{
	governor->overdraft = overdraft;
	governor->divisor = divisor;
	governor->changed = now;
	governor->reason = reason;
}

static void try_to_recover(struct urs_governor *governor, u64 now)
{
	u64 quiet = now - governor->changed;
	/* One step at a time, unless the events themselves have paused. */
	u32 steps = now - governor->rate.time > URS_BURST_NS ? 31 : 1;
	/* Events recover first, or waits would take all time that comes free. */
	s64 slack = governor->is_for_waits ? 0 : URS_BURST_NS / 2;

	if (!bucket_is_full(&governor->rate, now, 0) || quiet < RECOVERY_NS ||
	    !bucket_is_full(governor->session_time, now, slack) ||
	    !bucket_is_full(governor->machine_time, now, slack))
		return;
	set_divisor(governor, max_t(u32, governor->divisor >> steps, 1), now, 0,
		    UREGSAMPLE_RATE_RECOVERED);
	governor->gap =
		min_t(u32, governor->gap, urs_governor_divisor(governor));
}

u32 urs_governor_divisor_at(struct urs_governor *governor, u64 now)
{
	if (governor->divisor > 1)
		try_to_recover(governor, now);
	return urs_governor_divisor(governor);
}

void urs_governor_set_ring_divisor(struct urs_governor *governor, u32 divisor)
{
	u32 before = urs_governor_divisor(governor);

	governor->ring_divisor = divisor;
	if (urs_governor_divisor(governor) < before)
		governor->gap = min_t(u32, governor->gap,
				      urs_governor_divisor(governor));
	/* At once: every CPU that shares the ring would take one more sample. */
	else if (urs_governor_divisor(governor) > before)
		draw_gap(governor);
}

u32 urs_governor_admit(struct urs_governor *governor, u64 now, u64 *period)
{
	u32 count = ++governor->count;

	governor->period += *period;
	if (governor->divisor > 1)
		try_to_recover(governor, now);
	if (count < governor->gap)
		return 0;
	*period = governor->period;
	governor->period = 0;
	governor->count = 0;
	return count;
}

bool urs_governor_keeps_wait(const struct urs_governor *governor, u64 length_ns)
{
	return length_ns >= urs_governor_divisor(governor) * MICROSECOND_NS;
}

u32 urs_governor_admit_wait(struct urs_governor *governor, u64 now,
			    u64 length_ns)
{
	u64 count;

	if (urs_governor_divisor_at(governor, now) == 1)
		return 1;
	count = clamp_t(u64,
			urs_governor_divisor(governor) * MICROSECOND_NS /
				max_t(u64, length_ns, 1),
			1, MAX_DIVISOR);
	return random_below(governor, count) ? 0 : count;
}

/*
 * An overdraft that shrinks needs no lower rate. For waits, the divisor is also the
 * length from which all are kept, so it must not rise further than needed. Each
 * thread ends about one such wait in that time, so a burst of them can pass.
 */
static bool must_double(const struct urs_governor *governor, u64 now,
			s64 overdraft)
{
	u64 step = max_t(u64, governor->divisor * MICROSECOND_NS, MIN_STEP_NS);

	if (overdraft <= governor->overdraft ||
	    governor->divisor >= MAX_DIVISOR)
		return false;
	return !governor->is_for_waits || now - governor->changed >= step;
}

void urs_governor_charge(struct urs_governor *governor, u64 start, u64 end)
{
	s64 too_many = bucket_spend(&governor->rate, start, SECOND_NS);
	s64 session = bucket_spend_time(governor->session_time, start, end);
	s64 machine = bucket_spend_time(governor->machine_time, start, end);
	s64 too_slow = max_t(s64, session, machine);
	s64 overdraft = max_t(s64, too_many, too_slow);

	if (must_double(governor, end, overdraft))
		set_divisor(governor, governor->divisor * 2, end, overdraft,
			    too_slow ? UREGSAMPLE_RATE_CPU_BUDGET :
				       UREGSAMPLE_RATE_MAX_RATE);
	draw_gap(governor);
}
