/* SPDX-License-Identifier: GPL-2.0 */
/* Proves a client's program harmless, before the interpreter gets it. */
#ifndef URS_CHECK_H
#define URS_CHECK_H

#include "../base/portable.h"

/* Returns NULL, or what is wrong with operation *@index. */
const char *urs_program_check(const struct uregsample_stack_op *ops,
			      unsigned int count, bool is_recipe,
			      unsigned int *index);

#endif /* URS_CHECK_H */
