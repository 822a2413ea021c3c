/* SPDX-License-Identifier: GPL-2.0 */
/* Takes over a client's stack_ops and recipes, once they are proved harmless. */
#ifndef URS_STACK_OPS_H
#define URS_STACK_OPS_H

#include "sampling.h"

/* Call urs_stack_ops_free() even on failure. */
int urs_stack_ops_load(struct urs_sampling *sampling,
		       const struct uregsample_config *config,
		       struct uregsample_error *error);

/* Under the session's lock. Samples may be running. */
int urs_stack_ops_set_recipe(struct urs_sampling *sampling,
			     const struct uregsample_recipe *request,
			     struct uregsample_error *error);

/* Frees the recipes too. */
void urs_stack_ops_free(struct urs_sampling *sampling);

#endif /* URS_STACK_OPS_H */
