/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_MODEL_SORT_H
#define URS_FORMAT_MODEL_SORT_H

#include "base/map.h"
#include "profile/profile.h"

enum urs_sort_key {
	/* Task keys have one value for a whole sample. */
	URS_SORT_PID,
	URS_SORT_TID,
	URS_SORT_COMM,
	URS_SORT_CPU,
	URS_SORT_EXECUTABLE,
	URS_SORT_CGROUP,
	URS_SORT_UNIT,
	URS_SORT_CONTAINER,
	URS_SORT_POD,
	/* Frame keys have one for each frame of its stack. */
	URS_SORT_DSO,
	URS_SORT_SYMBOL,
	URS_SORT_SRCLINE,
	URS_SORT_KEYS
};

#define URS_SORT_FRAME_KEYS                                 \
	(BIT_ULL(URS_SORT_DSO) | BIT_ULL(URS_SORT_SYMBOL) | \
	 BIT_ULL(URS_SORT_SRCLINE))

#define URS_SORT_KEY_NAMES \
	"pid, tid, comm, cpu, executable, cgroup, unit, container, pod, dso, symbol, srcline"

/* The keys of --sort. A table gets a row for each combination of their values. */
struct urs_sort {
	enum urs_sort_key keys[URS_SORT_KEYS];
	unsigned int count;
	u32 mask; /* bit N is set if key N is among them */
};

/* Appends the keys of a list such as "comm,dso". Ignores repeated keys. */
int urs_sort_parse(const char *text, struct urs_sort *sort);
const char *urs_sort_key_name(enum urs_sort_key key);

static inline bool urs_sort_has(const struct urs_sort *sort,
				enum urs_sort_key key)
{
	return sort->mask & BIT_ULL(key);
}

static inline bool urs_is_frame_key(enum urs_sort_key key)
{
	return URS_SORT_FRAME_KEYS & BIT_ULL(key);
}

/* The enum urs_merge_flags that drop nothing which these keys show. */
unsigned int urs_sort_omits(const struct urs_sort *sort);

/* Gives the values of the task keys for the samples of one profile. */
struct urs_task_keys {
	const struct urs_profile *profile;
	/* Each maps an id to the thread record that has its latest name. */
	struct urs_map by_pid;
	struct urs_map by_tid;
};

void urs_task_keys_init(struct urs_task_keys *keys,
			const struct urs_profile *profile,
			const struct urs_sort *sort);
void urs_task_keys_free(struct urs_task_keys *keys);
/* The caller frees the value, which is never empty and may not be printable. */
char *urs_task_key_value(const struct urs_task_keys *keys,
			 enum urs_sort_key key,
			 const struct urs_profile_sample *sample);

#endif
