// SPDX-License-Identifier: GPL-2.0
/* Reads a method's name, source file and lines. */
#include "runtimes/hotspot/method.h"

#include <stdio.h>

#define SYMBOL_SIZE 1024 /* longer names are cut */
#define HAS_LINE_TABLE 1
#define LINES_MAX 65536
/* In the line table this precedes two numbers. Other bytes hold both steps. */
#define LONG_STEP 0xff
#define LONG_STEP_BYTES 11

static void read_symbol(struct urs_jvm *vm, u64 address, char text[SYMBOL_SIZE])
{
	u64 length = urs_jvm_number(&vm->memory,
				    address + vm->layout.symbol_length, 2);

	length = urs_min(length, SYMBOL_SIZE - 1);
	urs_jvm_read(&vm->memory, address + vm->layout.symbol_text, text,
		     length);
	text[length] = '\0';
}

/* Reads the symbol in @pool whose index is stored at @field. Index 0 is none. */
static void read_constant(struct urs_jvm *vm, u64 pool, u64 field,
			  char text[SYMBOL_SIZE])
{
	u64 index = urs_jvm_number(&vm->memory, field, 2);

	text[0] = '\0';
	/* The pool of a method handle's linker is too short for its file's index. */
	if (index && index < urs_jvm_number(&vm->memory,
					    pool + vm->layout.pool_length, 4))
		read_symbol(
			vm,
			urs_jvm_word(&vm->memory,
				     pool + vm->layout.pool_size + index * 8),
			text);
}

static const char *primitive_name(char letter)
{
	static const char *const names[UINT8_MAX + 1] = {
		['B'] = "byte",	 ['C'] = "char",    ['D'] = "double",
		['F'] = "float", ['I'] = "int",	    ['J'] = "long",
		['S'] = "short", ['Z'] = "boolean",
	};

	return names[(u8)letter] ?: "?";
}

static void print_class(FILE *out, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		fputc(name[i] == '/' ? '.' : name[i], out);
}

/* "(I[Ljava/lang/String;)V" gives "(int, java.lang.String[])". */
static char *format_parameters(const char *signature)
{
	char *text = NULL;
	size_t size;
	FILE *out = urs_need(open_memstream(&text, &size));
	const char *at = signature + !!*signature;

	fputc('(', out);
	for (bool is_first = true; *at && *at != ')'; is_first = false) {
		size_t dimensions = strspn(at, "[");

		at += dimensions;
		fputs(is_first ? "" : ", ", out);
		if (*at == 'L') {
			print_class(out, at + 1, strcspn(at + 1, ";"));
			at += strcspn(at, ";");
		} else {
			fputs(primitive_name(*at), out);
		}
		at += !!*at;
		while (dimensions--)
			fputs("[]", out);
	}
	fputc(')', out);
	fclose(out);
	return urs_need(text);
}

/* A class knows only its file's base name. The package gives the folder. */
static char *format_file(const char *class, const char *source)
{
	const char *slash = strrchr(class, '/');

	if (!*source)
		return urs_strdup("[java]");
	return urs_format("%.*s%s", slash ? (int)(slash + 1 - class) : 0, class,
			  source);
}

/* A lambda's class ends with its address, which would differ in each run. */
static char *format_function(char *class, const char *name)
{
	char *address = strstr(class, "+0x");

	if (address)
		*address = '\0';
	for (char *slash = class; (slash = strchr(slash, '/'));)
		*slash = '.';
	return urs_format("%s.%s", class, name);
}

static struct urs_frame_name *read_name(struct urs_jvm *vm, u64 const_method,
					u32 line)
{
	const struct urs_jvm_layout *layout = &vm->layout;
	struct urs_jvm_memory *memory = &vm->memory;
	u64 pool = urs_jvm_word(memory, const_method + layout->const_pool);
	u64 holder = urs_jvm_word(memory, pool + layout->pool_holder);
	char class[SYMBOL_SIZE], name[SYMBOL_SIZE];
	char signature[SYMBOL_SIZE], source[SYMBOL_SIZE];
	urs_autofree char *function = NULL;
	urs_autofree char *parameters = NULL;
	urs_autofree char *file = NULL;

	read_symbol(vm, urs_jvm_word(memory, holder + layout->class_name),
		    class);
	read_constant(vm, pool, const_method + layout->const_name, name);
	read_constant(vm, pool, const_method + layout->const_signature,
		      signature);
	read_constant(vm, pool, pool + layout->pool_source_file, source);
	if (memory->failed || !*class || !*name || *signature != '(')
		return NULL;
	file = format_file(class, source);
	function = format_function(class, name);
	parameters = format_parameters(signature);
	return urs_frame_name_new(&(struct urs_frame_name){
		URS_LANGUAGE_JAVA, function, parameters, file, line, line });
}

