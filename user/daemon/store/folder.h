/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_DAEMON_STORE_FOLDER_H
#define URS_DAEMON_STORE_FOLDER_H

#include "base/vec.h"

/* A profile is named after its start, in UTC, so names sort by time. */
#define URS_PROFILE_NAME_SHAPE "00000000T000000.000Z.urs"

struct urs_profile_name {
	char text[sizeof(URS_PROFILE_NAME_SHAPE)];
};

struct urs_profile_names {
	URS_VEC(struct urs_profile_name) list;
};

/* @time is in ns since the epoch. */
struct urs_profile_name urs_profile_name_at(u64 time);

/* Fills an empty @names, oldest first. Ignores files with other names. */
int urs_folder_list(const char *folder, struct urs_profile_names *names);

#endif
