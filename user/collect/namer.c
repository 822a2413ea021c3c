// SPDX-License-Identifier: GPL-2.0
#include "collect/namer.h"

#include <zlib.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "object/content.h"
#include "runtimes/v8/names.h"
#include "symbols/jit/dump.h"
#include "symbols/symbolizer.h"

/* A clock that is this close to the date is not CLOCK_MONOTONIC. */
#define DATE_CLOCK_OFFSET_MAX (s64)(3600 * NSEC_PER_SEC)
/* A runtime may make new names without end, for the same functions. */
#define NAMED_SITES_MAX (1U << 18)

/* Caches the locations of each address: a count, then that many ids. */
struct site_cache {
	struct urs_map first_word; /* its index, plus 1 */
	URS_VEC(u32) words;
};

struct object_sites {
	u32 file;
	struct site_cache sites; /* by file offset and whether it is guessed */
	/* For folded functions, whose name depends on the caller. */
	struct urs_map is_folded; /* by the key of @sites */
	struct site_cache by_caller;
};

struct urs_namer {
	struct urs_symbolizer *symbolizer;
	bool live;
	bool no_inline;
	bool has_monotonic_times;
	struct urs_map objects; /* struct object_sites, by the object's id */
	struct site_cache kernel;
	struct site_cache modules; /* until the next refresh */
	struct site_cache scratch;
	u32 javascript; /* the location of the last such site */
	struct site_cache named; /* by the id of a name, and the frame's flags */
	/* The jitdump in the last space that had JIT frames, or NULL. */
	u64 dump_space;
	const char *dump_path;
};

static void free_cache(struct site_cache *cache)
{
	urs_map_free(&cache->first_word);
	urs_vec_free(&cache->words);
}

struct urs_namer *urs_namer_new(const struct urs_source_info *info,
				bool no_inline, u64 jit_rate)
{
	struct urs_symbolizer_options options = { .no_inline = no_inline,
						  .jit_rate = jit_rate,
						  .kernel = info->kernel };
	struct urs_namer *namer = urs_new(struct urs_namer);

	namer->symbolizer = urs_symbolizer_new(&options);
	namer->live = info->live;
	namer->no_inline = no_inline;
	/* perf records the offset only if -k has chosen a clock. */
	namer->has_monotonic_times = info->live ||
				     info->wall_offset > DATE_CLOCK_OFFSET_MAX;
	return namer;
}

void urs_namer_restart(struct urs_namer *namer)
{
	urs_map_for_each(slot, &namer->objects) {
		struct object_sites *object = slot->pointer;

		free_cache(&object->sites);
		free_cache(&object->by_caller);
		urs_map_free(&object->is_folded);
		free(object);
	}
	urs_map_free(&namer->objects);
	free_cache(&namer->kernel);
	free_cache(&namer->modules);
	free_cache(&namer->scratch);
	free_cache(&namer->named);
}

void urs_namer_free(struct urs_namer *namer)
{
	if (!namer)
		return;
	urs_namer_restart(namer);
	urs_symbolizer_free(namer->symbolizer);
	free(namer);
}

void urs_namer_refresh(struct urs_namer *namer, const struct urs_ids *gone)
{
	urs_vec_for_each(pid, &gone->list)
		urs_symbolizer_forget_process(namer->symbolizer, *pid);
	if (!namer->live)
		return;
	urs_symbolizer_refresh(namer->symbolizer);
	free_cache(&namer->modules);
}

static u32 intern_file(struct urs_profile *profile, const char *path,
		       const char *build_id)
{
	struct urs_file file = { urs_strings_intern(&profile->strings, path),
				 urs_strings_intern(&profile->strings,
						    build_id) };

	return urs_table_intern(&profile->files, &file);
}

static struct object_sites *sites_of(struct urs_namer *namer,
				     struct urs_profile *profile,
				     struct urs_object *object)
{
	struct object_sites *sites =
		urs_map_get_pointer(&namer->objects, urs_object_id(object));