static u32 read_signed(const struct urs_jvm *vm, struct urs_cursor *cursor)
{
	u32 coded = urs_jvm_unsigned5(vm, cursor);

	return (coded >> 1) ^ -(coded & 1);
}

/* The table follows the bytecode, and ends with a 0. */
static void read_lines(struct urs_jvm *vm, struct urs_jvm_method *method)
{
	u64 at = method->bytecode + method->bytecode_size;
	struct urs_jvm_line line = {};

	while (method->lines.count < LINES_MAX) {
		u8 step = urs_jvm_number(&vm->memory, at++, 1);
		u8 bytes[LONG_STEP_BYTES];
		struct urs_cursor cursor =
			urs_cursor_over(bytes, sizeof(bytes));

		if (!step)
			return;
		if (step == LONG_STEP) {
			urs_jvm_read(&vm->memory, at, bytes, sizeof(bytes));
			line.index += read_signed(vm, &cursor);
			line.line += read_signed(vm, &cursor);
			at += cursor.at - bytes;
		} else {
			line.index += step >> 3;
			line.line += step & 7;
		}
		*urs_vec_push(&method->lines) = line;
	}
}

/* The entries need not be in order. */
static u32 line_at(const struct urs_jvm_method *method, u32 index)
{
	struct urs_jvm_line best = {};

	urs_vec_for_each(line, &method->lines)
		if (line->index <= index && line->index >= best.index)
			best = *line;
	return best.line;
}

void urs_jvm_method_free(struct urs_jvm_method *method)
{
	urs_frame_name_unref(method->name);
	urs_map_for_each(slot, &method->names)
		urs_frame_name_unref(slot->pointer);
	urs_map_free(&method->names);
	urs_vec_free(&method->lines);
	free(method);
}

static struct urs_jvm_method *read_method(struct urs_jvm *vm, u64 address)
{
	const struct urs_jvm_layout *layout = &vm->layout;
	struct urs_jvm_memory *memory = &vm->memory;
	struct urs_jvm_method *method = urs_new(struct urs_jvm_method);
	u64 constant = urs_jvm_word(memory, address + layout->method_const);

	method->bytecode = constant + layout->const_method_size;
	method->bytecode_size =
		urs_jvm_number(memory, constant + layout->const_code_size, 2);
	if (urs_jvm_number(memory, constant + layout->const_flags, 1) &
	    HAS_LINE_TABLE)
		read_lines(vm, method);
	method->name = read_name(vm, constant, line_at(method, 0));
	if (method->name)
		return method;
	urs_jvm_method_free(method);
	return NULL;
}

static bool is_same(const struct urs_jvm_method *a,
		    const struct urs_jvm_method *b)
{
	return a->bytecode == b->bytecode &&
	       a->bytecode_size == b->bytecode_size &&
	       a->name->line == b->name->line &&
	       !strcmp(a->name->function, b->name->function) &&
	       !strcmp(a->name->parameters, b->name->parameters);
}

struct urs_jvm_method *urs_jvm_method_at(struct urs_jvm *vm, u64 address)
{
	struct urs_jvm_method *old = urs_map_get_pointer(&vm->methods, address);
	struct urs_jvm_method *method;

	if (old && (urs_jvm_is_current(vm, &old->lifetime) || vm->memory.error))
		return old;
	if (address % sizeof(u64))
		return NULL;
	urs_jvm_begin_entry(vm);
	method = read_method(vm, address);
	if (!method)
		return old;
	if (old && is_same(old, method)) {
		urs_jvm_method_free(method);
		urs_jvm_extend_lifetime(vm, &old->lifetime);
		return old;
	}
	if (old)
		*urs_vec_push(&vm->old_methods) = old;
	urs_jvm_set_lifetime(vm, &method->lifetime);
	urs_map_set_pointer(&vm->methods, address, method);
	vm->bytes += sizeof(*method) + urs_frame_name_size(method->name) +
		     method->lines.capacity * sizeof(struct urs_jvm_line);
	return method;
}

struct urs_frame_name *urs_jvm_method_name(struct urs_jvm *vm,
					   struct urs_jvm_method *method,
					   u32 index)
{
	struct urs_frame_name fields = {
		URS_LANGUAGE_JAVA,	  method->name->function,
		method->name->parameters, method->name->file,
		line_at(method, index),	  method->name->line,
	};
	struct urs_frame_name *name;

	if (fields.line == fields.start_line)
		return method->name;
	name = urs_map_get_pointer(&method->names, fields.line);
	if (!name) {
		name = urs_frame_name_new(&fields);
		urs_map_set_pointer(&method->names, fields.line, name);
		vm->bytes += urs_frame_name_size(name);
	}
	return name;
}
