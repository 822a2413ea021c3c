// SPDX-License-Identifier: GPL-2.0
#include "format/diff/matcher.h"

#include "format/model/frames.h"
#include "profile/pattern.h"

static u32 copy_text(struct urs_matcher *matcher, u32 text)
{
	return urs_strings_intern(&matcher->into->strings,
				  urs_profile_text(matcher->from, text));
}

static u32 build_of(struct urs_matcher *matcher, u32 file)
{
	return copy_text(matcher,
			 urs_profile_file(matcher->from, file)->build_id);
}

void urs_matcher_init(struct urs_matcher *matcher, struct urs_profile *into,
		      const struct urs_profile *before,
		      const struct urs_profile *after)
{
	struct urs_map of_before = {};

	*matcher = (struct urs_matcher){ .into = into, .from = before };
	for (u32 file = 1; file < before->files.count; file++)
		urs_map_set(&of_before, build_of(matcher, file), true);
	matcher->from = after;
	for (u32 file = 1; file < after->files.count; file++) {
		u32 build = build_of(matcher, file);

		if (build && urs_map_get(&of_before, build))
			urs_map_set(&matcher->shared_builds, build, true);
	}
	urs_map_free(&of_before);
	urs_overloads_add(&matcher->overloads_before, before);
	urs_overloads_add(&matcher->overloads_after, after);
}

void urs_matcher_free(struct urs_matcher *matcher)
{
	urs_map_free(&matcher->shared_builds);
	urs_map_free(&matcher->function_of_name);
	urs_overloads_free(&matcher->overloads_before);
	urs_overloads_free(&matcher->overloads_after);
}

static const char *overload_suffix(const struct urs_matcher *matcher, u32 id)
{
	const char *suffix = urs_overloads_suffix(&matcher->overloads_before,
						  matcher->from, id);

	return *suffix ? suffix :
			 urs_overloads_suffix(&matcher->overloads_after,
					      matcher->from, id);
}

/* Without a symbol, an offset means the same only in the same build. */
static char *stable_name(struct urs_matcher *matcher, u32 id)
{
	const struct urs_profile *from = matcher->from;
	const struct urs_function *function = urs_profile_function(from, id);
	const char *name = urs_profile_text(from, function->name);

	if (*name)
		return urs_format("%.*s%s", (int)urs_symbol_stem(name), name,
				  overload_suffix(matcher, id));
	if (urs_map_get(&matcher->shared_builds,
			build_of(matcher, function->file)))
		return NULL;
	return urs_function_name(from, id, false);
}

/*
 * Functions of the same name become one, with the file of the first. Where a
 * language's names need their file, its base name must be the same too.
 */
static u32 match_function(struct urs_matcher *matcher, u32 id, u32 flags)
{
	const struct urs_function *from =
		urs_profile_function(matcher->from, id);
	urs_autofree char *name = stable_name(matcher, id);
	struct urs_profile *into = matcher->into;
	struct urs_function function = { .start = name ? 0 : from->start };
	struct urs_file file = {};
	const char *path = urs_profile_text(
		matcher->from,
		urs_profile_file(matcher->from, from->file)->path);
	urs_autofree char *suffix = urs_file_suffix(flags, path);
	urs_autofree char *identity = NULL;
	u64 key;

	if (name)
		identity = urs_format("%s%s", name, suffix);
	else
		identity = urs_format("%u %llx", build_of(matcher, from->file),
				      from->start);
	key = (u64)urs_strings_intern(&into->strings, identity) << 32 |
	      (flags & (URS_LOCATION_KERNEL | URS_LANGUAGE_FLAGS));
	id = urs_map_get(&matcher->function_of_name, key);
	if (id)
		return id;
	file.path = urs_strings_intern(&into->strings, path);
	function.file = urs_table_intern(&into->files, &file);
	function.name = urs_strings_intern(&into->strings, name);
	id = urs_table_intern(&into->functions, &function);
	urs_map_set(&matcher->function_of_name, key, id);
	return id;
}

/* Drops the inlined flag, since a rebuild may change what is inlined. */
static u32 match_location(struct urs_matcher *matcher, u32 id)
{
	const struct urs_location *from =
		urs_profile_location(matcher->from, id);
	struct urs_location location = {
		.function =
			match_function(matcher, from->function, from->flags),
		.flags = from->flags & ~URS_LOCATION_INLINED,
	};

	return urs_table_intern(&matcher->into->locations, &location);
}

u32 *urs_matcher_copy_nodes(struct urs_matcher *matcher,
			    const struct urs_profile *from)
{
	urs_autofree u32 *locations =
		urs_alloc(from->locations.count, sizeof(u32));
	u32 *nodes = urs_alloc(from->nodes.count, sizeof(u32));

	matcher->from = from;
	for (u32 id = 0; id < from->locations.count; id++)
		locations[id] = match_location(matcher, id);
	for (u32 id = 1; id < from->nodes.count; id++) {
		const struct urs_node *old = urs_profile_node(from, id);
		struct urs_node node = { nodes[old->parent],
					 locations[old->location] };

		nodes[id] = urs_table_intern(&matcher->into->nodes, &node);
	}
	return nodes;
}
