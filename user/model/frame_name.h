/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MODEL_FRAME_NAME_H
#define URS_MODEL_FRAME_NAME_H

#include "base/types.h"

enum urs_language {
	URS_LANGUAGE_NONE, /* code that a runtime generates for its own use */
	URS_LANGUAGE_PYTHON,
	URS_LANGUAGE_JAVA,
	URS_LANGUAGE_JAVASCRIPT,
};

/*
 * A place in a program that its runtime has named. It never changes, and is
 * counted, because samples outlive what is known of their process. Frames are
 * compared by the address of their name, so a runtime should reuse its names.
 */
struct urs_frame_name {
	enum urs_language language;
	const char *function;
	const char *parameters; /* "(int)", to tell overloads apart; or NULL */
	const char *file; /* of the source; or NULL */
	u32 line; /* or 0 */
	u32 start_line; /* of the function; or 0 */

	/* Set by urs_frame_name_new(). */
	u64 id; /* never reused, so it can key a cache */
	int references;
};

/* Returns a copy of @fields, and of their text, with one reference. */
struct urs_frame_name *urs_frame_name_new(const struct urs_frame_name *fields);
/* The memory that a name with these fields takes. */
size_t urs_frame_name_size(const struct urs_frame_name *fields);
/* @name may be NULL. */
void urs_frame_name_unref(struct urs_frame_name *name);

static inline void urs_frame_name_ref(struct urs_frame_name *name)
{
	__atomic_add_fetch(&name->references, 1, __ATOMIC_RELAXED);
}

#endif
