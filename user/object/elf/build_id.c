// SPDX-License-Identifier: GPL-2.0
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

void urs_build_id_set(struct urs_build_id *id, const void *bytes, size_t size)
{
	*id = (struct urs_build_id){ .size = urs_min(size, URS_BUILD_ID_MAX) };
	if (size)
		memcpy(id->bytes, bytes, id->size);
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
