/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CMD_UREGSAMPLE_ANNOTATE_LISTING_H
#define URS_CMD_UREGSAMPLE_ANNOTATE_LISTING_H

#include "cmd/uregsample/annotate/disassemble.h"
#include "profile/languages.h"

/* Texts are ids in the listing's strings. All zeroes: the line is not known. */
struct urs_source_line {
	u32 path;
	u32 line;
	u32 inlined; /* the function that the line is in, if that was inlined */
};

/* The instructions of one function, by address, and their source lines. */
struct urs_listing {
	struct urs_instructions instructions;
	u32 *lines; /* by instruction: an id in @distinct_lines */
	struct urs_table distinct_lines;
	struct urs_strings strings;
	/* An interpreted function has one instruction for each line, without text. */
	bool has_only_lines;
};

/*
 * Without the function's code, warns and lists the addresses that were sampled,
 * with the lines that the profile has for them.
 */
void urs_listing_init(struct urs_listing *listing,
		      const struct urs_profile *profile, u32 function);
void urs_listing_free(struct urs_listing *listing);

/* The index of the instruction of @location, which is in the function. */
size_t urs_listing_find(const struct urs_listing *listing,
			const struct urs_location *location);

#endif