	if (unlikely(!sites)) {
		const struct urs_build_id *id = urs_object_build_id(object);
		urs_autofree char *hex = urs_text_hex(id->bytes, id->size);

		sites = urs_new(struct object_sites);
		sites->file =
			intern_file(profile, urs_object_path(object), hex);
		urs_map_set_pointer(&namer->objects, urs_object_id(object),
				    sites);
	}
	return sites;
}

u32 urs_namer_file(struct urs_namer *namer, struct urs_profile *profile,
		   struct urs_object *object)
{
	return object ? sites_of(namer, profile, object)->file : 0;
}

static bool find_site(const struct site_cache *cache, u64 key,
		      struct urs_site *site)
{
	u64 found = urs_map_get(&cache->first_word, key);

	if (!found)
		return false;
	site->count = cache->words.items[found - 1];
	site->locations = &cache->words.items[found];
	return true;
}

/* An inlined function has no start. A hash keeps its overloads apart. */
static u64 inlined_start(const struct urs_name *name)
{
	return name->parameters ? crc32_z(0, (const u8 *)name->parameters,
					  strlen(name->parameters)) :
				  0;
}

static void add_site(struct site_cache *cache, u64 key,
		     struct urs_profile *profile,
		     const struct urs_symbol *symbol, u32 file, u32 flags)
{
	if (symbol->guessed)
		flags |= URS_LOCATION_GUESSED;
	*urs_vec_push(&cache->words) = symbol->nr_names;
	urs_map_set(&cache->first_word, key, cache->words.count);
	for (u32 i = symbol->nr_names; i--; flags |= URS_LOCATION_INLINED) {
		const struct urs_name *name = &symbol->names[i];
		struct urs_function function = {
			.name = urs_strings_intern(&profile->strings,
						   name->function),
			.file = file,
			.start = flags & URS_LOCATION_INLINED ?
					 inlined_start(name) :
					 symbol->start,
			.parameters = urs_strings_intern(&profile->strings,
							 name->parameters),
		};
		struct urs_location location = {
			.address = symbol->address,
			.function = urs_table_intern(&profile->functions,
						     &function),
			.source = urs_strings_intern(&profile->strings,
						     name->source),
			.line = name->line,
			.flags = flags,
			.start_line = name->start_line,
		};

		*urs_vec_push(&cache->words) =
			urs_table_intern(&profile->locations, &location);
	}
}

static struct urs_site kernel_site(struct urs_namer *namer,
				   struct urs_profile *profile, u64 address)
{
	struct urs_site site = {};
	struct site_cache *cache;
	struct urs_symbol symbol;

	if (find_site(&namer->kernel, address, &site) ||
	    find_site(&namer->modules, address, &site))
		return site;
	urs_symbolize_kernel(namer->symbolizer, address, &symbol);
	cache = strcmp(symbol.file, URS_KERNEL_FILE) ? &namer->modules :
						       &namer->kernel;
	add_site(cache, address, profile, &symbol,
		 intern_file(profile, symbol.file, NULL), URS_LOCATION_KERNEL);
	find_site(cache, address, &site);
	return site;
}

/* Finds the object and the file offset of a frame's instruction. */
static struct urs_object *locate(const struct urs_unwound_sample *sample,
				 u32 index, u64 *offset)
{
	const struct urs_frame *frame = &sample->frames[index];
	const struct urs_mapping *mapping =
		&sample->space->mappings[frame->mapping];

	*offset = urs_mapping_offset(mapping, urs_frame_address(frame));
	return mapping->object;
}

static bool has_known_caller(const struct urs_unwound_sample *sample, u32 index)
{
	const struct urs_frame *caller = &sample->frames[index + 1];

	return index + 1 < sample->nr_frames &&
	       caller->kind == URS_FRAME_FILE &&
	       (caller->flags & (URS_FRAME_RETURN | URS_FRAME_GUESSED)) ==
		       URS_FRAME_RETURN;
}

