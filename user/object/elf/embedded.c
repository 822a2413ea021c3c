// SPDX-License-Identifier: GPL-2.0
/* ELF files that are mapped straight from an archive or another program. */
#include <unistd.h>

#include "object/elf/elf.h"

/* How far before its code an embedded file's header is looked for. */
#define SEARCH_MAX (128 * MIB)

/* Whether an ELF file starts at @base, and has code in the page at @offset. */
static bool has_code_at(struct urs_image *image, u64 base, u64 offset,
			u64 page_size)
{
	struct urs_segments segments = {};
	struct urs_image *tail;
	struct urs_elf *elf;
	bool found = false;

	if (image->size - base < SELFMAG ||
	    memcmp(image->bytes + base, ELFMAG, SELFMAG) != 0 ||
	    urs_image_tail(image, base, &tail))
		return false;
	elf = urs_elf_adopt(tail);
	if (elf)
		urs_elf_segments(elf, &segments);
	urs_vec_for_each(segment, &segments.list)
		found |= segment->executable &&
			 offset - base + page_size > segment->offset &&
			 offset - base < segment->offset + segment->size;
	urs_vec_free(&segments.list);
	urs_elf_close(elf);
	return found;
}

u64 urs_elf_find_base(struct urs_image *image, u64 offset)
{
	u64 page_size = sysconf(_SC_PAGESIZE);

	if (offset >= image->size || has_code_at(image, 0, offset, page_size))
		return 0;
	for (u64 base = offset - offset % page_size;
	     base && offset - base < SEARCH_MAX; base -= page_size)
		if (has_code_at(image, base, offset, page_size))
			return base;
	return 0;
}
