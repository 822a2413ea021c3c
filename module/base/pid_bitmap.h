/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PID_BITMAP_H
#define URS_PID_BITMAP_H

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/threads.h>

/* A zeroed bitmap with a bit for every possible pid. Free it with kvfree(). */
static inline unsigned long *urs_pid_bitmap_alloc(void)
{
	return kvzalloc(PID_MAX_LIMIT / BITS_PER_BYTE, GFP_KERNEL);
}

#endif /* URS_PID_BITMAP_H */
