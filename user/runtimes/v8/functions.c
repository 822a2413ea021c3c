// SPDX-License-Identifier: GPL-2.0
#include "runtimes/v8/functions.h"

#include "runtimes/v8/names.h"
#include "source/host.h"

#define SCRIPT_SOURCE 8
#define SCRIPT_NAME 16
#define SCRIPT_LINE_OFFSET 24
#define SCRIPT_ID 64
#define DEBUG_INFO_SCRIPT 24
#define SCOPE_NR_LOCALS 24
#define SCOPE_START 32 /* where the locals start at the fifth word */
#define SCOPE_LOCALS_WITHOUT_START 3
/* From this many on, the names of a scope's locals are in a table instead. */
#define SCOPE_NAMES_MAX 75

#define CHARACTERS_MAX (64 * MIB)
#define LINES_MAX MIB
#define CHUNK_SIZE (256 * KIB)
/* About what a function, or one of its names, takes with its texts. */
#define ENTRY_SIZE 200

struct script {
	char *file; /* or NULL */
	s32 line_offset;
	/* The first character of each line; the last is the end of what is known. */
	URS_VEC(u32) lines;
};

struct urs_v8_function {
	char *name;
	const struct script *script;
	u32 start_line;
	struct urs_map names; /* by line */
};

void urs_v8_functions_free(struct urs_v8_functions *all)
{
	urs_map_for_each(slot, &all->functions) {
		struct urs_v8_function *function = slot->pointer;

		urs_map_for_each(name, &function->names)
			urs_frame_name_unref(name->pointer);
		urs_map_free(&function->names);
		free(function->name);
		free(function);
	}
	urs_map_for_each(slot, &all->scripts) {
		struct script *script = slot->pointer;

		urs_vec_free(&script->lines);
		free(script->file);
		free(script);
	}
	urs_map_free(&all->functions);
	urs_map_free(&all->scripts);
	all->memory = 0;
}

static u64 combine(u64 a, u64 b, u64 c)
{
	return urs_hash_u64(urs_hash_u64(urs_hash_u64(a) + b) + c);
}

/* V8 makes its own table of lines only when it needs one. */
static bool read_lines(struct urs_v8_heap *heap, struct urs_v8_text source,
		       struct script *script)
{
	urs_autofree u16 *chunk = urs_alloc(CHUNK_SIZE, 1);
	u32 length = urs_min(source.length, CHARACTERS_MAX), at = 0, last = 0;

	*urs_vec_push(&script->lines) = 0;
	while (at < length && script->lines.count < LINES_MAX) {
		size_t count = urs_min(length - at, CHUNK_SIZE / source.width);

		if (!urs_v8_read(heap, source.address + (u64)at * source.width,
				 chunk, count * source.width))
			return false;
		for (size_t i = 0; i < count; i++) {
			u32 unit = source.width == 1 ? ((u8 *)chunk)[i] :
						       chunk[i];

			at++;
			if (unit == '\n' && last == '\r')
				*urs_vec_last(&script->lines) = at;
			else if (unit == '\n' || unit == '\r' ||
				 (unit | 1) == 0x2029)
				*urs_vec_push(&script->lines) = at;
			last = unit;
		}
	}
	*urs_vec_push(&script->lines) = at + 1;
	return true;
}

/* A new script's strings soon move, so this wants fresh bytes, and checks them. */
static bool read_script(struct urs_v8_heap *heap, u64 object,
			struct script *script)
{
	u64 sample_time = heap->time, source, name;
	struct urs_v8_text text;
	bool is_whole;

	heap->time = urs_host_now();
	source = urs_v8_field(heap, object, SCRIPT_SOURCE);
	name = urs_v8_field(heap, object, SCRIPT_NAME);
	script->file = urs_v8_string(heap, name);
	script->line_offset =
		urs_v8_integer(urs_v8_field(heap, object, SCRIPT_LINE_OFFSET));
	/* A string that is just being moved has no type. */
	is_whole = urs_v8_type(heap, name) != URS_V8_NO_TYPE &&
		   (urs_v8_text_of(heap, source, &text) ?
			    read_lines(heap, text, script) :
			    urs_v8_type(heap, source) != URS_V8_NO_TYPE);
	heap->time = urs_host_now();
	is_whole &= source &&
		    urs_v8_field(heap, object, SCRIPT_SOURCE) == source &&
		    urs_v8_field(heap, object, SCRIPT_NAME) == name;
	heap->time = sample_time;
	return is_whole;
}

static const struct script *script_of(struct urs_v8_functions *all,
				      struct urs_v8_heap *heap, u64 object)
{
	const struct urs_v8_numbers *is = &heap->layout->is;
	struct script *script, read = {};
	u64 key;

