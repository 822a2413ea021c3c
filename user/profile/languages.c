// SPDX-License-Identifier: GPL-2.0
#include "profile/languages.h"

#include <errno.h>

#include "base/error.h"

const struct urs_language_info urs_languages[URS_NR_LANGUAGES] = {
	{ URS_LOCATION_PYTHON, "python", "_[p]", "cpython",
	  "_PyEval_EvalFrameDefault", true },
	{ URS_LOCATION_JAVA, "java", "_[j]", "jvm", NULL, false },
	{ URS_LOCATION_JAVASCRIPT, "javascript", "_[j]", "v8js", NULL, true },
};

const struct urs_language_info *urs_language_of(u32 flags)
{
	for (int i = 0; i < URS_NR_LANGUAGES; i++)
		if (flags & urs_languages[i].flag)
			return &urs_languages[i];
	return NULL;
}

int urs_frame_choice_parse(const char *text, struct urs_frame_choice *choice)
{
	*choice = (struct urs_frame_choice){ strcmp(text, "all") != 0 };
	for (int i = 0; i < URS_NR_LANGUAGES; i++)
		if (!strcmp(text, urs_languages[i].name))
			choice->language = &urs_languages[i];
	if (choice->is_set && !choice->language && strcmp(text, "native") != 0)
		return urs_fail(-EINVAL, "'%s' is not " URS_FRAME_CHOICES,
				text);
	return 0;
}

/* Without @name, the frame is shown as its file: "[java]". */
static u32 add_stand_in(struct urs_profile *profile, const char *kind,
			const char *name)
{
	urs_autofree char *path = urs_format("[%s]", kind);
	struct urs_file file = { urs_strings_intern(&profile->strings, path) };
	struct urs_function function = {
		.name = urs_strings_intern(&profile->strings, name ?: path),
		.file = urs_table_intern(&profile->files, &file),
	};
	struct urs_location location = {
		.function = urs_table_intern(&profile->functions, &function),
	};

	return urs_table_intern(&profile->locations, &location);
}

static u32 push_frame(struct urs_table *nodes, u32 stack, u32 location)
{
	return urs_table_intern(nodes, &(struct urs_node){ stack, location });
}

static const struct urs_language_info *
language_of_node(const struct urs_profile *profile, u32 id)
{
	u32 location = urs_profile_node(profile, id)->location;

	return urs_language_of(urs_profile_location(profile, location)->flags);
}

/* Returns the location that takes the place of a node's, or 0 for none. */
static u32 choose_location(struct urs_profile *profile, u32 id,
			   const struct urs_language_info *chosen)
{
	const struct urs_language_info *language =
		language_of_node(profile, id);
	const struct urs_node *node = urs_profile_node(profile, id);

	if (language == chosen)
		return node->location;
	if (chosen || language == language_of_node(profile, node->parent))
		return 0;
	/* Otherwise the interpreter's own time would go to its native caller. */
	return add_stand_in(profile, language->name, language->native_name);
}

void urs_profile_choose_frames(struct urs_profile *profile,
			       struct urs_frame_choice choice)
{
	urs_autofree u32 *stacks = NULL;
	struct urs_table nodes;
	u32 native = 0;

	if (!choice.is_set)
		return;
	stacks = urs_alloc(profile->nodes.count, sizeof(*stacks));
	urs_table_init(&nodes, sizeof(struct urs_node));
	for (u32 id = 1; id < profile->nodes.count; id++) {
		u32 location = choose_location(profile, id, choice.language);

		stacks[id] = stacks[urs_profile_node(profile, id)->parent];
		if (location)
			stacks[id] = push_frame(&nodes, stacks[id], location);
	}
	urs_vec_for_each(sample, &profile->samples) {
		u32 old = sample->stack;

		sample->stack = stacks[old];
		if (!choice.language)
			continue;
		sample->flags &= ~URS_SAMPLE_KERNEL_CHAIN_CUT;
		if (sample->flags & URS_SAMPLE_LOST) {
			sample->stack = push_frame(
				&nodes, 0,
				urs_profile_node(profile, old)->location);
		} else if (!sample->stack) {
			native = native ?:
					  add_stand_in(profile, "native", NULL);
			sample->stack = push_frame(&nodes, 0, native);
		}
	}
	urs_table_free(&profile->nodes);
	profile->nodes = nodes;
}
