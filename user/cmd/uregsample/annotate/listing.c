// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/annotate/listing.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "base/map.h"
#include "profile/pattern.h"
#include "symbols/code.h"

static bool is_in_function(const struct urs_location *location, u32 function)
{
	return location->function == function &&
	       !(location->flags & URS_LOCATION_INLINED);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct urs_instruction *a = left, *b = right;

	return urs_compare(a->address, b->address);
}

static u64 address_of(const struct urs_location *location)
{
	return urs_language_of(location->flags) ? location->line :
						  location->address;
}

size_t urs_listing_find(const struct urs_listing *listing,
			const struct urs_location *location)
{
	u64 address = address_of(location);
	size_t low = 0, high = listing->instructions.list.count;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (listing->instructions.list.items[middle].address <= address)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static u32 add_line(struct urs_listing *listing, const char *path, u32 line,
		    const char *inlined)
{
	struct urs_source_line added = {
		urs_strings_intern(&listing->strings, path),
		line,
		urs_strings_intern(&listing->strings, inlined),
	};

	return added.path ? urs_table_intern(&listing->distinct_lines, &added) :
			    0;
}

static void name_target(struct urs_code *code, u64 start,
			struct urs_instruction *instruction)
{
	size_t length = strlen(instruction->text);
	struct urs_symbol symbol;
	const char *name;

	urs_code_symbolize(code, instruction->target, &symbol);
	name = symbol.names[symbol.nr_names - 1].function;
	if (name && (symbol.start != start || instruction->target == start))
		snprintf(instruction->text + length,
			 sizeof(instruction->text) - length, " <%s>", name);
}

static void add_lines_of_code(struct urs_listing *listing,
			      struct urs_code *code, u64 start)
{
	listing->lines =
		urs_alloc(listing->instructions.list.count + 1, sizeof(u32));
	for (size_t i = 0; i < listing->instructions.list.count; i++) {
		struct urs_instruction *instruction =
			&listing->instructions.list.items[i];
		struct urs_symbol symbol;

		urs_code_symbolize(code, instruction->address, &symbol);
		listing->lines[i] = add_line(
			listing, symbol.names->source, symbol.names->line,
			symbol.nr_names > 1 ? symbol.names->function : NULL);
		if (instruction->target)
			name_target(code, start, instruction);
	}
}

/* A sample outside the code would be charged to the wrong instruction. */
static int check_addresses(const struct urs_profile *profile, u32 function,
			   u64 start, size_t size)
{
	for (u32 id = 1; id < profile->locations.count; id++) {
		const struct urs_location *location =
			urs_profile_location(profile, id);

		if (is_in_function(location, function) &&
		    location->address - start >= size)
			return urs_fail(
				-ESTALE,
				"the file's code does not cover the sampled address 0x%llx",
				location->address);
	}
	return 0;
}

/* Without a build ID, the symbol is the only sign that the file is the same. */
static int check_name(struct urs_code *code, u64 start, const char *name,
		      const char *path)
{
	struct urs_symbol symbol;

	urs_code_symbolize(code, start, &symbol);
	if (urs_match_symbol(name,
			     symbol.names[symbol.nr_names - 1].function ?: ""))
		return 0;
	return urs_fail(-ESTALE, "%s: has changed since the recording", path);
}

static int list_code(struct urs_listing *listing,
		     const struct urs_profile *profile, u32 id)
{
	const struct urs_function *function = urs_profile_function(profile, id);
	const struct urs_file *file = urs_profile_file(profile, function->file);
	const char *path = urs_profile_text(profile, file->path);
	struct urs_code *code;
	const u8 *bytes;
	size_t size;
	int error;

	if (!*path || *path == '[')
		return urs_fail(-ENOENT, "code in %s has no file",
				*path ? path : "[unknown]");
	error = urs_code_open(path, urs_profile_text(profile, file->build_id),
			      &code);
	if (error)
		return error;
	if (!file->build_id)
		error = check_name(code, function->start,
				   urs_profile_text(profile, function->name),
				   path);
	if (!error)
		error = urs_code_function(code, function->start, &bytes, &size);
	if (!error)
		error = check_addresses(profile, id, function->start, size);
	if (!error)
		error = urs_disassemble(urs_code_machine(code), bytes, size,
					function->start,
					&listing->instructions);
	if (!error)
		add_lines_of_code(listing, code, function->start);
	urs_code_free(code);
	return error;
}

static void list_sampled_addresses(struct urs_listing *listing,
				   const struct urs_profile *profile,
				   u32 function)
{
	struct urs_map seen = {};

	for (u32 id = 1; id < profile->locations.count; id++) {
		const struct urs_location *location =
			urs_profile_location(profile, id);

		if (is_in_function(location, function))
			urs_map_set(&seen, address_of(location), id);
	}
	urs_map_for_each(slot, &seen)
		*urs_vec_push(&listing->instructions.list) =
			(struct urs_instruction){ slot->key };
	urs_vec_sort(&listing->instructions.list, compare_addresses);
	listing->lines = urs_alloc(seen.count + 1, sizeof(u32));
	urs_map_for_each(slot, &seen) {
		const struct urs_location *location =
			urs_profile_location(profile, slot->value);

		listing->lines[urs_listing_find(listing, location)] = add_line(
			listing, urs_profile_text(profile, location->source),
			location->line, NULL);
	}
	urs_map_free(&seen);
}

static bool has_language(const struct urs_profile *profile, u32 function)
{
	for (u32 id = 1; id < profile->locations.count; id++)
		if (urs_profile_location(profile, id)->function == function)
			return urs_language_of(
				urs_profile_location(profile, id)->flags);
	return false;
}

void urs_listing_init(struct urs_listing *listing,
		      const struct urs_profile *profile, u32 function)
{
	*listing = (struct urs_listing){};
	urs_table_init(&listing->distinct_lines,
		       sizeof(struct urs_source_line));
	urs_strings_init(&listing->strings);
	listing->has_only_lines = has_language(profile, function);
	if (listing->has_only_lines) {
		list_sampled_addresses(listing, profile, function);
	} else if (list_code(listing, profile, function) ||
		   !listing->instructions.list.count) {
		urs_warn("showing addresses without instructions: %s",
			 urs_error_text());
		free(listing->lines);
		list_sampled_addresses(listing, profile, function);
	}
}

void urs_listing_free(struct urs_listing *listing)
{
	urs_vec_free(&listing->instructions.list);
	free(listing->lines);
	urs_table_free(&listing->distinct_lines);
	urs_strings_free(&listing->strings);
}
