/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_IO_TIMED_CALL_H
#define URS_OBJECT_IO_TIMED_CALL_H

#include <sys/queue.h>

#include "base/types.h"

/*
 * A call into a file system whose server is gone cannot be interrupted. So it
 * runs on a thread of its own, which is left behind if it takes too long.
 */
struct urs_timed_call {
	void (*run)(struct urs_timed_call *errand);
	/* Frees one that was left behind, if it ever ends. */
	void (*discard)(struct urs_timed_call *errand);

	/* The rest starts as zeroes. */
	u64 place;
	bool done;
	bool abandoned;
	LIST_ENTRY(urs_timed_call) link;
};

/* A place is a device number, or with this bit a path that is looked up. */
#define URS_PLACE_LOOKUP BIT_ULL(63)

/*
 * Returns 0, or -ETIMEDOUT after which @errand is not the caller's any more.
 * @place stands for what it will touch: see urs_timed_call_enter().
 */
int urs_timed_call_run(struct urs_timed_call *errand, u64 place);
/*
 * From @run. False if an errand that was left behind is still at @place, or if
 * that has made us wait too often.
 */
bool urs_timed_call_enter(struct urs_timed_call *errand, u64 place);

#endif
