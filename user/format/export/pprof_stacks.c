// SPDX-License-Identifier: GPL-2.0
#include "format/export/pprof_stacks.h"

#include "format/model/frames.h"

/* One of pprof's locations: a frame and all that is inlined there. */
struct site {
	u32 outer; /* the site that this is inlined into */
	u32 location;
	u32 end; /* of a "[truncated: ...]" frame, which has no location */
};

struct function {
	u32 name;
	u32 source;
};

struct mapping {
	u64 limit; /* 0 if it is not used */
	bool has_lines;
};

struct urs_pprof_stacks {
	const struct urs_profile *profile;
	struct urs_pprof_stream *stream;
	struct urs_frames frames;
	struct urs_table sites;
	struct urs_table functions;
	struct urs_map function_of_frame;
	struct urs_map written_sites;
	struct mapping *mappings; /* by file */
	u32 *site_of_node;
	u32 *caller_of_node; /* the node before the outermost of its site */
	URS_VEC(uint64_t) ids;
};

static void find_sites(struct urs_pprof_stacks *stacks)
{
	const struct urs_profile *profile = stacks->profile;

	for (u32 id = 1; id < profile->nodes.count; id++) {
		const struct urs_node *node = urs_profile_node(profile, id);
		struct site site = { .location = node->location };

		stacks->caller_of_node[id] = node->parent;
		if (urs_profile_location(profile, node->location)->flags &
		    URS_LOCATION_INLINED) {
			site.outer = stacks->site_of_node[node->parent];
			stacks->caller_of_node[id] =
				stacks->caller_of_node[node->parent];
		}
		stacks->site_of_node[id] =
			urs_table_intern(&stacks->sites, &site);
	}
}

struct urs_pprof_stacks *urs_pprof_stacks_new(const struct urs_profile *profile,
					      struct urs_pprof_stream *stream)
{
	struct urs_pprof_stacks *stacks = urs_new(struct urs_pprof_stacks);

	stacks->profile = profile;
	stacks->stream = stream;
	urs_frames_init(&stacks->frames, profile, URS_NAMING_LINES);
	urs_table_init(&stacks->sites, sizeof(struct site));
	urs_table_init(&stacks->functions, sizeof(struct function));
	stacks->mappings =
		urs_alloc(profile->files.count, sizeof(struct mapping));
	stacks->site_of_node = urs_alloc(profile->nodes.count, sizeof(u32));
	stacks->caller_of_node = urs_alloc(profile->nodes.count, sizeof(u32));
	find_sites(stacks);
	return stacks;
}

/* No system name: pprof would take it for a mangled one, and shorten it. */
static u32 add_function(struct urs_pprof_stacks *stacks, u32 frame)
{
	const struct urs_frames *frames = &stacks->frames;
	urs_autofree char *label = urs_frame_label(frames, frame);
	Pprof__Function message = PPROF__FUNCTION__INIT;
	u32 known = stacks->functions.count;
	struct function function;

	function.name = urs_pprof_string(stacks->stream, label);
	function.source = urs_pprof_string(
		stacks->stream,
		urs_strings_get(&frames->text,
				urs_frame_get(frames, frame)->source));
	message.id = urs_table_intern(&stacks->functions, &function);
	message.name = function.name;
	message.filename = function.source;
	if (message.id == known)
		urs_pprof_add(stacks->stream, functions, &message);
	urs_map_set(&stacks->function_of_frame, frame, message.id);
	return message.id;
}

static Pprof__Line line_of(struct urs_pprof_stacks *stacks,
			   const struct site *site)
{
	u32 frame = site->end ? urs_frame_of_end(&stacks->frames, site->end) :
				urs_frame_of_location(&stacks->frames,
						      site->location);
	Pprof__Line line = PPROF__LINE__INIT;

	line.function_id = urs_map_get(&stacks->function_of_frame, frame);
	if (!line.function_id)
		line.function_id = add_function(stacks, frame);
	line.line = urs_frame_get(&stacks->frames, frame)->line;
	return line;
}

