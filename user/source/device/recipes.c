// SPDX-License-Identifier: GPL-2.0
#include "source/device/recipes.h"

#include <sys/ioctl.h>

#include "source/device/session.h"

/* The list of sessions never changes, and each has a lock in the module. */
int urs_recipes_add(const struct urs_recipes *recipes, int fd,
		    const struct uregsample_stack_op *ops, u32 count)
{
	struct uregsample_recipe recipe = { sizeof(recipe), fd, (uintptr_t)ops,
					    count };

	urs_vec_for_each(session, &recipes->sessions)
		if (ioctl(*session, UREGSAMPLE_IOC_RECIPE, &recipe))
			return urs_device_explain_refusal(*session);
	return 0;
}
