// SPDX-License-Identifier: GPL-2.0
#include "format/model/sort.h"

#include <errno.h>
#include <strings.h>

#include "base/error.h"
#include "profile/merge.h"
#include "profile/pod.h"

#define SEPARATORS ", "
/* As many digits as "docker ps" shows. */
#define CONTAINER_ID_SHOWN 12

static const char *const key_names[URS_SORT_KEYS] = {
	[URS_SORT_PID] = "pid",
	[URS_SORT_TID] = "tid",
	[URS_SORT_COMM] = "comm",
	[URS_SORT_CPU] = "cpu",
	[URS_SORT_EXECUTABLE] = "executable",
	[URS_SORT_CGROUP] = "cgroup",
	[URS_SORT_UNIT] = "unit",
	[URS_SORT_CONTAINER] = "container",
	[URS_SORT_POD] = "pod",
	[URS_SORT_DSO] = "dso",
	[URS_SORT_SYMBOL] = "symbol",
	[URS_SORT_SRCLINE] = "srcline",
};

const char *urs_sort_key_name(enum urs_sort_key key)
{
	return key_names[key];
}

/* As in perf, the start of a name will do: "sym". */
static int add_key(struct urs_sort *sort, const char *name, size_t length)
{
	int nr_found = 0, found = 0;

	for (int key = 0; key < URS_SORT_KEYS; key++) {
		if (!strncasecmp(key_names[key], name, length)) {
			found = key;
			nr_found++;
		}
	}
	if (nr_found != 1)
		return urs_fail(
			-EINVAL,
			"\"%.*s\" is not a key: choose from " URS_SORT_KEY_NAMES,
			(int)length, name);
	if (!urs_sort_has(sort, found))
		sort->keys[sort->count++] = found;
	sort->mask |= BIT_ULL(found);
	return 0;
}

int urs_sort_parse(const char *text, struct urs_sort *sort)
{
	int error;

	text += strspn(text, SEPARATORS);
	do {
		size_t length = strcspn(text, SEPARATORS);

		error = add_key(sort, text, length);
		text += length + strspn(text + length, SEPARATORS);
	} while (!error && *text);
	return error;
}

unsigned int urs_sort_omits(const struct urs_sort *sort)
{
	unsigned int flags = URS_MERGE_NO_ADDRESSES;

	if (!urs_sort_has(sort, URS_SORT_SRCLINE))
		flags |= URS_MERGE_NO_LINES;
	if (!urs_sort_has(sort, URS_SORT_CPU))
		flags |= URS_MERGE_NO_CPUS;
	if (!urs_sort_has(sort, URS_SORT_PID) &&
	    !urs_sort_has(sort, URS_SORT_TID))
		flags |= URS_MERGE_NO_TASK_IDS;
	if (!urs_sort_has(sort, URS_SORT_CGROUP) &&
	    !urs_sort_has(sort, URS_SORT_UNIT) &&
	    !urs_sort_has(sort, URS_SORT_CONTAINER) &&
	    !urs_sort_has(sort, URS_SORT_POD))
		flags |= URS_MERGE_NO_CGROUPS;
	return flags;
}

static bool is_main_thread(const struct urs_profile *profile, u32 id)
{
	return id && urs_profile_thread(profile, id)->tid ==
			     urs_profile_thread(profile, id)->pid;
}

void urs_task_keys_init(struct urs_task_keys *keys,
			const struct urs_profile *profile,
			const struct urs_sort *sort)
{
	urs_autofree bool *sampled =
		urs_alloc(profile->threads.count, sizeof(bool));

	*keys = (struct urs_task_keys){ .profile = profile };
	/* A name beside the id would only repeat the column of names. */
	if (urs_sort_has(sort, URS_SORT_COMM))
		return;
	urs_vec_for_each(sample, &profile->samples)
		sampled[sample->thread] |= !(sample->flags & URS_SAMPLE_LOST);
	for (u32 id = 1; id < profile->threads.count; id++) {
		const struct urs_thread *thread =
			urs_profile_thread(profile, id);

		if (!sampled[id])
			continue;
		urs_map_set(&keys->by_tid, thread->tid, id);
		if (is_main_thread(profile, id) ||
		    !is_main_thread(profile,
				    urs_map_get(&keys->by_pid, thread->pid)))
			urs_map_set(&keys->by_pid, thread->pid, id);
	}
}

void urs_task_keys_free(struct urs_task_keys *keys)
{
	urs_map_free(&keys->by_pid);
	urs_map_free(&keys->by_tid);
}

/* "1234:nginx", or "1234" if @names has no name for it. */
static char *named_id(const struct urs_profile *profile,
		      const struct urs_map *names, u32 id)
{
	u32 comm = urs_profile_thread(profile, urs_map_get(names, id))->comm;

	return urs_format("%d%s%s", (int)id, comm ? ":" : "",
			  urs_profile_text(profile, comm));
}

static const char *text_or(const struct urs_profile *profile, u32 text,
			   const char *otherwise)
{
	return text ? urs_profile_text(profile, text) : otherwise;
}

static char *pod_or(const char *cgroup, const char *otherwise)
{
	urs_autofree char *pod = urs_pod_uid(cgroup);

	return urs_strdup(*pod ? pod : otherwise);
}

char *urs_task_key_value(const struct urs_task_keys *keys,
			 enum urs_sort_key key,
			 const struct urs_profile_sample *sample)
{
	const struct urs_profile *profile = keys->profile;
	const struct urs_thread *thread =
		urs_profile_thread(profile, sample->thread);
	/* Without a cgroup, the recording cannot say that there is no unit. */
	const char *none = thread->cgroup ? "[none]" : "[unknown]";

	if (sample->flags & URS_SAMPLE_LOST && key != URS_SORT_CPU)
		return urs_strdup("[lost]");
	switch (key) {
	case URS_SORT_PID:
		return named_id(profile, &keys->by_pid, thread->pid);
	case URS_SORT_TID:
		return named_id(profile, &keys->by_tid, thread->tid);
	case URS_SORT_CPU:
		return sample->cpu == URS_NO_CPU ?
			       urs_strdup("[unknown]") :
			       urs_format("%u", sample->cpu);
	case URS_SORT_EXECUTABLE:
		return urs_strdup(text_or(
			profile,
			urs_profile_file(profile, thread->executable)->path,
			"[unknown]"));
	case URS_SORT_CGROUP:
		return urs_strdup(text_or(profile, thread->cgroup, none));
	case URS_SORT_UNIT:
		return urs_strdup(text_or(profile, thread->unit, none));
	case URS_SORT_CONTAINER:
		return urs_format("%.*s", CONTAINER_ID_SHOWN,
				  text_or(profile, thread->container, none));
	case URS_SORT_POD:
		return pod_or(urs_profile_text(profile, thread->cgroup), none);
	default:
		return urs_strdup(text_or(profile, thread->comm, "[unknown]"));
	}
}
