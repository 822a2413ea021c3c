/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_MODEL_FRAMES_H
#define URS_FORMAT_MODEL_FRAMES_H

#include "base/map.h"
#include "profile/languages.h"
#include "profile/overloads.h"
#include "profile/profile.h"

/* These extend enum urs_location_flags, for frames that are not code. */
enum urs_shown_flags {
	URS_FRAME_TASK = 1 << 16,
	URS_FRAME_TRUNCATED = 1 << 17,
	URS_FRAME_WAKER = 1 << 18, /* of whoever ended the wait; may be code */
};

#define URS_GUESSED_MARK " [guessed]"

/* Locations that look the same in a report are one frame. */
struct urs_shown_frame {
	u32 name; /* printable, as are the other texts */
	u32 file; /* the path of the binary */
	u32 source; /* these two only where frames are named by line */
	u32 line;
	u32 flags;
	/* For an inlined or guessed frame: the same one without those flags. */
	u32 unmarked;
};

enum urs_naming {
	URS_NAMING_FUNCTIONS,
	URS_NAMING_LINES,
	/* Only what the frame keys in urs_frames.sort_mask show. */
	URS_NAMING_SORT_KEYS,
	/* No file, no semicolons, and the flags as a suffix: "read_[k]". */
	URS_NAMING_FOLDED,
	URS_NAMING_FOLDED_OFFSETS,
};

struct urs_frames {
	const struct urs_profile *profile;
	enum urs_naming naming;
	u32 sort_mask;
	struct urs_strings text;
	struct urs_table table;
	u32 *of_location;
	struct urs_map of_function;
	struct urs_overloads overloads;
};

/*
 * The caller frees the name, which may not be printable. Code without a symbol
 * is "[libc.so.6]", or with @offset "[libc.so.6+0x27a40]".
 */
char *urs_function_name(const struct urs_profile *profile, u32 id, bool offset);

/* Whether a user's pattern selects the function, by any form of its name. */
bool urs_function_matches(const struct urs_profile *profile, u32 id,
			  const char *pattern);
/* Fails unless @pattern is NULL or selects a function of @profile. */
int urs_check_function(const struct urs_profile *profile, const char *pattern);

/* The profile must not grow until @frames is freed. */
void urs_frames_init(struct urs_frames *frames,
		     const struct urs_profile *profile, enum urs_naming naming);
void urs_frames_free(struct urs_frames *frames);

/* These return a frame's id, never 0, and invalidate pointers to frames. */
u32 urs_frame_of_location(struct urs_frames *frames, u32 location);
/* "comm", or with @ids "comm pid/tid". */
u32 urs_frame_of_thread(struct urs_frames *frames, u32 thread, bool ids);
/* The value of a task key of --sort. */
u32 urs_frame_of_task_key(struct urs_frames *frames, const char *value);
/* "[truncated: no unwind info]" */
u32 urs_frame_of_end(struct urs_frames *frames, unsigned int end);

/*
 * " (file.py)" for a function of a language whose names need their file, or
 * else "". The caller frees it.
 */
char *urs_file_suffix(u32 flags, const char *path);

/* The name, with a mark if the frame is guessed. The caller frees it. */
char *urs_frame_label(const struct urs_frames *frames, u32 id);

static inline const struct urs_shown_frame *
urs_frame_get(const struct urs_frames *frames, u32 id)
{
	return (const struct urs_shown_frame *)frames->table.records + id;
}

static inline const char *urs_frame_name(const struct urs_frames *frames,
					 u32 id)
{
	return urs_strings_get(&frames->text, urs_frame_get(frames, id)->name);
}

static inline const char *urs_frame_file(const struct urs_frames *frames,
					 u32 id)
{
	return urs_strings_get(&frames->text, urs_frame_get(frames, id)->file);
}

/* The function's own frame, which is neither inlined nor guessed. */
static inline u32 urs_frame_function(const struct urs_frames *frames, u32 id)
{
	return urs_frame_get(frames, id)->unmarked ?: id;
}

#endif
