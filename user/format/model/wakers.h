/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_MODEL_WAKERS_H
#define URS_FORMAT_MODEL_WAKERS_H

#include "profile/profile.h"

/* How a format shows who has ended a wait. */
enum urs_waker_style {
	URS_WAKERS_APART, /* the stacks stay as they are */
	/* The sleeper's stack goes on with "[woken by COMM]" and the waker's. */
	URS_WAKERS_JOINED,
	/* The same, and then "[off-cpu]", so that the waker gets no self time. */
	URS_WAKERS_CLOSED,
	/* Joined stacks are the samples of one more event, "wakers". */
	URS_WAKERS_EVENT,
};

/* The frames that this adds have the flag URS_FRAME_WAKER. */
void urs_profile_join_wakers(struct urs_profile *profile,
			     enum urs_waker_style style);

#endif
