/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_MODEL_FRAMES_H
#define URS_FORMAT_MODEL_FRAMES_H

#include "base/map.h"
#include "profile/profile.h"

/* Beside enum urs_location_flags: frames that stand for no code. */
enum urs_shown_flags {
	URS_FRAME_TASK = 1 << 16,
	URS_FRAME_TRUNCATED = 1 << 17,
};

#define URS_GUESSED_MARK " [guessed]"
/* Where a wait stands beside time on the CPU, it ends in this frame. */
#define URS_OFF_CPU_FRAME "[off-cpu]"

/* Locations that look the same in a report are one frame. */
struct urs_shown_frame {
	u32 name; /* printable, as are the other texts */
	u32 file; /* the path of the binary */
	u32 source; /* these two only with URS_NAMING_LINES */
	u32 line;
	u32 flags;
	/* The frame that is this one, but neither inlined nor guessed; or 0. */
	u32 plain;
};

enum urs_naming {
	URS_NAMING_FUNCTIONS,
	URS_NAMING_LINES,
	/* A name alone, with no semicolon, and with its marks: "read_[k]". */
	URS_NAMING_FOLDED,
	URS_NAMING_FOLDED_OFFSETS,
};

struct urs_frames {
	const struct urs_profile *profile;
	enum urs_naming naming;
	struct urs_strings text;
	struct urs_table table;
	u32 *of_location;
	struct urs_map of_function;
};

/*
 * Any bytes, for the caller to free. Code without a symbol is "[libc.so.6]",
 * or with @offset "[libc.so.6+0x27a40]".
 */
char *urs_function_name(const struct urs_profile *profile, u32 id, bool offset);

/* The profile must not grow while these are in use. */
void urs_frames_init(struct urs_frames *frames,
		     const struct urs_profile *profile, enum urs_naming naming);
void urs_frames_free(struct urs_frames *frames);

/* These give a frame's id, never 0. Adding a frame moves the others. */
u32 urs_frame_of_location(struct urs_frames *frames, u32 location);
/* "comm", or with @ids "comm pid/tid". */
u32 urs_frame_of_thread(struct urs_frames *frames, u32 thread, bool ids);
/* "[truncated: no unwind info]" */
u32 urs_frame_of_end(struct urs_frames *frames, unsigned int end);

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

/* The frame that stands for the function, however it was called. */
static inline u32 urs_frame_function(const struct urs_frames *frames, u32 id)
{
	return urs_frame_get(frames, id)->plain ?: id;
}

#endif
