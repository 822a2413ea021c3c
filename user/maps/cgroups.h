/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MAPS_CGROUPS_H
#define URS_MAPS_CGROUPS_H

#include "source/source.h"

/* Names control groups by the id that samples carry. */
struct urs_cgroups;

/* What is not known or does not apply is "". */
struct urs_cgroup {
	char *path; /* below the cgroup2 mount: "/system.slice/x.service" */
	char *unit;
	char *container;
};

/* Records the cgroups that exist now. */
struct urs_cgroups *urs_cgroups_new(void);
/* For a recording: knows only the cgroups that its rounds report. */
struct urs_cgroups *urs_cgroups_new_recorded(void);
void urs_cgroups_free(struct urs_cgroups *cgroups);

/*
 * Records the round's new cgroups, which may be removed before they are looked
 * up. It may run on another thread than urs_cgroups_find().
 */
void urs_cgroups_update(struct urs_cgroups *cgroups,
			const struct urs_round *round);

/* The result is valid until the next call. */
const struct urs_cgroup *urs_cgroups_find(struct urs_cgroups *cgroups, u64 id);

#endif
