// SPDX-License-Identifier: GPL-2.0
#include "format/export/dictionary.h"

#include "base/text.h"
#include "format/model/measure.h"

/* Bounds on encoded sizes, without text. */
#define SAMPLE_SIZE 128
#define LOCATION_ID_SIZE 3
#define ENTRY_SIZE 32
#define LINE_SIZE 12

/* What is known of a node of the profile as the innermost of a location. */
struct urs_dictionary_node {
	u32 location;
	u32 caller; /* the node that called the location's outermost function */
};

/* Identifies a location by its frames, from the innermost outwards. */
struct chain {
	u32 inner;
	u32 location; /* the profile's */
	u32 marker; /* or a marker's name */
};

enum entry_kind {
	LOCATION,
	FUNCTION,
	MAPPING
};

void urs_dictionary_init(struct urs_dictionary *dictionary,
			 const struct urs_profile *profile)
{
	*dictionary = (struct urs_dictionary){
		.nodes = urs_alloc(profile->nodes.count,
				   sizeof(*dictionary->nodes)),
	};
	urs_strings_init(&dictionary->strings);
	urs_table_init(&dictionary->functions,
		       sizeof(struct urs_dictionary_function));
	*urs_vec_push(&dictionary->mappings) =
		(struct urs_dictionary_mapping){};
	*urs_vec_push(&dictionary->locations) =
		(struct urs_dictionary_location){};
	urs_frames_init(&dictionary->frames, profile, URS_NAMING_LINES);
	urs_table_init(&dictionary->chains, sizeof(struct chain));
}

void urs_dictionary_free(struct urs_dictionary *dictionary)
{
	urs_strings_free(&dictionary->strings);
	urs_table_free(&dictionary->functions);
	urs_vec_free(&dictionary->mappings);
	urs_vec_free(&dictionary->locations);
	urs_vec_free(&dictionary->lines);
	urs_vec_free(&dictionary->stack);
	urs_frames_free(&dictionary->frames);
	free(dictionary->nodes);
	urs_table_free(&dictionary->chains);
	urs_map_free(&dictionary->location_of_chain);
	urs_map_free(&dictionary->function_of_frame);
	urs_map_free(&dictionary->mapping_of_file);
	urs_map_free(&dictionary->counted);
}

u32 urs_dictionary_string(struct urs_dictionary *dictionary, const char *text)
{
	urs_autofree char *clean = urs_text_printable(text);

	return urs_strings_intern(&dictionary->strings, clean);
}

u32 urs_dictionary_mapping(struct urs_dictionary *dictionary, u32 file)
{
	const struct urs_profile *profile = dictionary->frames.profile;
	const struct urs_file *named = urs_profile_file(profile, file);
	u32 index = urs_map_get(&dictionary->mapping_of_file, file);
	struct urs_dictionary_mapping mapping = {};

	if (index || !file)
		return index;
	mapping.path = urs_dictionary_string(
		dictionary, urs_profile_text(profile, named->path));
	mapping.build_id = urs_dictionary_string(
		dictionary, urs_profile_text(profile, named->build_id));
	index = dictionary->mappings.count;
	*urs_vec_push(&dictionary->mappings) = mapping;
	urs_map_set(&dictionary->mapping_of_file, file, index);
	return index;
}

static void add_line(struct urs_dictionary *dictionary, u32 location)
{
	struct urs_frames *frames = &dictionary->frames;
	u32 frame = urs_frame_of_location(frames, location);
	struct urs_dictionary_function function = {
		.start_line = urs_profile_location(frames->profile, location)
				      ->start_line,
	};
	u64 key = (u64)function.start_line << 32 | frame;
	struct urs_dictionary_line line = {
		urs_map_get(&dictionary->function_of_frame, key),
		urs_frame_get(frames, frame)->line,
	};

	if (!line.function) {
		urs_autofree char *label = urs_frame_label(frames, frame);

		function.name = urs_strings_intern(&dictionary->strings, label);
		function.source = urs_strings_intern(
			&dictionary->strings,
			urs_strings_get(&frames->text,
					urs_frame_get(frames, frame)->source));
		line.function =
			urs_table_intern(&dictionary->functions, &function);
		urs_map_set(&dictionary->function_of_frame, key, line.function);
	}
	*urs_vec_push(&dictionary->lines) = line;
}

/* Ends a location whose lines have been added. */
static u32 add_location(struct urs_dictionary *dictionary, u32 chain,
			struct urs_dictionary_location location)
{
	u32 index = dictionary->locations.count;

	location.nr_lines = dictionary->lines.count - location.first_line;
	*urs_vec_push(&dictionary->locations) = location;
	urs_map_set(&dictionary->location_of_chain, chain, index);
	return index;
}

