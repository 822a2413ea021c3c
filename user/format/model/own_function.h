/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_MODEL_OWN_FUNCTION_H
#define URS_FORMAT_MODEL_OWN_FUNCTION_H

#include "profile/profile.h"

/*
 * The location in @stack that says best why the program waits or wakes: its
 * innermost frame outside the kernel and the standard libraries. Failing that, the
 * innermost user frame, or kernel frame outside the scheduler. 0 for no frames.
 */
u32 urs_own_location(const struct urs_profile *profile, u32 stack);

#endif
