// SPDX-License-Identifier: GPL-2.0
/*
 * Lets a test ask for the names of addresses that it chooses. Each line of
 * input is a command and its words, between tabs, and gets one line of JSON.
 */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "base/vec.h"
#include "symbols/code.h"
#include "symbols/elf/lookup.h"
#include "symbols/symbolizer.h"

static struct urs_objects *objects;
static struct urs_symbolizer *symbolizer;
static struct urs_json *json;
static URS_VEC(struct urs_object *) held;
static char *words;

static const char *next_word(void)
{
	const char *word = strsep(&words, "\t");

	return word ? word : "";
}

static u64 next_number(void)
{
	return strtoull(next_word(), NULL, 0);
}

static void next_build_id(struct urs_build_id *id)
{
	for (const char *hex = next_word();
	     hex[0] && hex[1] && id->size < URS_BUILD_ID_MAX; hex += 2) {
		const char pair[] = { hex[0], hex[1], '\0' };

		id->bytes[id->size++] = strtoul(pair, NULL, 16);
	}
}

static void print_symbol(const struct urs_symbol *symbol)
{
	urs_json_string(json, "file", symbol->file);
	urs_json_u64(json, "address", symbol->address);
	urs_json_u64(json, "start", symbol->start);
	urs_json_open_array(json, "names");
	for (u32 i = 0; i < symbol->nr_names; i++) {
		urs_json_open_array(json, NULL);
		urs_json_string(json, NULL, symbol->names[i].function);
		urs_json_string(json, NULL, symbol->names[i].source);
		urs_json_u64(json, NULL, symbol->names[i].line);
		urs_json_close_array(json);
	}
	urs_json_close_array(json);
}

static void start(void)
{
	struct urs_symbolizer_options options = {};
	struct urs_kernel_ref *kernel = &options.kernel;

	options.no_inline = next_number();
	kernel->recorded = next_number();
	next_build_id(&kernel->build_id);
	strcpy(kernel->anchor_name, "_stext");
	kernel->anchor_address = next_number();
	snprintf(kernel->release, sizeof(kernel->release), "%s", next_word());
	kernel->seen_at = next_number();
	urs_symbolizer_free(symbolizer);
	symbolizer = urs_symbolizer_new(&options);
}

static void get(void)
{
	struct urs_file_ref file = { .path = next_word() };
	struct urs_object *object;

	file.device = next_number();
	file.inode = next_number();
	file.generation = next_number();
	next_build_id(&file.build_id);
	file.seen_at = next_number();
	file.pid = next_number();
	file.start = next_number();
	file.end = next_number();
	object = urs_objects_get(objects, &file);
	urs_json_u64(json, "handle", held.count);
	urs_json_u64(json, "id", urs_object_id(object));
	urs_json_bool(json, "jit", urs_object_is_jit(object));
	*urs_vec_push(&held) = object;
}

static void drop(void)
{
	struct urs_object **object = &held.items[next_number()];

	urs_object_unref(*object);
	*object = NULL;
}

static void name_object(void)
{
	struct urs_object *object = held.items[next_number()];
	struct urs_symbol symbol;

	urs_symbolize_object(symbolizer, object, next_number(), &symbol);
	print_symbol(&symbol);
}

/* What the names of an address have besides a function, file and line. */
static void describe_object(void)
{
	struct urs_object *object = held.items[next_number()];
	struct urs_symbol symbol;

	urs_symbolize_object(symbolizer, object, next_number(), &symbol);
	urs_json_open_array(json, "details");
	for (u32 i = 0; i < symbol.nr_names; i++) {
		urs_json_open_array(json, NULL);
		urs_json_string(json, NULL, symbol.names[i].parameters);
		urs_json_u64(json, NULL, symbol.names[i].start_line);
		urs_json_close_array(json);
	}
	urs_json_close_array(json);
}

static void read_code(void)
{
	const char *path = next_word(), *build_id = next_word();
	struct urs_code *code = NULL;
	struct urs_symbol symbol;
	u64 start = next_number();
	const u8 *bytes;
	size_t size;

	if (urs_code_open(path, build_id, &code) ||
	    urs_code_function(code, start, &bytes, &size)) {
		urs_json_string(json, "error", urs_error_text());
	} else {
		urs_autofree char *hex = urs_text_hex(bytes, size);

		urs_json_string(json, "bytes", hex);
		urs_code_symbolize(code, start, &symbol);
		print_symbol(&symbol);
	}
	urs_code_free(code);
}

static void name_kernel(void)
{
	struct urs_symbol symbol;

	urs_symbolize_kernel(symbolizer, next_number(), &symbol);
	print_symbol(&symbol);
}

static void name_jit(void)
{
	struct urs_jit_query query = { .pid = next_number() };
	struct urs_symbol symbol;

	query.address = next_number();
	query.time = next_number() ?: UINT64_MAX;
	query.dump_path = words ? next_word() : NULL;
	urs_symbolize_jit(symbolizer, &query, &symbol);
	if (symbol.guessed)
		urs_json_bool(json, "guessed", true);
	print_symbol(&symbol);
}

static void refresh(void)
{
	urs_symbolizer_refresh(symbolizer);
}

static void forget(void)
{
	urs_symbolizer_forget_process(symbolizer, next_number());
}

static void lookup(void)
{
	const char *path = next_word();
	u64 offset;

	if (urs_symbol_lookup(path, next_word(), &offset))
		urs_json_string(json, "error", urs_error_text());
	else
		urs_json_u64(json, "offset", offset);
}

static const struct {
	const char *name;
	void (*run)(void);
} commands[] = {
	{ "start", start },	   { "get", get },
	{ "drop", drop },	   { "object", name_object },
	{ "kernel", name_kernel }, { "jit", name_jit },
	{ "refresh", refresh },	   { "forget", forget },
	{ "lookup", lookup },	   { "describe", describe_object },
	{ "code", read_code },
};

static void answer(char *line)
{
	const char *name;

	line[strcspn(line, "\n")] = '\0';
	words = line;
	name = next_word();
	urs_json_open_object(json, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			commands[i].run();
	urs_json_close_object(json);
	urs_json_end_line(json);
	fflush(stdout);
}

int main(void)
{
	urs_autofree char *line = NULL;
	size_t capacity = 0;

	objects = urs_objects_new();
	json = urs_json_new(stdout, 0);
	while (getline(&line, &capacity, stdin) > 0)
		answer(line);
	urs_symbolizer_free(symbolizer);
	urs_vec_for_each(object, &held)
		urs_object_unref(*object);
	urs_vec_free(&held);
	urs_objects_free(objects);
	urs_json_free(json);
	return 0;
}
