/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_LANGUAGES_H
#define URS_PROFILE_LANGUAGES_H

#include "profile/profile.h"

#define URS_LANGUAGE_FLAGS \
	(URS_LOCATION_PYTHON | URS_LOCATION_JAVA | URS_LOCATION_JAVASCRIPT)
#define URS_NR_LANGUAGES 3

/* How reports speak of a language whose runtime names its own frames. */
struct urs_language_info {
	u32 flag; /* of its locations */
	const char *name; /* in options and JSON */
	const char *folded_mark;
	const char *frame_type; /* OpenTelemetry's */
	/* What stands for a run of its frames among native frames alone. */
	const char *native_name;
	bool needs_file; /* a function's name does not tell its file */
};

extern const struct urs_language_info urs_languages[URS_NR_LANGUAGES];

/* The language of a location with these flags, or NULL for native code. */
const struct urs_language_info *urs_language_of(u32 flags);

/* What --frames chooses. All zeroes keeps every frame. */
struct urs_frame_choice {
	bool is_set;
	const struct urs_language_info *language; /* NULL for native frames */
};

#define URS_FRAME_CHOICES "python, java, javascript, native or all"

int urs_frame_choice_parse(const char *text, struct urs_frame_choice *choice);
/*
 * Takes the other frames out of every stack. No sample is dropped: one without
 * a frame of the chosen language gets the frame "[native]".
 */
void urs_profile_choose_frames(struct urs_profile *profile,
			       struct urs_frame_choice choice);

#endif
