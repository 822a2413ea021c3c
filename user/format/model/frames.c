// SPDX-License-Identifier: GPL-2.0
#include "format/model/frames.h"

#include <errno.h>

#include "base/error.h"
#include "base/text.h"
#include "format/model/sort.h"
#include "profile/pattern.h"

#define PID_LIMIT (1 << 22)
#define CALL_FLAGS (URS_LOCATION_INLINED | URS_LOCATION_GUESSED)
/* The flags of enum urs_shown_flags are in the locations that markers.c adds. */
#define KNOWN_FLAGS                                            \
	(CALL_FLAGS | URS_LOCATION_KERNEL | URS_LOCATION_JIT | \
	 URS_LANGUAGE_FLAGS | URS_FRAME_TRUNCATED | URS_FRAME_WAKER)

void urs_frames_init(struct urs_frames *frames,
		     const struct urs_profile *profile, enum urs_naming naming)
{
	*frames = (struct urs_frames){
		.profile = profile,
		.naming = naming,
		.of_location = urs_alloc(profile->locations.count, sizeof(u32)),
	};
	urs_overloads_add(&frames->overloads, profile);
	urs_strings_init(&frames->text);
	urs_table_init(&frames->table, sizeof(struct urs_shown_frame));
}

void urs_frames_free(struct urs_frames *frames)
{
	urs_strings_free(&frames->text);
	urs_table_free(&frames->table);
	urs_map_free(&frames->of_function);
	urs_overloads_free(&frames->overloads);
	free(frames->of_location);
}

static bool is_folded(const struct urs_frames *frames)
{
	return frames->naming >= URS_NAMING_FOLDED;
}

static bool needs_no_cleaning(const char *text)
{
	while (*text >= ' ' && *text <= '~' && *text != ';')
		text++;
	return !*text;
}

static u32 add_text(struct urs_frames *frames, const char *text)
{
	urs_autofree char *clean = NULL;

	if (needs_no_cleaning(text))
		return urs_strings_intern(&frames->text, text);
	clean = urs_text_printable(text);
	for (char *at = clean; is_folded(frames) && *at; at++)
		if (*at == ';')
			*at = ':';
	return urs_strings_intern(&frames->text, clean);
}

char *urs_function_name(const struct urs_profile *profile, u32 id, bool offset)
{
	const struct urs_function *function = urs_profile_function(profile, id);
	const char *file = urs_text_basename(urs_profile_text(
		profile, urs_profile_file(profile, function->file)->path));
	int length = (int)strlen(file);
	bool is_kind = false;

	if (function->name)
		return urs_strdup(urs_profile_text(profile, function->name));
	if (!length)
		return urs_strdup("[unknown]");
	if (file[0] == '[' && file[length - 1] == ']') {
		file++;
		length -= 2;
		is_kind = strcmp(file, "unknown]") != 0;
	}
	/* Generated code of which only the kind is known has no start. */
	if (!offset || (!function->start && is_kind))
		return urs_format("[%.*s]", length, file);
	/* A process's unnamed JIT code is one function, with the pid as its start. */
	if (!strncmp(file, "jit]", 4) && function->start < PID_LIMIT)
		return urs_format("[jit pid %llu]", function->start);
	return urs_format("[%.*s+0x%llx]", length, file, function->start);
}

bool urs_function_matches(const struct urs_profile *profile, u32 id,
			  const char *pattern)
{
	u32 parameters = urs_profile_function(profile, id)->parameters;
	urs_autofree char *name = urs_function_name(profile, id, true);
	urs_autofree char *shown = urs_text_printable(name);

	return urs_match_function(pattern, shown,
				  urs_profile_text(profile, parameters));
}

int urs_check_function(const struct urs_profile *profile, const char *pattern)
{
	if (!pattern)
		return 0;
	for (u32 id = 1; id < profile->functions.count; id++)
		if (urs_function_matches(profile, id, pattern))
			return 0;
	return urs_fail(
		-ENOENT,
		"no sampled function is named \"%s\": uregsample report lists them, and patterns such as \"*name*\" work",
		pattern);
}

char *urs_file_suffix(u32 flags, const char *path)
{
	const struct urs_language_info *language = urs_language_of(flags);

	if (!language || !language->needs_file || !*path || *path == '[')
		return urs_strdup("");
	return urs_format(" (%s)", urs_text_basename(path));
}

/* flamegraph.pl recognises only the last suffix, so "_[g]" comes first, and "_[i]" last. */
static u32 add_folded(struct urs_frames *frames, const char *name,
		      const char *path, u32 flags)
{
	urs_autofree char *file = urs_file_suffix(flags, path);
	urs_autofree char *marked = NULL;
	struct urs_shown_frame frame = { .flags = flags & URS_FRAME_WAKER };
	const char *kind = "";
	const char *language = "";

	if (flags & URS_LANGUAGE_FLAGS)
		language = urs_language_of(flags)->folded_mark;
	if (flags & URS_LOCATION_INLINED)
		kind = "_[i]";
	else if (flags & URS_LOCATION_KERNEL)
		kind = "_[k]";
	else if (flags & URS_LOCATION_JIT)
		kind = "_[j]";
	if (flags)
		marked = urs_format("%s%s%s%s%s", name, file,
				    flags & URS_LOCATION_GUESSED ? "_[g]" : "",
				    language, kind);
	frame.name = add_text(frames, marked ?: name);
	return urs_table_intern(&frames->table, &frame);
}

