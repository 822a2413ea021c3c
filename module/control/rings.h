/* SPDX-License-Identifier: GPL-2.0 */
/* Gives memory to a session's rings: to the hosts' at once, to others on demand. */
#ifndef URS_RINGS_H
#define URS_RINGS_H

#include <linux/mutex.h>

#include "output/output.h"
#include "sampling.h"

struct urs_rings {
	struct urs_sampling *sampling;
	struct urs_output *output;
	struct work_struct growth;
	/* Keeps rings from being added. It nests in the session's lock. */
	struct mutex lock;
	int spare; /* how many more may be */
};

void urs_rings_init(struct urs_rings *rings, struct urs_sampling *sampling,
		    struct urs_output *output);

/* Once there are channels and samplers, which free the memory. */
int urs_rings_alloc_hosts(struct urs_rings *rings);

#endif /* URS_RINGS_H */
