// SPDX-License-Identifier: GPL-2.0
#include "symbols/code.h"

#include <errno.h>

#include "base/error.h"
#include "base/text.h"
#include "object/content.h"
#include "symbols/names.h"

struct urs_code {
	struct urs_objects *objects;
	struct urs_object *object;
	struct urs_elf *elf;
	struct urs_segments segments;
	struct urs_names *names;
	struct urs_name found[URS_INLINE_DEPTH_MAX];
};

static void parse_build_id(const char *hex, struct urs_build_id *id)
{
	for (; hex[0] && hex[1] && id->size < URS_BUILD_ID_MAX; hex += 2) {
		const char digits[] = { hex[0], hex[1], '\0' };

		id->bytes[id->size++] = strtoul(digits, NULL, 16);
	}
}

/* Returns the file that "OUTER@0xBASE" names if it is of that build, or NULL. */
static struct urs_object *find_embedded(struct urs_objects *objects,
					const struct urs_file_ref *file)
{
	urs_autofree char *path = urs_strdup(file->path);
	struct urs_file_ref outer_file = { .path = path };
	struct urs_object *outer, *inner;
	char *suffix = strrchr(path, '@');

	if (!suffix || !urs_text_starts_with(suffix, "@0x"))
		return NULL;
	*suffix = '\0';
	outer = urs_objects_get(objects, &outer_file);
	inner = urs_object_get_embedded(outer, strtoull(suffix + 1, NULL, 16));
	urs_object_unref(outer);
	if (inner &&
	    urs_image_has_build_id(urs_object_image(inner), &file->build_id))
		return inner;
	urs_object_unref(inner);
	return NULL;
}

static int open_object(struct urs_code *code, const char *path,
		       const char *build_id)
{
	urs_autofree char *name = urs_strdup(path);
	struct urs_file_ref file = { .path = name };
	int error;

	if (urs_text_ends_with(name, URS_DELETED))
		name[strlen(name) - strlen(URS_DELETED)] = '\0';
	parse_build_id(build_id, &file.build_id);
	code->object = find_embedded(code->objects, &file) ?:
			       urs_objects_get(code->objects, &file);
	error = urs_object_check(code->object);
	if (error)
		return error;
	code->elf = urs_elf_open(urs_object_image(code->object));
	if (!code->elf)
		return urs_fail(-ENOEXEC, "%s: not an ELF file", path);
	return 0;
}

int urs_code_open(const char *path, const char *build_id,
		  struct urs_code **result)
{
	struct urs_code *code = urs_new(struct urs_code);
	int error;

	code->objects = urs_objects_new();
	error = open_object(code, path, build_id);
	if (error) {
		urs_code_free(code);
		return error;
	}
	urs_elf_segments(code->elf, &code->segments);
	code->names = urs_names_new(code->object, false);
	*result = code;
	return 0;
}

void urs_code_free(struct urs_code *code)
{
	if (!code)
		return;
	if (code->names)
		urs_names_free(code->names);
	urs_vec_free(&code->segments.list);
	urs_elf_close(code->elf);
	urs_object_unref(code->object);
	urs_objects_free(code->objects);
	free(code);
}

enum urs_machine urs_code_machine(const struct urs_code *code)
{
	switch (code->elf->header.e_machine) {
	case EM_386:
		return URS_MACHINE_I386;
	case EM_AARCH64:
		return URS_MACHINE_ARM64;
	case EM_ARM:
		return URS_MACHINE_ARM;
	default:
		return URS_MACHINE_X86_64;
	}
}

int urs_code_function(struct urs_code *code, u64 start, const u8 **bytes,
		      size_t *size)
{
	const struct urs_image *image = code->elf->image;
	u64 length = urs_names_function_size(code->names, code->object, start),
	    offset;

	if (!length ||
	    !urs_segments_to_offset(&code->segments, start, &offset) ||
	    offset >= image->size)
		return urs_fail(
			-ENOENT,
			"%s: no symbol or unwind information covers the code at 0x%llx",
			urs_object_path(code->object), start);
	*bytes = image->bytes + offset;
	*size = urs_min(length, image->size - offset);
	return 0;
}

void urs_code_symbolize(struct urs_code *code, u64 address,
			struct urs_symbol *symbol)
{
	urs_symbol_init(symbol, urs_object_path(code->object), address,
			code->found);
	urs_names_lookup(code->names, code->object, NULL, code->found, symbol);
}
