// SPDX-License-Identifier: GPL-2.0
#include "maps/moved_text.h"

#include <fcntl.h>

#include "base/file.h"
#include "object/content.h"
#include "source/tracking/proc_scan.h"

#define COMPARED_BYTES (16 * KIB)
#define MAPS_MAX (256 * MIB)
/* Segments are aligned to huge pages at most. */
#define SEGMENT_GAP_MAX (2 * MIB)

enum comparison {
	DIFFERENT,
	SAME,
	UNKNOWN, /* the memory cannot be read, or has not been filled yet */
};

/* Breakpoints and hot patches may have changed a few bytes. */
static enum comparison compare_with_file(u32 pid,
					 const struct urs_mapping *mapping)
{
	const struct urs_image *image = urs_object_image(mapping->object);
	urs_autofree char *path = urs_format("/proc/%u/mem", pid);
	urs_autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t size, filled = 0, same = 0;
	u8 memory[COMPARED_BYTES];

	if (!image || mapping->offset >= image->size)
		return DIFFERENT;
	size = urs_min(urs_min(mapping->end - mapping->start, sizeof(memory)),
		       image->size - mapping->offset);
	if (pread(fd, memory, size, (off_t)mapping->start) != (ssize_t)size)
		return UNKNOWN;
	for (size_t i = 0; i < size; i++) {
		u8 byte = image->bytes[mapping->offset + i];

		filled += memory[i] != 0;
		same += memory[i] && memory[i] == byte;
	}
	if (!filled)
		return UNKNOWN;
	return same * 10 >= filled * 9 ? SAME : DIFFERENT;
}

static struct urs_mapping clip(struct urs_mapping mapping, u64 start, u64 end)
{
	start = urs_max(start, mapping.start);
	mapping.offset = urs_mapping_offset(&mapping, start);
	mapping.start = start;
	mapping.end = urs_min(end, mapping.end);
	return mapping;
}

static void add(struct urs_moved_text *moved, const struct urs_mapping *mapping)
{
	urs_object_ref(mapping->object);
	*urs_vec_push(&moved->mappings) = *mapping;
}

void urs_moved_text_find(const struct urs_space *space,
			 const struct urs_mapping *anonymous, u32 pid,
			 const struct urs_object *executable,
			 struct urs_moved_text *moved)
{
	for (u32 i = urs_space_search(space, anonymous->start);
	     i < space->count && space->mappings[i].start < anonymous->end;
	     i++) {
		struct urs_mapping old = clip(space->mappings[i],
					      anonymous->start, anonymous->end);
		enum comparison result;

		if (!urs_mapping_is_file(&old))
			continue;
		result = compare_with_file(pid, &old);
		if (result == SAME ||
		    (result == UNKNOWN && old.object == executable))
			add(moved, &old);
	}
}

/* A line of /proc/PID/maps. */
struct region {
	struct urs_file_ref file;
	u64 offset;
	bool is_code;
};

/* Tries the file's code segments at the addresses that the load @bias gives. */
static void try_bias(struct urs_object *object,
		     const struct urs_segments *segments, u64 bias,
		     const struct urs_file_ref *anonymous,
		     struct urs_moved_text *moved)
{
	urs_vec_for_each(segment, &segments->list) {
		struct urs_mapping code = { bias + segment->address,
					    bias + segment->address +
						    segment->size,
					    segment->offset, object };

		code = clip(code, anonymous->start, anonymous->end);
		if (segment->executable && code.start < code.end &&
		    compare_with_file(anonymous->pid, &code) == SAME)
			add(moved, &code);
	}
}

/* The file's other segments stay mapped beside the copy, and tell its bias. */
static void try_neighbour(struct urs_objects *objects,
			  const struct region *neighbour,
			  const struct urs_file_ref *anonymous,
			  struct urs_moved_text *moved)
{
	u64 page_size = sysconf(_SC_PAGESIZE);
	struct urs_segments segments = {};
	struct urs_object *object;
	struct urs_elf *elf;

	if (!neighbour->file.path)
		return;
	object = urs_objects_get(objects, &neighbour->file);
	elf = urs_elf_open(urs_object_image(object));
	if (elf)
		urs_elf_segments(elf, &segments);
	urs_vec_for_each(segment, &segments.list)
		if (neighbour->offset + page_size > segment->offset &&
		    neighbour->offset < segment->offset + segment->size)
			try_bias(object, &segments,
				 neighbour->file.start -
					 (segment->address - segment->offset +
					  neighbour->offset),
				 anonymous, moved);
	urs_vec_free(&segments.list);
	urs_elf_close(elf);
	urs_object_unref(object);
}

static bool is_anonymous_code(const struct region *region)
{
	return region->is_code &&
	       (!region->file.path ||
		urs_path_is_shared_memory(region->file.path));
}

void urs_moved_text_scan(struct urs_objects *objects, u32 pid,
			 struct urs_moved_text *moved)
{
	urs_autofree char *path = urs_format("/proc/%u/maps", pid);
	urs_autofree char *text = NULL;
	struct region last = {};
	char *line;

	if (urs_read_file(path, MAPS_MAX, &text, NULL))
		return;
	for (char *rest = text; (line = strsep(&rest, "\n"));) {
		struct region next = { .file.pid = pid };

		if (!urs_proc_parse_mapping(line, &next.file, &next.offset,
					    &next.is_code))
			continue;
		if (next.file.start - last.file.end <= SEGMENT_GAP_MAX) {
			if (is_anonymous_code(&next))
				try_neighbour(objects, &last, &next.file,
					      moved);
			if (is_anonymous_code(&last))
				try_neighbour(objects, &next, &last.file,
					      moved);
		}
		/* Skip the inaccessible padding between segments. */
		if (next.file.path || !strstr(line, " ---p "))
			last = next;
	}
}

void urs_moved_text_free(struct urs_moved_text *moved)
{
	urs_vec_for_each(mapping, &moved->mappings)
		urs_object_unref(mapping->object);
	urs_vec_free(&moved->mappings);
}
