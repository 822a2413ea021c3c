// SPDX-License-Identifier: GPL-2.0
#include "unwind/binary.h"

#include <errno.h>

#include "base/clock.h"

static const struct urs_arch *arch_of_file(const GElf_Ehdr *header)
{
	return urs_arch_of_elf(header->e_machine,
			       header->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4);
}

struct urs_bytes urs_binary_segment(const struct urs_binary *binary,
				    u64 address)
{
	const struct urs_image *image = binary->elf->image;

	urs_vec_for_each(segment, &binary->segments.list) {
		if (address - segment->address >= segment->size ||
		    segment->offset > image->size)
			continue;
		return (struct urs_bytes){
			.start = image->bytes + segment->offset,
			.size = urs_min(segment->size,
					image->size - segment->offset),
			.address = segment->address,
		};
	}
	return (struct urs_bytes){};
}

struct urs_bytes urs_binary_bytes_from(const struct urs_binary *binary,
				       u64 address)
{
	struct urs_bytes segment = urs_binary_segment(binary, address);
	const u8 *start = urs_bytes_at(&segment, address, 1);

	if (!start)
		return (struct urs_bytes){};
	return (struct urs_bytes){
		.start = start,
		.size = urs_min(segment.start + segment.size - start,
				URS_CFI_MAX_SIZE),
		.address = address,
	};
}

static struct urs_bytes section_bytes(struct urs_elf *elf, const char *name)
{
	GElf_Shdr header = {};
	Elf_Data *data =
		urs_elf_section_data(elf, urs_elf_section(elf, name, &header));

	if (!data || !data->d_buf || data->d_size > URS_CFI_MAX_SIZE)
		return (struct urs_bytes){};
	return (struct urs_bytes){ data->d_buf, data->d_size, header.sh_addr };
}

static bool find_segment(const struct urs_binary *binary, u32 type,
			 struct urs_bytes *bytes)
{
	GElf_Phdr segment;

	if (!urs_elf_segment(binary->elf, type, &segment) || !segment.p_filesz)
		return false;
	*bytes = urs_binary_bytes_from(binary, segment.p_vaddr);
	bytes->size = urs_min(bytes->size, segment.p_filesz);
	return true;
}

static void warn_of_section(struct urs_binary *binary, const char *name)
{
	urs_object_warn(binary->object,
			"%s is damaged: stacks through this file may be cut",
			name);
}

static void read_eh_frame(struct urs_binary *binary)
{
	struct urs_cfi *cfi = &binary->eh_frame;
	struct urs_bytes header, section;
	u64 address;

	*cfi = (struct urs_cfi){ .arch = binary->arch, .is_eh_frame = true };
	if (find_segment(binary, PT_GNU_EH_FRAME, &header)) {
		if (urs_cfi_read_header(cfi, &header, &address))
			warn_of_section(binary, ".eh_frame_hdr");
		else
			cfi->section = urs_binary_bytes_from(binary, address);
	}
	if (cfi->count && cfi->section.size)
		return;
	section = section_bytes(binary->elf, ".eh_frame");
	if (section.size)
		cfi->section = section;
	urs_cfi_build_table(cfi, cfi->section.address);
	if (cfi->damaged)
		warn_of_section(binary, ".eh_frame");
}

static void read_sframe(struct urs_binary *binary)
{
	struct urs_bytes bytes;
	int error;

	if (!find_segment(binary, URS_PT_GNU_SFRAME, &bytes))
		bytes = section_bytes(binary->elf, ".sframe");
	error = bytes.size ?
			urs_sframe_init(&binary->sframe, binary->arch, &bytes) :
			0;
	/* Beside .eh_frame it only repeats the rules. */
	if (error == -EINVAL && !binary->eh_frame.count)
		warn_of_section(binary, ".sframe");
}

static void read_debug_frame(struct urs_binary *binary)
{
	struct urs_cfi *cfi = &binary->debug_frame;

	cfi->arch = binary->arch;
	cfi->section = section_bytes(binary->elf, ".debug_frame");
	if (!cfi->section.size)
		binary->debug_elf = urs_object_open_debug(binary->object);
	if (binary->debug_elf)
		cfi->section = section_bytes(binary->debug_elf, ".debug_frame");
	if (binary->debug_elf && !cfi->section.size) {
		urs_elf_close(binary->debug_elf);
		binary->debug_elf = NULL;
	}
	urs_cfi_build_table(cfi, binary->segments.list.items[0].address);
	if (cfi->damaged)
		warn_of_section(binary, ".debug_frame");
}

