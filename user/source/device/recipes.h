/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_DEVICE_RECIPES_H
#define URS_SOURCE_DEVICE_RECIPES_H

#include <uregsample.h>

#include "base/vec.h"

/* Where a source takes recipes. It lives as long as the source. */
struct urs_recipes {
	URS_VEC(int) sessions; /* their descriptors, which the source owns */
};

/*
 * For any thread. From now on the module runs this recipe, in place of their last
 * one, in the processes whose executable is open as @fd. Returns -EPERM without
 * CAP_SYS_PTRACE.
 */
int urs_recipes_add(const struct urs_recipes *recipes, int fd,
		    const struct uregsample_stack_op *ops, u32 count);

#endif
