/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_MODEL_MARKERS_H
#define URS_FORMAT_MODEL_MARKERS_H

#include "format/model/wakers.h"

/*
 * Turns the samples' flags into frames, so that every format shows them:
 * "[guest]" as the innermost frame, and "[truncated: kernel call chain]" where
 * kernel frames are missing. Adds the frames of wakers in the given style. Returns
 * a copy of @profile for the caller to free, or NULL if no sample needs a frame.
 */
struct urs_profile *urs_profile_with_markers(const struct urs_profile *profile,
					     enum urs_waker_style wakers);

#endif
