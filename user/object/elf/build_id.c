// SPDX-License-Identifier: GPL-2.0
#include "base/cursor.h"
#include "object/elf/elf.h"

/* Old recordings pad a short ID with zeroes, so the sizes need not agree. */
bool urs_build_id_equal(const struct urs_build_id *a,
			const struct urs_build_id *b)
{
	for (size_t i = 0; i < URS_BUILD_ID_MAX; i++)
		if ((i < a->size ? a->bytes[i] : 0) !=
		    (i < b->size ? b->bytes[i] : 0))
			return false;
	return true;
}

static void skip_padding(struct urs_cursor *cursor, const u8 *start,
			 size_t align)
{
	size_t padding = -(size_t)(cursor->at - start) & (align - 1);

	urs_cursor_take(cursor, urs_min(padding, urs_cursor_left(cursor)));
}

void urs_build_id_from_notes(const void *notes, size_t size, size_t align,
			     struct urs_build_id *id)
{
	struct urs_cursor cursor = urs_cursor_over(notes, size);

	while (urs_cursor_left(&cursor)) {
		const void *name, *value;
		Elf32_Nhdr note;

		urs_cursor_read(&cursor, &note, sizeof(note));
		name = urs_cursor_take(&cursor, note.n_namesz);
		skip_padding(&cursor, notes, align);
		value = urs_cursor_take(&cursor, note.n_descsz);
		skip_padding(&cursor, notes, align);
		if (!name || !value || note.n_type != NT_GNU_BUILD_ID ||
		    note.n_namesz != sizeof(ELF_NOTE_GNU) ||
		    memcmp(name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) != 0)
			continue;
		id->size = urs_min(note.n_descsz, URS_BUILD_ID_MAX);
		memcpy(id->bytes, value, id->size);
		return;
	}
}

bool urs_image_has_build_id(struct urs_image *image,
			    const struct urs_build_id *id)
{
	struct urs_elf *elf = urs_elf_open(image);
	struct urs_build_id found;

	if (!elf)
		return false;
	urs_elf_build_id(elf, &found);
	urs_elf_close(elf);
	return urs_build_id_equal(&found, id);
}

struct urs_image *urs_image_if_build_id(struct urs_image *image,
					const struct urs_build_id *id)
{
	if (urs_image_has_build_id(image, id))
		return image;
	urs_image_unref(image);
	return NULL;
}
