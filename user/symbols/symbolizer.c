// SPDX-License-Identifier: GPL-2.0
#include "symbols/symbolizer.h"

#include "object/cache_scale.h"
#include "base/clock.h"
#include "base/map.h"
#include "object/content.h"
#include "base/guard.h"
#include "symbols/demangle.h"
#include "symbols/jit/jit.h"
#include "symbols/kernel/kernel.h"
#include "symbols/names.h"

/* Beyond these limits, the least recently used tables are freed. */
#define FILES_MAX 256
#define MEMORY_MAX (40 * MIB)
/* An idle table is freed too, since it keeps a deleted file on the disk. */
#define IDLE_MAX (600 * NSEC_PER_SEC)
#define LOOKUPS_PER_TRIM 512

struct file {
	struct urs_names *names;
	u64 last_lookup;
	u64 last_time;
};

struct urs_symbolizer {
	bool no_inline;
	bool recorded;
	struct urs_kernel *kernel;
	struct urs_jit *jit;
	struct urs_map files; /* by object id */
	u64 lookups;
	u64 now; /* at the last refresh */

	/* Storage for the last result. */
	struct urs_name names[URS_INLINE_DEPTH_MAX];
	char *text;
};

struct urs_symbolizer *
urs_symbolizer_new(const struct urs_symbolizer_options *options)
{
	struct urs_symbolizer *symbolizer = urs_new(struct urs_symbolizer);

	symbolizer->no_inline = options->no_inline;
	symbolizer->recorded = options->kernel.recorded;
	symbolizer->kernel = urs_kernel_new(&options->kernel);
	symbolizer->jit =
		urs_jit_new(options->kernel.recorded, options->jit_rate);
	symbolizer->now = urs_clock_now();
	return symbolizer;
}

static void free_file(struct file *file)
{
	urs_names_free(file->names);
	free(file);
}

void urs_symbolizer_free(struct urs_symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	urs_map_for_each(slot, &symbolizer->files)
		free_file(slot->pointer);
	urs_map_free(&symbolizer->files);
	urs_kernel_free(symbolizer->kernel);
	urs_jit_free(symbolizer->jit);
	free(symbolizer->text);
	free(symbolizer);
}

/*
 * The largest table does not count: a file that alone is over the limit
 * would otherwise be read again and again.
 */
static bool drop_oldest_file(struct urs_symbolizer *symbolizer)
{
	size_t memory = 0, largest = 0, scale = urs_cache_scale();
	struct file *oldest = NULL;
	u64 id = 0;

	urs_map_for_each(slot, &symbolizer->files) {
		struct file *file = slot->pointer;
		size_t size = urs_names_memory(file->names);

		memory += size;
		largest = urs_max(largest, size);
		if (!oldest || file->last_lookup < oldest->last_lookup) {
			oldest = file;
			id = slot->key;
		}
	}
	if (!oldest || (symbolizer->files.count < FILES_MAX * scale &&
			memory - largest <= MEMORY_MAX * scale &&
			symbolizer->now - oldest->last_time <= IDLE_MAX))
		return false;
	urs_map_remove(&symbolizer->files, id);
	free_file(oldest);
	return true;
}

static void trim(struct urs_symbolizer *symbolizer)
{
	while (drop_oldest_file(symbolizer))
		;
	urs_guard_trim(urs_cache_scale());
}

static struct urs_names *names_of(struct urs_symbolizer *symbolizer,
				  struct urs_object *object)
{
	u32 id = urs_object_id(object);
	struct file *file = urs_map_get_pointer(&symbolizer->files, id);

	if (!file) {
		trim(symbolizer);
		file = urs_new(struct file);
		file->names = urs_names_new(object, symbolizer->no_inline);
		urs_map_set_pointer(&symbolizer->files, id, file);
	}
	file->last_lookup = ++symbolizer->lookups;
	file->last_time = symbolizer->now;
	if (symbolizer->lookups % LOOKUPS_PER_TRIM == 0)
		urs_guard_trim(urs_cache_scale());
	return file->names;
}

static void init_symbol(struct urs_symbolizer *symbolizer, const char *file,
			u64 address, struct urs_symbol *symbol)
{
	free(symbolizer->text);
	symbolizer->text = NULL;
	urs_symbol_init(symbol, file, address, symbolizer->names);
}

static void symbolize(struct urs_symbolizer *symbolizer,
		      struct urs_object *object, u64 file_offset,
		      const char *callee, struct urs_symbol *symbol)
{
	u64 address = file_offset;
	bool is_code = urs_object_to_address(object, file_offset, &address);

	init_symbol(symbolizer, urs_object_path(object), address, symbol);
	if (is_code)
		urs_names_lookup(names_of(symbolizer, object), object, callee,
				 symbolizer->names, symbol);
}

void urs_symbolize_object(struct urs_symbolizer *symbolizer,
			  struct urs_object *object, u64 file_offset,
			  struct urs_symbol *symbol)
{
	symbolize(symbolizer, object, file_offset, NULL, symbol);
}

void urs_symbolize_called(struct urs_symbolizer *symbolizer,
			  struct urs_object *object, u64 file_offset,
			  struct urs_object *caller, u64 return_offset,
			  struct urs_symbol *symbol)
{
	urs_autofree char *copy = NULL;
	const char *callee = NULL;
	u64 address;

	/* A call can be the last instruction of its segment. */
	if (urs_object_to_address(caller, return_offset - 1, &address))
		callee = urs_names_callee(names_of(symbolizer, caller), caller,
					  address + 1);
	/* Loading the tables of @object may free those of @caller. */
	copy = callee ? urs_need(strndup(callee, URS_NAME_MAX)) : NULL;
	symbolize(symbolizer, object, file_offset, copy, symbol);
}

void urs_symbolize_kernel(struct urs_symbolizer *symbolizer, u64 address,
			  struct urs_symbol *symbol)
{
	struct urs_kernel_symbol found;

	init_symbol(symbolizer, URS_KERNEL_FILE, address, symbol);
	if (!urs_kernel_find(symbolizer->kernel, address, &found))
		return;
	if (*found.module)
		symbol->file = found.module;
	symbol->start = found.start;
	/* Another BPF program may have had the address during a past recording. */
	symbol->guessed = symbolizer->recorded &&
			  !strcmp(found.module, "[bpf]");
	symbolizer->text = urs_demangle(found.name);
	symbolizer->names[0].function = symbolizer->text;
}

void urs_symbolize_jit(struct urs_symbolizer *symbolizer,
		       const struct urs_jit_query *query,
		       struct urs_symbol *symbol)
{
	struct urs_jit_code code;

	init_symbol(symbolizer, "[jit]", query->address, symbol);
	if (!urs_jit_find(symbolizer->jit, query, &code))
		return;
	symbol->start = code.start;
	symbol->guessed = code.guessed;
	symbolizer->names[0].function = code.name;
	if (symbolizer->no_inline)
		return;
	symbolizer->names[0].source = code.source;
	symbolizer->names[0].line = code.line;
}

void urs_symbolizer_refresh(struct urs_symbolizer *symbolizer)
{
	symbolizer->now = urs_clock_now();
	urs_kernel_refresh(symbolizer->kernel);
	urs_jit_refresh(symbolizer->jit);
	trim(symbolizer);
}

void urs_symbolizer_forget_process(struct urs_symbolizer *symbolizer, u32 pid)
{
	urs_jit_forget(symbolizer->jit, pid);
}
