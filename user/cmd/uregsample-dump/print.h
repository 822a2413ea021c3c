/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UREGSAMPLE_DUMP_PRINT_H
#define URS_UREGSAMPLE_DUMP_PRINT_H

#include "base/json.h"
#include "collect/namer.h"

/* Writes records to standard output, as text or as lines of JSON. */
struct urs_dump_printer {
	const struct urs_source_info *info;
	struct urs_namer *namer;
	struct urs_profile *names;
	struct urs_json *json; /* NULL for text */
};

/* One function of a frame. The strings are valid until the printer is freed. */
struct urs_printed_frame {
	u64 ip;
	const char *symbol; /* or NULL */
	const char *file;
	const char *source; /* or NULL */
	u32 line;
	u32 flags; /* enum urs_location_flags */
	u64 address; /* of @ip, in the file */
	u64 offset; /* of @ip, in the function */
};

typedef void urs_frame_printer(struct urs_dump_printer *printer,
			       const struct urs_printed_frame *frame);

/* Prints the kernel's frames or the user's, leaf first. */
void urs_print_frames(struct urs_dump_printer *printer,
		      const struct urs_unwound_sample *unwound,
		      enum urs_context context, urs_frame_printer *print);

const char *urs_context_name(enum urs_context context);
const char *urs_recipe_end_name(enum urs_recipe_end end);
const char *urs_throttle_name(enum urs_throttle reason);

/* @unwound is NULL unless @record is a sample. */
void urs_print_text(struct urs_dump_printer *printer,
		    const struct urs_record *record,
		    const struct urs_unwound_sample *unwound);
void urs_print_json(struct urs_dump_printer *printer,
		    const struct urs_record *record,
		    const struct urs_unwound_sample *unwound);

#endif
