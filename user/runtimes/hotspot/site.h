/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_HOTSPOT_SITE_H
#define URS_RUNTIMES_HOTSPOT_SITE_H

#include "runtimes/hotspot/rule.h"

/* What is known of one address in the code cache. */
struct urs_jvm_site {
	struct urs_jvm_blob *blob;
	bool has_rule;
	struct urs_jvm_rule rule;
	bool can_be_returned_to;
	/* The names are those of the next safepoint, which is not this address. */
	bool is_approximate;
	u64 named_since; /* the names are proved for samples from this time on */
	/* Innermost first. All but the last are inlined. NULL for an unknown one. */
	u32 nr_names;
	struct urs_frame_name *names[];
};

/* NULL if no code is known at @ip. It is valid until the next sample. */
const struct urs_jvm_site *urs_jvm_site_at(struct urs_jvm *vm, u64 ip,
					   bool is_interrupted);

/* Frees the entries that have been replaced. Call it between samples. */
void urs_jvm_free_old(struct urs_jvm *vm);
/* The same for all sites, blobs and methods. */
void urs_jvm_free_all(struct urs_jvm *vm);

#endif
