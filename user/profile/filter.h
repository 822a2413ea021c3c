/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_FILTER_H
#define URS_PROFILE_FILTER_H

#include "base/parse.h"
#include "profile/languages.h"

/* Patterns for the functions of profile/pattern.h. The filter owns them. */
struct urs_patterns {
	URS_VEC(char *) list;
};

enum urs_filter_field {
	/* Fields with a list of numbers. */
	URS_FILTER_PID,
	URS_FILTER_TID,
	URS_FILTER_CPU,
	/* Fields with a list of patterns. */
	URS_FILTER_COMM,
	URS_FILTER_EXECUTABLE,
	URS_FILTER_CGROUP,
	URS_FILTER_UNIT,
	URS_FILTER_CONTAINER,
	URS_FILTER_EVENT,
	URS_FILTER_DSO, /* of the sampled instruction */
	URS_FILTER_SYMBOL, /* the same, and what it is inlined into */
	URS_FILTER_STACK_DSO, /* of any frame */
	URS_FILTER_STACK_SYMBOL,
	URS_FILTER_FIELDS
};

/* A sample matches a list if it matches any item. An empty list is not set. */
struct urs_filter_list {
	struct urs_ids ids;
	struct urs_patterns patterns;
};

enum urs_filter_mode {
	URS_FILTER_ANY_MODE,
	URS_FILTER_KERNEL, /* samples whose innermost frame is the kernel's */
	URS_FILTER_USER,
};

/*
 * A sample stays if it matches every list of @include that is set, none of
 * @exclude, the mode and the times. All zeroes keeps everything.
 */
struct urs_filter {
	struct urs_filter_list include[URS_FILTER_FIELDS];
	struct urs_filter_list exclude[URS_FILTER_FIELDS];
	enum urs_filter_mode mode;
	u64 from; /* ns from the profile's start */
	u64 to; /* the same; 0 for its end */
	/* @from and @to are timestamps, if the profile overlaps them as such. */
	bool may_be_timestamps;
	u64 since; /* ns since the epoch */
	u64 until; /* the same; 0 for no limit */
	/* Applied to the samples that stay, so the lists see every frame. */
	struct urs_frame_choice frames;
};

void urs_filter_free(struct urs_filter *filter);
bool urs_filter_is_set(const struct urs_filter *filter);

static inline bool urs_filter_needs_times(const struct urs_filter *filter)
{
	return filter->from || filter->to || filter->since || filter->until;
}

/*
 * Drops the other samples, and cuts waits and the profile's span to the time
 * range. Fails if the filter needs dates, CPUs or cgroups that @profile lacks.
 */
int urs_filter_apply(const struct urs_filter *filter,
		     struct urs_profile *profile);

#endif
