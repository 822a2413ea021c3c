/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_NAMER_H
#define URS_COLLECT_NAMER_H

#include "collect/unwound_sample.h"
#include "profile/profile.h"

/* Turns frames into the locations of a profile, naming each address once. */
struct urs_namer;

/* The locations of one frame. Valid until the namer's next call. */
struct urs_site {
	const u32 *locations; /* the real function, then those inlined into it */
	u32 count;
	/* The result must not be cached: a JIT may reuse the address. */
	bool transient;
};

struct urs_namer *urs_namer_new(const struct urs_source_info *info,
				bool no_inline, u64 jit_rate);
void urs_namer_free(struct urs_namer *namer);

/* Every call has the same @profile, until a restart. */
struct urs_site urs_namer_site(struct urs_namer *namer,
			       struct urs_profile *profile,
			       const struct urs_unwound_sample *sample,
			       u32 index);
u32 urs_namer_file(struct urs_namer *namer, struct urs_profile *profile,
		   struct urs_object *object);
void urs_namer_restart(struct urs_namer *namer);

/* Call it between rounds, with the pids that are gone. */
void urs_namer_refresh(struct urs_namer *namer, const struct urs_ids *gone);

#endif
