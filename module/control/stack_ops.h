/* SPDX-License-Identifier: GPL-2.0 */
/* Takes over a client's stack_ops, once they are proved harmless. */
#ifndef URS_STACK_OPS_H
#define URS_STACK_OPS_H

#include "sampling.h"

/* Call urs_stack_ops_free() even on failure. */
int urs_stack_ops_load(struct urs_sampling *sampling,
		       const struct uregsample_config *config,
		       struct uregsample_error *error);
void urs_stack_ops_free(struct urs_sampling *sampling);

#endif /* URS_STACK_OPS_H */
