/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_IO_TIMED_CALL_H
#define URS_OBJECT_IO_TIMED_CALL_H

#include <sys/queue.h>

#include "base/types.h"

/*
 * A call into a file system whose server is gone cannot be interrupted. So it
 * runs on a thread of its own, which is abandoned after a timeout.
 */
struct urs_timed_call {
	void (*run)(struct urs_timed_call *call);
	/* Frees a call that was refused, or abandoned and has ended at last. */
	void (*discard)(struct urs_timed_call *call);
	/*
	 * Lets the thread stay a moment for the next such call: on a busy CPU, a
	 * new thread waits for milliseconds. It keeps its first caller's capabilities.
	 */
	bool is_frequent;

	/* Private; must start as zeroes. */
	u64 key;
	bool done;
	bool abandoned;
	LIST_ENTRY(urs_timed_call) link;
};

/*
 * A key says what a call may block on: a device number, or with this bit the
 * hash of a folder that is looked up. While an abandoned call still blocks,
 * others with its key fail at once, so a dead server costs one timeout.
 */
#define URS_TIMED_CALL_LOOKUP BIT_ULL(63)

/* Returns 0, or -ETIMEDOUT, after which the caller no longer owns @call. */
int urs_timed_call_run(struct urs_timed_call *call, u64 key);
/* For @run, once it knows the device. Returns 0 or -ETIMEDOUT. */
int urs_timed_call_set_key(struct urs_timed_call *call, u64 key);

#endif