static struct urs_site folded_site(struct urs_namer *namer,
				   struct urs_profile *profile,
				   const struct urs_unwound_sample *sample,
				   u32 index, u32 flags)
{
	u64 offset, call, key;
	struct urs_object *object = locate(sample, index, &offset);
	struct urs_object *caller = locate(sample, index + 1, &call);
	struct object_sites *known = sites_of(namer, profile, object);
	struct urs_site site = {};
	struct urs_symbol symbol;

	key = urs_hash_u64(urs_hash_u64(urs_object_id(caller)) + call) +
	      offset * 2 + (flags != 0);
	if (find_site(&known->by_caller, key, &site))
		return site;
	urs_symbolize_called(namer->symbolizer, object, offset, caller,
			     call + 1, &symbol);
	add_site(&known->by_caller, key, profile, &symbol, known->file, flags);
	find_site(&known->by_caller, key, &site);
	return site;
}

static struct urs_site object_site(struct urs_namer *namer,
				   struct urs_profile *profile,
				   const struct urs_unwound_sample *sample,
				   u32 index, u32 flags)
{
	u64 offset;
	struct urs_object *object = locate(sample, index, &offset);
	struct object_sites *known = sites_of(namer, profile, object);
	u64 key = offset * 2 + (flags != 0);
	struct urs_site site = {};
	struct urs_symbol symbol;

	if (unlikely(!find_site(&known->sites, key, &site))) {
		urs_symbolize_object(namer->symbolizer, object, offset,
				     &symbol);
		add_site(&known->sites, key, profile, &symbol, known->file,
			 flags);
		find_site(&known->sites, key, &site);
		if (symbol.folded)
			urs_map_set(&known->is_folded, key, true);
	}
	if (urs_map_get(&known->is_folded, key) &&
	    has_known_caller(sample, index))
		return folded_site(namer, profile, sample, index, flags);
	return site;
}

/* A runtime maps its jitdump as code, so that profilers learn the path. */
static const char *find_dump(struct urs_namer *namer,
			     const struct urs_space *space)
{
	if (namer->dump_space == space->id)
		return namer->dump_path;
	namer->dump_space = space->id;
	namer->dump_path = NULL;
	for (u32 i = 0; i < space->count && !namer->dump_path; i++) {
		const struct urs_object *object = space->mappings[i].object;

		if (object && urs_is_jit_dump(urs_object_path(object)))
			namer->dump_path = urs_object_path(object);
	}
	return namer->dump_path;
}

static void name_jit_code(struct urs_namer *namer,
			  const struct urs_unwound_sample *sample,
			  struct urs_symbol *symbol)
{
	struct urs_jit_query query = {
		.pid = sample->pid,
		.address = symbol->address,
		.time = namer->has_monotonic_times ? sample->time :
						     URS_JIT_ANY_TIME,
		.dump_path = find_dump(namer, sample->space),
	};

	urs_symbolize_jit(namer->symbolizer, &query, symbol);
	/* All unnamed code of a process is one function, so that its time adds up. */
	if (!symbol->names[0].function)
		symbol->start = sample->pid;
}

static u32 intern_name(struct urs_profile *profile,
		       const struct urs_frame_name *name, u32 flags)
{
	struct urs_strings *strings = &profile->strings;
	struct urs_function function = {
		.name = urs_strings_intern(strings, name->function),
		.file = intern_file(profile, name->file ?: "[jit]", NULL),
		.start = name->start_line,
		.parameters = urs_strings_intern(strings, name->parameters),
	};
	struct urs_location location = {
		.function = urs_table_intern(&profile->functions, &function),
		.source = urs_strings_intern(strings, name->file),
		.line = name->line,
		.flags = flags,
		.start_line = name->start_line,
	};

	return urs_table_intern(&profile->locations, &location);
}

/* Gives a name from V8's perf map or jitdump the form of one from its memory. */
static u32 intern_javascript(struct urs_profile *profile,
			     const struct urs_symbol *symbol, u32 flags)
{
	struct urs_v8_logged logged;
	u32 location;

	if (!symbol->names[0].function ||
	    !urs_v8_parse_logged(symbol->names[0].function, &logged))
		return 0;
	location = intern_name(
		profile,
		&(struct urs_frame_name){ .function = logged.function,
					  .file = logged.file,
					  .line = symbol->names[0].line,
					  .start_line = logged.line },
		flags | URS_LOCATION_JAVASCRIPT |
			(symbol->guessed ? URS_LOCATION_GUESSED : 0));
	free(logged.function);
	free(logged.file);
	return location;
}