static void set_address(struct urs_pprof_stacks *stacks, u32 id,
			Pprof__Location *message)
{
	const struct urs_location *location =
		urs_profile_location(stacks->profile, id);
	u32 file =
		urs_profile_function(stacks->profile, location->function)->file;
	struct mapping *mapping = &stacks->mappings[file];

	message->address = location->address;
	message->mapping_id = file;
	mapping->limit = urs_max(mapping->limit,
				 location->address + 1 ?: location->address);
	mapping->has_lines |= location->source != 0;
}

static void write_site(struct urs_pprof_stacks *stacks, u32 id)
{
	Pprof__Location message = PPROF__LOCATION__INIT;
	const struct site *site = urs_table_get(&stacks->sites, id);
	URS_VEC(Pprof__Line *) pointers = {};
	URS_VEC(Pprof__Line) lines = {};

	*urs_vec_push(&lines) = line_of(stacks, site);
	while (site->outer) {
		site = urs_table_get(&stacks->sites, site->outer);
		*urs_vec_push(&lines) = line_of(stacks, site);
	}
	urs_vec_for_each(line, &lines)
		*urs_vec_push(&pointers) = line;
	message.id = id + 1;
	message.n_lines = pointers.count;
	message.lines = pointers.items;
	set_address(stacks, site->location, &message);
	urs_pprof_add(stacks->stream, locations, &message);
	urs_vec_free(&pointers);
	urs_vec_free(&lines);
}

static void push_site(struct urs_pprof_stacks *stacks, u32 id)
{
	if (!urs_map_get(&stacks->written_sites, id)) {
		urs_map_set(&stacks->written_sites, id, 1);
		write_site(stacks, id);
	}
	*urs_vec_push(&stacks->ids) = id + 1;
}

void urs_pprof_stacks_fill(struct urs_pprof_stacks *stacks, u32 stack,
			   unsigned int end, Pprof__Sample *sample)
{
	struct site truncation = { .end = end };

	stacks->ids.count = 0;
	for (u32 node = stack; node; node = stacks->caller_of_node[node])
		push_site(stacks, stacks->site_of_node[node]);
	if (!urs_end_is_complete(end))
		push_site(stacks,
			  urs_table_intern(&stacks->sites, &truncation));
	sample->n_location_ids = stacks->ids.count;
	sample->location_ids = stacks->ids.items;
}

/* Addresses are those in the file, so every mapping starts at 0. */
static void write_mapping(struct urs_pprof_stacks *stacks, u32 id)
{
	const struct urs_profile *profile = stacks->profile;
	const struct urs_file *file = urs_profile_file(profile, id);
	Pprof__Mapping message = PPROF__MAPPING__INIT;
	bool has_lines = stacks->mappings[id].has_lines;

	message.id = id;
	message.memory_limit = stacks->mappings[id].limit;
	message.filename = urs_pprof_string(
		stacks->stream, urs_profile_text(profile, file->path));
	message.build_id = urs_pprof_string(
		stacks->stream, urs_profile_text(profile, file->build_id));
	message.has_functions = true;
	message.has_filenames = has_lines;
	message.has_line_numbers = has_lines;
	message.has_inline_frames = has_lines;
	urs_pprof_add(stacks->stream, mappings, &message);
}

/* The executable with the most samples. */
static u32 main_binary(const struct urs_profile *profile)
{
	urs_autofree u64 *samples =
		urs_alloc(profile->files.count, sizeof(u64));
	u32 best = 0;

	urs_vec_for_each(sample, &profile->samples) {
		u32 file =
			urs_profile_thread(profile, sample->thread)->executable;

		if (file && ++samples[file] > samples[best])
			best = file;
	}
	return best;
}

void urs_pprof_stacks_finish(struct urs_pprof_stacks *stacks)
{
	u32 first = main_binary(stacks->profile);

	if (first)
		write_mapping(stacks, first);
	for (u32 id = 1; id < stacks->profile->files.count; id++)
		if (id != first && stacks->mappings[id].limit)
			write_mapping(stacks, id);
	urs_frames_free(&stacks->frames);
	urs_table_free(&stacks->sites);
	urs_table_free(&stacks->functions);
	urs_map_free(&stacks->function_of_frame);
	urs_map_free(&stacks->written_sites);
	urs_vec_free(&stacks->ids);
	free(stacks->mappings);
	free(stacks->site_of_node);
	free(stacks->caller_of_node);
	free(stacks);
}
