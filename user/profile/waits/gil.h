/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_WAITS_GIL_H
#define URS_PROFILE_WAITS_GIL_H

#include "profile/profile.h"

/*
 * A thread waits for Python's GIL in steps of 5 ms, which a timer ends. This gives
 * such waits the thread that next let go of the GIL as their waker. It needs the
 * waits of all threads, so it comes before any filter.
 */
void urs_profile_blame_gil_holders(struct urs_profile *profile);

#endif
