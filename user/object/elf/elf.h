/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_ELF_ELF_H
#define URS_OBJECT_ELF_ELF_H

#include <gelf.h>

#include "base/vec.h"
#include "model/file_ref.h"
#include "object/io/image.h"

#define URS_ELF_SECTIONS_MAX 131072
/* Limits on the size of a compressed section once it is inflated. */
#define URS_ELF_DWARF_MAX (2 * GIB)
#define URS_ELF_INFLATED_MAX (32 * MIB)

/*
 * One reader's handle on an ELF file, for one thread at a time. It keeps the
 * image alive, and shares no state with other handles. The image's bytes may
 * be read from any thread; an offset into them needs a bounds check.
 */
struct urs_elf {
	Elf *elf;
	struct urs_image *image;
	GElf_Ehdr header;
	bool damaged; /* a section that was asked for could not be read */
	size_t inflated; /* bytes of memory that its sections take */

	bool lost_sections;
	void *view;
	URS_VEC(void *) buffers;
};

/* Returns NULL unless @image is an ELF file in this machine's byte order. */
struct urs_elf *urs_elf_open(struct urs_image *image);
/* The same, but takes over the reference to @image, which may be NULL. */
struct urs_elf *urs_elf_adopt(struct urs_image *image);
void urs_elf_close(struct urs_elf *elf);

/* Whether the file is shorter than its headers say. */
bool urs_elf_is_cut(const struct urs_elf *elf);
void urs_elf_build_id(const struct urs_elf *elf, struct urs_build_id *id);

/* Returns "" for a section without a name. */
const char *urs_elf_section_name(const struct urs_elf *elf, Elf_Scn *section);
/*
 * Returns the first section called @name that has contents, or NULL. @header is
 * optional.
 */
Elf_Scn *urs_elf_section(const struct urs_elf *elf, const char *name,
			 GElf_Shdr *header);
/* Returns the first section of @type, or NULL. */
Elf_Scn *urs_elf_section_of_type(const struct urs_elf *elf, u32 type,
				 GElf_Shdr *header);
/*
 * Returns a section's bytes, inflated if need be, or NULL. They are valid until
 * the handle is closed, and libdw sees the same bytes. @section may be NULL.
 */
Elf_Data *urs_elf_section_data(struct urs_elf *elf, Elf_Scn *section);

/* Makes libdw and the above see other bytes, which the caller keeps alive. */
void urs_elf_section_replace(Elf_Scn *section, void *bytes, size_t size);

static inline Elf_Data *urs_elf_named_data(struct urs_elf *elf,
					   const char *name)
{
	return urs_elf_section_data(elf, urs_elf_section(elf, name, NULL));
}

/* Finds the first program header of @type. */
bool urs_elf_segment(const struct urs_elf *elf, u32 type, GElf_Phdr *header);

struct urs_segment {
	u64 offset;
	u64 address;
	u64 size; /* in the file */
	bool executable;
};

struct urs_segments {
	URS_VEC(struct urs_segment) list; /* loadable ones, code first */
};

void urs_elf_segments(const struct urs_elf *elf, struct urs_segments *segments);
/* These two return false if no segment contains the offset or address. */
bool urs_segments_to_address(const struct urs_segments *segments, u64 offset,
			     u64 *address);
bool urs_segments_to_offset(const struct urs_segments *segments, u64 address,
			    u64 *offset);

/*
 * Returns where in @image the ELF file starts whose code is mapped from
 * @offset. That is 0 unless it is embedded, as in an uncompressed zip file.
 */
u64 urs_elf_find_base(struct urs_image *image, u64 offset);

/* Keeps the first URS_BUILD_ID_MAX bytes, as the kernel and perf do. */
void urs_build_id_set(struct urs_build_id *id, const void *bytes, size_t size);
bool urs_build_id_equal(const struct urs_build_id *a,
			const struct urs_build_id *b);
/* Whether @image is an ELF file with that build ID. */
bool urs_image_has_build_id(struct urs_image *image,
			    const struct urs_build_id *id);
/* Returns @image if it has that build ID; else drops it and returns NULL. */
struct urs_image *urs_image_if_build_id(struct urs_image *image,
					const struct urs_build_id *id);

#endif
