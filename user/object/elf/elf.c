// SPDX-License-Identifier: GPL-2.0
#include "object/elf/elf.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <pthread.h>

#include "base/cursor.h"
#include "base/guard.h"

#define SEGMENTS_MAX 1024

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define ELFDATA_NATIVE ELFDATA2LSB
#else
#define ELFDATA_NATIVE ELFDATA2MSB
#endif

static bool contains(const struct urs_image *image, u64 offset, u64 size)
{
	return offset <= image->size && size <= image->size - offset;
}

/* Reads the offset and size of the section table from the ELF header. */
static void find_section_table(const struct urs_image *image, const u8 *view,
			       u64 *offset, u64 *size)
{
	bool is_64_bit = view[EI_CLASS] == ELFCLASS64;
	const Elf64_Ehdr *header64 = (const void *)view;
	const Elf32_Ehdr *header32 = (const void *)view;
	u64 count = is_64_bit ? header64->e_shnum : header32->e_shnum;
	size_t entry = is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);

	*offset = is_64_bit ? header64->e_shoff : header32->e_shoff;
	/* A count too large for e_shnum is stored in the size of section 0. */
	if (!count && *offset && contains(image, *offset, entry)) {
		struct urs_cursor first =
			urs_cursor_over(view + *offset, entry);

		urs_cursor_take(&first, is_64_bit ?
						offsetof(Elf64_Shdr, sh_size) :
						offsetof(Elf32_Shdr, sh_size));
		count = is_64_bit ? urs_cursor_u64(&first) :
				    urs_cursor_u32(&first);
	}
	*size = count <= URS_ELF_SECTIONS_MAX ? count * entry : UINT64_MAX;
}

static void drop_section_table(u8 *view)
{
	if (view[EI_CLASS] == ELFCLASS64) {
		((Elf64_Ehdr *)view)->e_shoff = 0;
		((Elf64_Ehdr *)view)->e_shnum = 0;
	} else {
		((Elf32_Ehdr *)view)->e_shoff = 0;
		((Elf32_Ehdr *)view)->e_shnum = 0;
	}
}

/*
 * libelf writes to the section headers of a file in memory, and trusts what
 * it has checked once. So each handle has its own copy of those pages.
 */
static int detach_headers(struct urs_elf *elf)
{
	const struct urs_image *image = elf->image;
	u64 offset, size;

	if (urs_guard_detach(elf->view, image->bytes, 0, sizeof(Elf64_Ehdr)))
		return -ENOMEM;
	find_section_table(image, elf->view, &offset, &size);
	if (size && contains(image, offset, size) && offset % sizeof(u32) == 0)
		return urs_guard_detach(elf->view, image->bytes, offset, size);
	elf->lost_sections = size != 0;
	drop_section_table(elf->view);
	return 0;
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

struct urs_elf *urs_elf_open(struct urs_image *image)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct urs_elf *elf;

	if (!image || image->size < sizeof(Elf64_Ehdr) ||
	    memcmp(image->bytes, ELFMAG, SELFMAG) != 0 ||
	    image->bytes[EI_DATA] != ELFDATA_NATIVE)
		return NULL;
	pthread_once(&once, start_libelf);
	elf = urs_new(struct urs_elf);
	elf->image = urs_image_ref(image);
	if (!urs_guard_duplicate(image->bytes, image->size, &elf->view) &&
	    !detach_headers(elf))
		elf->elf = elf_memory(elf->view, image->size);
	if (elf->elf && gelf_getehdr(elf->elf, &elf->header))
		return elf;
	urs_elf_close(elf);
	return NULL;
}

struct urs_elf *urs_elf_adopt(struct urs_image *image)
{
	struct urs_elf *elf = urs_elf_open(image);

	urs_image_unref(image);
	return elf;
}

void urs_elf_close(struct urs_elf *elf)
{
	if (!elf)
		return;
	elf_end(elf->elf);
	urs_vec_for_each(buffer, &elf->buffers)
		free(*buffer);
	urs_vec_free(&elf->buffers);
	if (elf->view)
		urs_guard_unmap(elf->view);
	urs_image_unref(elf->image);
	free(elf);
}

static bool get_segment(const struct urs_elf *elf, int index, GElf_Phdr *header)
{
	return index < SEGMENTS_MAX && gelf_getphdr(elf->elf, index, header);
}

bool urs_elf_segment(const struct urs_elf *elf, u32 type, GElf_Phdr *header)
{
	for (int i = 0; get_segment(elf, i, header); i++)
		if (header->p_type == type)
			return true;
	return false;
}

bool urs_elf_is_cut(const struct urs_elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; get_segment(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD &&
		    !contains(elf->image, segment.p_offset, segment.p_filesz))
			return true;
	return elf->lost_sections;
}

void urs_elf_build_id(const struct urs_elf *elf, struct urs_build_id *id)
{
	const void *bytes = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(elf->elf, &bytes);

	urs_build_id_set(id, bytes, size > 0 ? size : 0);
}

static void add_segments(const struct urs_elf *elf, bool executable,
			 struct urs_segments *segments)
{
	GElf_Phdr header;

	for (int i = 0; get_segment(elf, i, &header); i++)
		if (header.p_type == PT_LOAD &&
		    !!(header.p_flags & PF_X) == executable)
			*urs_vec_push(&segments->list) = (struct urs_segment){
				.offset = header.p_offset,
				.address = header.p_vaddr,
				.size = header.p_filesz,
				.executable = executable,
			};
}

void urs_elf_segments(const struct urs_elf *elf, struct urs_segments *segments)
{
	add_segments(elf, true, segments);
	add_segments(elf, false, segments);
}

bool urs_segments_to_address(const struct urs_segments *segments, u64 offset,
			     u64 *address)
{
	urs_vec_for_each(segment, &segments->list) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

bool urs_segments_to_offset(const struct urs_segments *segments, u64 address,
			    u64 *offset)
{
	urs_vec_for_each(segment, &segments->list) {
		if (address - segment->address < segment->size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}