	if (urs_v8_type(heap, object) == is->debug_info_type)
		object = urs_v8_field(heap, object, DEBUG_INFO_SCRIPT);
	if (urs_v8_type(heap, object) != is->script_type)
		return NULL;
	key = combine(object, urs_v8_field(heap, object, SCRIPT_ID),
		      urs_v8_field(heap, object, SCRIPT_SOURCE));
	script = urs_map_get_pointer(&all->scripts, key);
	if (script)
		return script;
	if (!read_script(heap, object, &read)) {
		urs_vec_free(&read.lines);
		free(read.file);
		return NULL;
	}
	if (read.file)
		urs_v8_url_to_path(read.file);
	script = urs_memdup(&read, sizeof(read));
	urs_map_set_pointer(&all->scripts, key, script);
	all->memory += ENTRY_SIZE + strlen(script->file ?: "") +
		       script->lines.count * sizeof(u32);
	return script;
}

u32 urs_v8_function_line(const struct urs_v8_function *function, u32 character)
{
	const struct script *script = function->script;
	size_t low = 0, high = script->lines.count;

	if (!high || character >= *urs_vec_last(&script->lines))
		return 0;
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (script->lines.items[middle] <= character)
			low = middle;
		else
			high = middle;
	}
	return (s64)low + script->line_offset < 0 ?
		       0 :
		       low + 1 + script->line_offset;
}

/*
 * After its locals, the ScopeInfo of a function has its name, a number and the
 * name that V8 has inferred. Then, in old versions, comes its first character.
 * Returns NULL if the names cannot be read.
 */
static char *read_scope(struct urs_v8_heap *heap, u64 scope, u32 *start)
{
	u64 first_local = heap->layout->is.scope_first_local;
	u64 nr_locals = urs_v8_field(heap, scope, SCOPE_NR_LOCALS) >> 32;
	u64 nr_names = nr_locals < SCOPE_NAMES_MAX ? nr_locals : 1;
	u64 words[4];

	if (!urs_v8_read(heap,
			 scope - 1 +
				 8 * (1 + first_local + nr_names + nr_locals),
			 words, sizeof(words)))
		return NULL;
	if (first_local > SCOPE_LOCALS_WITHOUT_START)
		*start = urs_v8_field(heap, scope, SCOPE_START) >> 32;
	else
		*start = words[urs_v8_is_object(words[2]) ? 3 : 2] >> 32;
	/* A script's or module's own code has no name, and other fields. */
	for (int i = 0; *start && i <= 2; i += 2) {
		char *name = urs_v8_string(heap, words[i]);

		if (name && *name)
			return name;
		free(name);
	}
	return heap->error ? NULL : urs_strdup("");
}

u64 urs_v8_script_id(struct urs_v8_heap *heap, u64 shared)
{
	const struct urs_v8_numbers *is = &heap->layout->is;

	if (urs_v8_type(heap, shared) != is->shared_type)
		return 0;
	return urs_v8_field(heap, urs_v8_field(heap, shared, is->shared_script),
			    SCRIPT_ID);
}

struct urs_v8_function *urs_v8_function_of(struct urs_v8_functions *all,
					   struct urs_v8_heap *heap, u64 shared)
{
	const struct urs_v8_numbers *is = &heap->layout->is;
	struct urs_v8_function *function;
	urs_autofree char *name = NULL;
	const struct script *script;
	u64 scope, script_object, key;
	u32 start = 0;

	if (urs_v8_type(heap, shared) != is->shared_type)
		return NULL;
	scope = urs_v8_field(heap, shared, is->shared_scope_info);
	script_object = urs_v8_field(heap, shared, is->shared_script);
	/* Addresses are reused, but no two scripts of a heap have one id. */
	key = combine(shared, scope + urs_hash_u64(script_object),
		      urs_v8_field(heap, script_object, SCRIPT_ID));
	function = urs_map_get_pointer(&all->functions, key);
	if (function || urs_v8_type(heap, scope) != is->scope_info_type)
		return function;
	name = read_scope(heap, scope, &start);
	script = name ? script_of(all, heap, script_object) : NULL;
	if (!script)
		return NULL;
	function = urs_new(struct urs_v8_function);
	function->script = script;
	function->start_line = urs_v8_function_line(function, start);
	function->name = urs_v8_function_name(name, function->start_line);
	urs_map_set_pointer(&all->functions, key, function);
	all->memory += ENTRY_SIZE + strlen(name);
	return function;
}

struct urs_frame_name *urs_v8_function_at(struct urs_v8_functions *all,
					  struct urs_v8_function *function,
					  u32 line)
{
	struct urs_frame_name *name =
		urs_map_get_pointer(&function->names, line);
	const char *file = function->script->file;

	if (name)
		return name;
	name = urs_frame_name_new(&(struct urs_frame_name){
		.language = URS_LANGUAGE_JAVASCRIPT,
		.function = function->name,
		.file = file && *file ? file : NULL,
		.line = line,
		.start_line = function->start_line,
	});
	urs_map_set_pointer(&function->names, line, name);
	all->memory += ENTRY_SIZE + strlen(function->name) + strlen(file ?: "");
	return name;
}