/* Returns the location's flag for a JIT frame that has found no name. */
static u32 describe_unnamed(const struct urs_frame *frame,
			    struct urs_symbol *symbol)
{
	if (frame->flags & URS_FRAME_JAVASCRIPT) {
		symbol->file = "[javascript]";
		symbol->start = 0;
		return URS_LOCATION_JAVASCRIPT;
	}
	if (frame->flags & (URS_FRAME_REGEXP | URS_FRAME_WASM)) {
		symbol->file = frame->flags & URS_FRAME_WASM ? "[wasm]" :
							       "[regexp]";
		symbol->start = 0;
	}
	return URS_LOCATION_JIT;
}

/* JIT code, or an address that no mapping has. */
static struct urs_site anonymous_site(struct urs_namer *namer,
				      struct urs_profile *profile,
				      const struct urs_unwound_sample *sample,
				      u32 index, u32 flags)
{
	const struct urs_frame *frame = &sample->frames[index];
	struct urs_site site = { .transient = true };
	struct urs_symbol symbol;
	struct urs_name name;

	urs_symbol_init(&symbol, "[unknown]", urs_frame_address(frame), &name);
	if (frame->kind == URS_FRAME_JIT) {
		name_jit_code(namer, sample, &symbol);
		namer->javascript = intern_javascript(profile, &symbol, flags);
		if (namer->javascript) {
			site.count = 1;
			site.locations = &namer->javascript;
			return site;
		}
		flags |= symbol.names[0].function ?
				 URS_LOCATION_JIT :
				 describe_unnamed(frame, &symbol);
	}
	namer->scratch.words.count = 0;
	add_site(&namer->scratch, 0, profile, &symbol,
		 intern_file(profile, symbol.file, NULL), flags);
	find_site(&namer->scratch, 0, &site);
	return site;
}

static struct urs_site named_site(struct urs_namer *namer,
				  struct urs_profile *profile,
				  const struct urs_frame *frame, u32 flags)
{
	static const u32 language_flags[] = {
		[URS_LANGUAGE_NONE] = URS_LOCATION_JIT,
		[URS_LANGUAGE_PYTHON] = URS_LOCATION_PYTHON,
		[URS_LANGUAGE_JAVA] = URS_LOCATION_JAVA,
		[URS_LANGUAGE_JAVASCRIPT] = URS_LOCATION_JAVASCRIPT,
	};
	const struct urs_frame_name *name = frame->name;
	bool is_inlined = frame->flags & URS_FRAME_INLINED;
	u64 key = name->id * 4 + is_inlined * 2ULL + (flags != 0);
	struct urs_site site = {};

	if ((is_inlined && namer->no_inline) ||
	    find_site(&namer->named, key, &site))
		return site;
	if (namer->named.first_word.count == NAMED_SITES_MAX)
		free_cache(&namer->named);
	*urs_vec_push(&namer->named.words) = 1;
	urs_map_set(&namer->named.first_word, key, namer->named.words.count);
	*urs_vec_push(&namer->named.words) =
		intern_name(profile, name,
			    flags | language_flags[name->language] |
				    (is_inlined ? URS_LOCATION_INLINED : 0));
	find_site(&namer->named, key, &site);
	return site;
}

struct urs_site urs_namer_site(struct urs_namer *namer,
			       struct urs_profile *profile,
			       const struct urs_unwound_sample *sample,
			       u32 index)
{
	const struct urs_frame *frame = &sample->frames[index];
	u32 flags = frame->flags & URS_FRAME_GUESSED ? URS_LOCATION_GUESSED : 0;

	switch (frame->kind) {
	case URS_FRAME_KERNEL:
		return kernel_site(namer, profile, urs_frame_address(frame));
	case URS_FRAME_FILE:
		return object_site(namer, profile, sample, index, flags);
	case URS_FRAME_NAMED:
		return named_site(namer, profile, frame, flags);
	default:
		return anonymous_site(namer, profile, sample, index, flags);
	}
}