static u32 add_code(struct urs_frames *frames, struct urs_shown_frame frame)
{
	struct urs_shown_frame unmarked = frame;

	unmarked.flags &= ~CALL_FLAGS;
	unmarked.unmarked = 0;
	if (frame.flags & CALL_FLAGS)
		frame.unmarked = urs_table_intern(&frames->table, &unmarked);
	return urs_table_intern(&frames->table, &frame);
}

static bool sorts_by(const struct urs_frames *frames, enum urs_sort_key key)
{
	return frames->sort_mask & BIT_ULL(key);
}

/* Leaves out what no key shows, so that equal rows have the same frame. */
static u32 add_sort_keys(struct urs_frames *frames, const char *name,
			 const char *path, u32 flags)
{
	struct urs_shown_frame frame = { .flags = flags & URS_FRAME_TRUNCATED };

	if (sorts_by(frames, URS_SORT_SYMBOL)) {
		frame.name = add_text(frames, name);
		frame.flags = flags;
	}
	if (sorts_by(frames, URS_SORT_DSO))
		frame.file = add_text(frames, *path ? urs_text_basename(path) :
						      "[unknown]");
	if (sorts_by(frames, URS_SORT_SRCLINE))
		frame.source = add_text(frames, "[unknown]");
	return add_code(frames, frame);
}

static u32 add_function(struct urs_frames *frames, u32 id, u32 flags)
{
	const struct urs_profile *profile = frames->profile;
	urs_autofree char *bare = urs_function_name(
		profile, id, frames->naming != URS_NAMING_FOLDED);
	urs_autofree char *name = urs_format(
		"%s%s", bare,
		urs_overloads_suffix(&frames->overloads, profile, id));
	u32 file = urs_profile_function(profile, id)->file;
	const char *path = urs_profile_text(
		profile, urs_profile_file(profile, file)->path);
	struct urs_shown_frame frame = { .flags = flags };

	if (is_folded(frames))
		return add_folded(frames, name, path, flags);
	if (frames->naming == URS_NAMING_SORT_KEYS)
		return add_sort_keys(frames, name, path, flags);
	frame.name = add_text(frames, name);
	frame.file = add_text(frames, path);
	return add_code(frames, frame);
}

static u32 add_location(struct urs_frames *frames,
			const struct urs_location *location)
{
	u32 flags = location->flags & KNOWN_FLAGS;
	u64 key = (u64)flags << 32 | location->function;
	u32 id = urs_map_get(&frames->of_function, key);
	struct urs_shown_frame frame;

	if (!id) {
		id = add_function(frames, location->function, flags);
		urs_map_set(&frames->of_function, key, id);
	}
	if (!location->source || (frames->naming != URS_NAMING_LINES &&
				  !sorts_by(frames, URS_SORT_SRCLINE)))
		return id;
	frame = *urs_frame_get(frames, id);
	frame.source = add_text(frames, urs_profile_text(frames->profile,
							 location->source));
	frame.line = location->line;
	return add_code(frames, frame);
}

u32 urs_frame_of_location(struct urs_frames *frames, u32 location)
{
	if (unlikely(!frames->of_location[location]))
		frames->of_location[location] = add_location(
			frames,
			urs_profile_location(frames->profile, location));
	return frames->of_location[location];
}

static u32 add_label(struct urs_frames *frames, const char *text, u32 flags)
{
	struct urs_shown_frame frame = { .name = add_text(frames, text),
					 .flags = flags };

	return urs_table_intern(&frames->table, &frame);
}

/* Parsers of text formats mistake a line with a leading blank for a frame. */
u32 urs_frame_of_thread(struct urs_frames *frames, u32 thread, bool ids)
{
	const struct urs_thread *task =
		urs_profile_thread(frames->profile, thread);
	const char *comm = urs_profile_text(frames->profile, task->comm);
	urs_autofree char *name = NULL;

	if (!*comm)
		comm = "[unknown]";
	name = ids ? urs_format("%s %u/%u", comm, task->pid, task->tid) :
		     urs_strdup(comm);
	if (name[0] == ' ')
		name[0] = '_';
	return add_label(frames, name, URS_FRAME_TASK);
}

u32 urs_frame_of_task_key(struct urs_frames *frames, const char *value)
{
	return add_label(frames, value, URS_FRAME_TASK);
}

u32 urs_frame_of_end(struct urs_frames *frames, unsigned int end)
{
	urs_autofree char *name =
		urs_format("[truncated: %s]", urs_end_describe(end)->text);

	return add_label(frames, name, URS_FRAME_TRUNCATED);
}

char *urs_frame_label(const struct urs_frames *frames, u32 id)
{
	bool guessed = urs_frame_get(frames, id)->flags & URS_LOCATION_GUESSED;

	return urs_format("%s%s", urs_frame_name(frames, id),
			  guessed ? URS_GUESSED_MARK : "");
}
