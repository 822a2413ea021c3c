/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_NAMES_H
#define URS_RUNTIMES_PYTHON_NAMES_H

#include "model/frame_name.h"
#include "model/recipe_walk.h"
#include "runtimes/python/layout.h"

/*
 * All processes share one cache of names, of a bounded size, since the workers of
 * a service run the same code. It is emptied when its last user has gone.
 */
void urs_python_names_get(void);
void urs_python_names_put(void);

/*
 * Returns a reference to the name of the instruction at @offset, in bytes, of
 * the code that a recipe has described. NULL if that description is malformed.
 * Any thread may call this.
 */
struct urs_frame_name *urs_python_name(const struct urs_python_layout *layout,
				       const struct urs_recipe_name *code,
				       u32 offset);

#endif
