/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_EXPORT_DICTIONARY_H
#define URS_FORMAT_EXPORT_DICTIONARY_H

#include "format/export/totals.h"
#include "format/model/frames.h"

/*
 * The strings, functions, mappings and locations that pprof's and OTLP's
 * samples refer to. It holds only what the stacks added so far use. In each
 * table, index 0 is the empty entry.
 */

struct urs_dictionary_function {
	u32 name;
	u32 source;
	u32 start_line;
};

/*
 * Our addresses are those in the ELF file. A mapping from 0 to this limit tells
 * pprof so, and it then adjusts none for the file's type or layout.
 */
#define URS_MAPPING_LIMIT UINT64_MAX

struct urs_dictionary_mapping {
	u32 path;
	u32 build_id;
	bool has_lines;
};

struct urs_dictionary_line {
	u32 function;
	u32 line;
};

/* An address, with a line for each function that is inlined there. */
struct urs_dictionary_location {
	u64 address;
	u32 mapping;
	u32 flags; /* those of its outermost frame */
	bool is_code; /* not a marker such as "[truncated: ...]" */
	u32 first_line; /* the innermost */
	u32 nr_lines;
};

struct urs_dictionary {
	struct urs_strings strings;
	struct urs_table functions;
	URS_VEC(struct urs_dictionary_mapping) mappings;
	URS_VEC(struct urs_dictionary_location) locations;
	URS_VEC(struct urs_dictionary_line) lines;
	/* The locations of the stack that was added last, leaf first. */
	URS_VEC(u32) stack;

	/* The rest is private. */
	struct urs_frames frames;
	struct urs_dictionary_node *nodes;
	struct urs_table chains;
	struct urs_map location_of_chain;
	struct urs_map function_of_frame;
	struct urs_map mapping_of_file;
	struct urs_map counted;
};

void urs_dictionary_init(struct urs_dictionary *dictionary,
			 const struct urs_profile *profile);
void urs_dictionary_free(struct urs_dictionary *dictionary);

/* These return an index. The string is made printable. */
u32 urs_dictionary_string(struct urs_dictionary *dictionary, const char *text);
u32 urs_dictionary_mapping(struct urs_dictionary *dictionary, u32 file);

/* Sets @dictionary->stack. */
void urs_dictionary_add_stack(struct urs_dictionary *dictionary,
			      const struct urs_total *row);

/*
 * A bound on the bytes that a sample with that stack adds to a pprof profile,
 * apart from its labels' text. Each entry counts once, until the count is reset.
 */
u64 urs_dictionary_count_stack(struct urs_dictionary *dictionary);
void urs_dictionary_reset_count(struct urs_dictionary *dictionary);

#endif