static const struct urs_cfi *debug_frame_of(struct urs_binary *binary)
{
	pthread_mutex_lock(&binary->lock);
	if (!binary->debug_frame_read)
		read_debug_frame(binary);
	binary->debug_frame_read = true;
	pthread_mutex_unlock(&binary->lock);
	return &binary->debug_frame;
}

struct urs_bytes urs_binary_section(struct urs_binary *binary, const char *name)
{
	return section_bytes(binary->elf, name);
}

const struct urs_runtime_file *
urs_binary_runtime(struct urs_binary *binary,
		   const struct urs_runtime *const *runtimes)
{
	if (!runtimes)
		return NULL;
	if (__atomic_load_n(&binary->runtime_read, __ATOMIC_ACQUIRE))
		return binary->runtime;
	pthread_mutex_lock(&binary->lock);
	for (; !binary->runtime_read && !binary->runtime && *runtimes;
	     runtimes++)
		if ((*runtimes)->open)
			binary->runtime = (*runtimes)->open(binary);
	__atomic_store_n(&binary->runtime_read, true, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&binary->lock);
	return binary->runtime;
}

struct urs_range urs_binary_symbol(struct urs_binary *binary, u64 address)
{
	pthread_mutex_lock(&binary->lock);
	if (!binary->symbols_read)
		urs_symbol_bounds_read(binary->elf, &binary->symbols);
	binary->symbols_read = true;
	pthread_mutex_unlock(&binary->lock);
	return urs_symbol_bounds_find(&binary->symbols, address);
}

static void destroy_binary(void *data)
{
	struct urs_binary *binary = data;

	if (!binary)
		return;
	if (binary->runtime)
		binary->runtime->runtime->close(binary->runtime);
	urs_cfi_free(&binary->eh_frame);
	urs_cfi_free(&binary->debug_frame);
	urs_vec_free(&binary->symbols.list);
	urs_vec_free(&binary->segments.list);
	if (binary->debug_elf)
		urs_elf_close(binary->debug_elf);
	urs_elf_close(binary->elf);
	pthread_mutex_destroy(&binary->lock);
	free(binary);
}

static void *create_binary(struct urs_object *object)
{
	struct urs_elf *elf = urs_object_open(object);
	struct urs_binary *binary;

	if (!elf)
		return NULL;
	binary = urs_new(struct urs_binary);
	binary->object = object;
	binary->elf = elf;
	binary->arch = arch_of_file(&elf->header);
	pthread_mutex_init(&binary->lock, NULL);
	urs_elf_segments(elf, &binary->segments);
	if (!binary->arch || !binary->segments.list.count) {
		destroy_binary(binary);
		return NULL;
	}
	read_eh_frame(binary);
	read_sframe(binary);
	return binary;
}

/* Checks the file at most once per clock tick. */
static bool is_overwritten(struct urs_binary *binary)
{
	u64 now = urs_clock_read(CLOCK_MONOTONIC_COARSE);

	if (__atomic_load_n(&binary->checked_at, __ATOMIC_RELAXED) != now) {
		if (!urs_image_is_intact(binary->elf->image)) {
			__atomic_store_n(&binary->overwritten, true,
					 __ATOMIC_RELAXED);
			urs_object_warn(
				binary->object,
				"overwritten while in use: stacks end there");
		}
		__atomic_store_n(&binary->checked_at, now, __ATOMIC_RELAXED);
	}
	return __atomic_load_n(&binary->overwritten, __ATOMIC_RELAXED);
}

struct urs_binary *urs_binary_of(struct urs_object *object)
{
	struct urs_binary *binary =
		urs_object_data(object, create_binary, destroy_binary);

	return binary && !is_overwritten(binary) ? binary : NULL;
}

void urs_binary_warn(struct urs_binary *binary, const struct urs_cfi *cfi,
		     const struct urs_fde *fde)
{
	urs_object_warn(
		binary->object,
		"%s is damaged at offset %#llx: stacks through this file may be cut",
		cfi->is_eh_frame ? ".eh_frame" : ".debug_frame", fde->offset);
}

int urs_binary_find_fde(struct urs_binary *binary, u64 address,
			const struct urs_cfi **cfi, struct urs_fde *fde)
{
	int error;

	*cfi = &binary->eh_frame;
	error = urs_cfi_find(*cfi, address, fde);
	if (error == -ENOENT) {
		*cfi = debug_frame_of(binary);
		error = urs_cfi_find(*cfi, address, fde);
	}
	if (error == -EINVAL)
		urs_binary_warn(binary, *cfi, fde);
	if (error && (binary->eh_frame.damaged || (*cfi)->damaged))
		return -EINVAL;
	return error;
}
