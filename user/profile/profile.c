// SPDX-License-Identifier: GPL-2.0
#include "profile/profile.h"

struct urs_profile *urs_profile_new(void)
{
	struct urs_profile *profile = urs_new(struct urs_profile);

	urs_strings_init(&profile->strings);
	urs_table_init(&profile->files, sizeof(struct urs_file));
	urs_table_init(&profile->functions, sizeof(struct urs_function));
	urs_table_init(&profile->locations, sizeof(struct urs_location));
	urs_table_init_tree(&profile->nodes);
	urs_table_init(&profile->threads, sizeof(struct urs_thread));
	urs_table_init(&profile->events, sizeof(struct urs_event_type));
	urs_table_init(&profile->arguments, sizeof(struct urs_arguments));
	return profile;
}

void urs_profile_free(struct urs_profile *profile)
{
	if (!profile)
		return;
	urs_strings_free(&profile->strings);
	urs_table_free(&profile->files);
	urs_table_free(&profile->functions);
	urs_table_free(&profile->locations);
	urs_table_free(&profile->nodes);
	urs_table_free(&profile->threads);
	urs_table_free(&profile->events);
	urs_table_free(&profile->arguments);
	urs_vec_free(&profile->samples);
	free(profile);
}

u32 urs_profile_add_label(struct urs_profile *profile, const char *name,
			  u32 flags)
{
	struct urs_file file = { .path = urs_strings_intern(&profile->strings,
							    name) };
	struct urs_function function = {
		.name = file.path,
		.file = urs_table_intern(&profile->files, &file),
	};
	struct urs_location location = {
		.function = urs_table_intern(&profile->functions, &function),
		.flags = flags,
	};

	return urs_table_intern(&profile->locations, &location);
}
