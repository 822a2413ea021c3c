/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_FILTER_H
#define URS_PROFILE_FILTER_H

#include "base/parse.h"
#include "profile/profile.h"

/* Patterns for the functions of profile/pattern.h. The filter owns them. */
struct urs_patterns {
	URS_VEC(char *) list;
};

enum urs_filter_field {
	URS_FILTER_COMM,
	URS_FILTER_EXECUTABLE, /* its path or base name */
	URS_FILTER_CGROUP, /* the cgroup or an ancestor */
	URS_FILTER_UNIT, /* ".service" may be left out */
	URS_FILTER_CONTAINER, /* the start of its id is enough */
	URS_FILTER_EVENT,
	URS_FILTER_FILE, /* of any frame: its path or base name */
	URS_FILTER_SYMBOL, /* of any frame; C++ parameters may be left out */
	URS_FILTER_FIELDS
};

enum urs_filter_mode {
	URS_FILTER_ANY_MODE,
	URS_FILTER_KERNEL, /* samples whose innermost frame is the kernel's */
	URS_FILTER_USER,
};

/*
 * A sample stays if it passes every filter that is set. It passes a list if
 * it matches any item. All zeroes keeps everything.
 */
struct urs_filter {
	struct urs_ids pids;
	struct urs_ids tids;
	struct urs_ids cpus;
	struct urs_patterns patterns[URS_FILTER_FIELDS];
	enum urs_filter_mode mode;
	u64 from; /* ns from the profile's start, or a timestamp */
	u64 to; /* the same; 0 for its end */
	u64 since; /* ns since the epoch */
	u64 until; /* the same; 0 for no limit */
};

void urs_filter_free(struct urs_filter *filter);
bool urs_filter_is_set(const struct urs_filter *filter);

/*
 * Drops the other samples, and cuts waits and the profile's span to the time
 * range. Fails if @since or @until is set and the profile has no date.
 */
int urs_filter_apply(const struct urs_filter *filter,
		     struct urs_profile *profile);

#endif
