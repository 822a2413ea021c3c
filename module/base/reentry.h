/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turning interrupts off does not keep a tracepoint out of the sample path: the
 * kernel functions that it calls have tracepoints too. So all code that writes
 * to a channel, reads user memory or locks in capture/ runs between these two
 * calls, and an event that fires in between is ignored. It is our own doing,
 * and not the target's. Interrupts are off.
 */
#ifndef URS_REENTRY_H
#define URS_REENTRY_H

#include <linux/percpu.h>

DECLARE_PER_CPU(unsigned int, urs_capture_depth);

static inline void urs_capture_begin(void)
{
	raw_cpu_inc(urs_capture_depth);
	barrier();
}

static inline void urs_capture_end(void)
{
	barrier();
	raw_cpu_dec(urs_capture_depth);
}

static inline bool urs_capture_is_running(void)
{
	return raw_cpu_read(urs_capture_depth);
}

#endif /* URS_REENTRY_H */
