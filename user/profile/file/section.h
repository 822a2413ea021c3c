/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_FILE_SECTION_H
#define URS_PROFILE_FILE_SECTION_H

#include "profile/file/schema.h"

/* Encodes and decodes the sections inside a data chunk. */

struct urs_byte_buffer {
	URS_VEC(u8) list;
};

/*
 * Appends a section with records of @kind from index @first on, as many as
 * fit in about a MiB. Returns the index to go on from.
 */
size_t urs_section_encode(const struct urs_profile *profile, enum urs_kind kind,
			  size_t first, struct urs_byte_buffer *out);

/* How many records of @kind there are to encode. */
size_t urs_section_records(const struct urs_profile *profile,
			   enum urs_kind kind);

/* Adds the records of all sections in these bytes to @profile. */
int urs_sections_decode(const void *bytes, size_t size,
			struct urs_profile *profile);

#endif
