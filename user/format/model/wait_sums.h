/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_MODEL_WAIT_SUMS_H
#define URS_FORMAT_MODEL_WAIT_SUMS_H

#include "format/model/call_tree.h"

/* Where a thread waited, and who woke it. What a table does not show is 0. */
struct urs_wait_key {
	u32 function; /* the frame of the program's own function */
	u32 syscall; /* a string of the profile */
	u32 comm; /* the frame of the thread's name */
	u32 waker_comm;
	u32 waker_function;
};

struct urs_wait_sum {
	struct urs_wait_key key;
	u64 count;
	u64 total;
	u64 runnable;
	u64 longest;
};

struct urs_single_wait {
	struct urs_wait_key key;
	const struct urs_profile_sample *sample; /* its first part */
	u64 length;
};

/* Largest total first. */
struct urs_wait_table {
	struct urs_table keys; /* a key's id is its row's index plus one */
	URS_VEC(struct urs_wait_sum) rows;
	u64 total;
};

struct urs_wait_sums {
	struct urs_wait_table by_function;
	struct urs_wait_table by_waker; /* of blocked time */
	struct urs_wait_table idle; /* waits that are in none of the others */
	URS_VEC(struct urs_single_wait) longest;
};

/* Sums up the waits of the tree's measure. The frames are added to the tree's. */
void urs_wait_sums_init(struct urs_wait_sums *sums, struct urs_call_tree *tree);
void urs_wait_sums_free(struct urs_wait_sums *sums);

#endif
