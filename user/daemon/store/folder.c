// SPDX-License-Identifier: GPL-2.0
#include "daemon/store/folder.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"

struct urs_profile_name urs_profile_name_at(u64 time)
{
	time_t seconds = (time_t)(time / NSEC_PER_SEC);
	struct urs_profile_name name = {};
	size_t length;
	struct tm utc;

	gmtime_r(&seconds, &utc);
	length = strftime(name.text, sizeof(name.text), "%Y%m%dT%H%M%S", &utc);
	snprintf(name.text + length, sizeof(name.text) - length, ".%03lluZ.urs",
		 time % NSEC_PER_SEC / NSEC_PER_MSEC);
	return name;
}

static bool is_profile_name(const char *name)
{
	for (const char *shape = URS_PROFILE_NAME_SHAPE; *shape;
	     shape++, name++)
		if (*shape == '0' ? !isdigit((u8)*name) : *name != *shape)
			return false;
	return !*name;
}

static int compare_names(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct urs_profile_name));
}

int urs_folder_list(const char *folder, struct urs_profile_names *names)
{
	DIR *entries = opendir(folder);
	const struct dirent *entry;

	if (!entries)
		return urs_fail_errno("%s", folder);
	while ((entry = readdir(entries)))
		if (is_profile_name(entry->d_name))
			memcpy(urs_vec_push(&names->list), entry->d_name,
			       sizeof(struct urs_profile_name));
	closedir(entries);
	urs_vec_sort(&names->list, compare_names);
	return 0;
}