/* Adds the location of the nodes from @id up to @caller, which is left out. */
static u32 add_code(struct urs_dictionary *dictionary, u32 chain, u32 id,
		    u32 caller)
{
	const struct urs_profile *profile = dictionary->frames.profile;
	struct urs_dictionary_location added = {
		.is_code = true, .first_line = dictionary->lines.count
	};
	const struct urs_location *location;

	do {
		const struct urs_node *node = urs_profile_node(profile, id);

		add_line(dictionary, node->location);
		location = urs_profile_location(profile, node->location);
		id = node->parent;
	} while (id != caller);
	added.address = location->address;
	added.flags = location->flags;
	added.mapping = urs_dictionary_mapping(
		dictionary,
		urs_profile_function(profile, location->function)->file);
	dictionary->mappings.items[added.mapping].has_lines |=
		location->source != 0;
	return add_location(dictionary, chain, added);
}

static struct urs_dictionary_node find_node(struct urs_dictionary *dictionary,
					    u32 id)
{
	const struct urs_profile *profile = dictionary->frames.profile;
	struct urs_dictionary_node found = { .caller = id };
	struct chain chain = {};

	do {
		const struct urs_node *node =
			urs_profile_node(profile, found.caller);

		chain.location = node->location;
		chain.inner = urs_table_intern(&dictionary->chains, &chain);
		found.caller = node->parent;
	} while (found.caller &&
		 urs_profile_location(profile, chain.location)->flags &
			 URS_LOCATION_INLINED);
	found.location =
		urs_map_get(&dictionary->location_of_chain, chain.inner) ?:
			add_code(dictionary, chain.inner, id, found.caller);
	return found;
}

static void push_marker(struct urs_dictionary *dictionary, const char *name)
{
	struct urs_dictionary_function function = { urs_strings_intern(
		&dictionary->strings, name) };
	struct chain key = { .marker = function.name };
	u32 chain = urs_table_intern(&dictionary->chains, &key);
	u32 index = urs_map_get(&dictionary->location_of_chain, chain);

	if (!index) {
		struct urs_dictionary_location location = {
			.first_line = dictionary->lines.count
		};

		*urs_vec_push(&dictionary->lines) =
			(struct urs_dictionary_line){ urs_table_intern(
				&dictionary->functions, &function) };
		index = add_location(dictionary, chain, location);
	}
	*urs_vec_push(&dictionary->stack) = index;
}

void urs_dictionary_add_stack(struct urs_dictionary *dictionary,
			      const struct urs_total *row)
{
	struct urs_frames *frames = &dictionary->frames;

	dictionary->stack.count = 0;
	if (row->key.runnable)
		push_marker(dictionary, URS_RUNNABLE_FRAME);
	for (u32 id = row->key.stack; id; id = dictionary->nodes[id].caller) {
		if (!dictionary->nodes[id].location)
			dictionary->nodes[id] = find_node(dictionary, id);
		*urs_vec_push(&dictionary->stack) =
			dictionary->nodes[id].location;
	}
	if (!urs_end_is_complete(row->key.end))
		push_marker(
			dictionary,
			urs_frame_name(frames,
				       urs_frame_of_end(frames, row->key.end)));
}

/* An entry's size with its two strings, or 0 if it has been counted before. */
static u64 count_entry(struct urs_dictionary *dictionary, enum entry_kind kind,
		       u32 index, u32 text, u32 other_text)
{
	u64 key = (u64)kind << 32 | index;

	if (urs_map_get(&dictionary->counted, key))
		return 0;
	urs_map_set(&dictionary->counted, key, true);
	return ENTRY_SIZE +
	       strlen(urs_strings_get(&dictionary->strings, text)) +
	       strlen(urs_strings_get(&dictionary->strings, other_text));
}

static u64 count_location(struct urs_dictionary *dictionary, u32 index)
{
	const struct urs_dictionary_location *location =
		&dictionary->locations.items[index];
	const struct urs_dictionary_mapping *mapping =
		&dictionary->mappings.items[location->mapping];
	u64 size = count_entry(dictionary, LOCATION, index, 0, 0);

	if (!size)
		return 0;
	size += count_entry(dictionary, MAPPING, location->mapping,
			    mapping->path, mapping->build_id);
	for (u32 i = 0; i < location->nr_lines; i++) {
		u32 id = dictionary->lines.items[location->first_line + i]
				 .function;
		const struct urs_dictionary_function *function =
			urs_table_get(&dictionary->functions, id);

		size += LINE_SIZE + count_entry(dictionary, FUNCTION, id,
						function->name,
						function->source);
	}
	return size;
}

u64 urs_dictionary_count_stack(struct urs_dictionary *dictionary)
{
	u64 size = SAMPLE_SIZE;

	urs_vec_for_each(index, &dictionary->stack)
		size += LOCATION_ID_SIZE + count_location(dictionary, *index);
	return size;
}

void urs_dictionary_reset_count(struct urs_dictionary *dictionary)
{
	urs_map_free(&dictionary->counted);
}
