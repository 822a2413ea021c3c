/* SPDX-License-Identifier: GPL-2.0 */
/* Sets up a session's struct urs_target, and keeps it current as tasks fork. */
#ifndef URS_TARGET_H
#define URS_TARGET_H

#include "base/hook.h"
#include "sampling.h"

struct urs_target_hooks {
	struct urs_hook fork;
	struct urs_hook exec;
};

/* Sets only target->cpus, which the session's sizes depend on. */
int urs_target_choose_cpus(struct urs_target *target,
			   const struct uregsample_config *config,
			   struct uregsample_error *error);

/* Follows forks from here on. Detach and free even on failure. */
int urs_target_init(struct urs_target *target, struct urs_target_hooks *hooks,
		    const struct uregsample_config *config,
		    struct uregsample_error *error);
void urs_target_detach(struct urs_target_hooks *hooks);
/* Call this once the hooks have returned, and nothing samples. */
void urs_target_free(struct urs_target *target);

#endif /* URS_TARGET_H */
