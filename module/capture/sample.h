/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns a snapshot into a record, adding the user's registers and stack. The
 * caller is the channel's writer: interrupts are off, this is never an NMI, and
 * nothing sleeps or faults. It has called urs_capture_begin().
 */
#ifndef URS_SAMPLE_H
#define URS_SAMPLE_H

#include "base/reentry.h"
#include "capture/sampler.h"

/*
 * Reads the clock and asks the governor, as urs_governor_admit(). Unless that
 * gives 0, urs_sample_take() must follow.
 */
u32 urs_sample_admit(struct urs_sampler *sampler, enum uregsample_kind kind,
		     u64 *period);

/* The same for a wait that has ended at the channel's current time. */
u32 urs_sample_admit_wait(struct urs_sampler *sampler, u64 length_ns);

/* Reads the clock, for a caller that thins its events itself by this divisor. */
u32 urs_sample_divisor(struct urs_sampler *sampler);

/* Whether the length of a wait would now decide if it is sampled. */
bool urs_sample_thins_waits_by_length(struct urs_sampler *sampler);

/* Writes the sample and charges the governor. Returns whether it was delivered. */
bool urs_sample_take(struct urs_sampler *sampler,
		     const struct urs_snapshot *snapshot);

/* Writes the sample without the governor, at the channel's current time. */
bool urs_sample_write(struct urs_sampler *sampler,
		      const struct urs_snapshot *snapshot);

/* Charges the governor for a sample that began at the channel's current time. */
void urs_sample_charge(struct urs_sampler *sampler, enum uregsample_kind kind);

/* All steps at once, for an event of current that has interrupted @frame. */
void urs_sample_event(struct urs_sampler *sampler, struct pt_regs *frame,
		      u64 period);

#endif /* URS_SAMPLE_H */
