// SPDX-License-Identifier: GPL-2.0
/* The header of a line table: how to run its program, and its files. */
#include <dwarf.h>
#include <errno.h>

#include "symbols/dwarf/line_table.h"

#define FILES_MAX 65536

struct header {
	struct urs_cursor in;
	const struct urs_line_sections *sections;
	bool is_64_bit; /* offsets have 64 bits */
};

static u64 read_offset(struct urs_cursor *in, bool is_64_bit)
{
	return is_64_bit ? urs_cursor_u64(in) : urs_cursor_u32(in);
}

static struct urs_cursor take_part(struct urs_cursor *in, u64 size)
{
	const void *bytes = urs_cursor_take(in, size);

	return urs_cursor_over(bytes, bytes ? size : 0);
}

static const char *read_string_in(struct header *header,
				  struct urs_cursor section)
{
	urs_cursor_take(&section, read_offset(&header->in, header->is_64_bit));
	return urs_cursor_string(&section);
}

/* A value is a number or a text, by its form. */
static u64 read_value(struct header *header, u64 form, const char **text)
{
	struct urs_cursor *in = &header->in;

	switch (form) {
	case DW_FORM_string:
		*text = urs_cursor_string(in);
		return 0;
	case DW_FORM_strp:
		*text = read_string_in(header, header->sections->strings);
		return 0;
	case DW_FORM_line_strp:
		*text = read_string_in(header, header->sections->line_strings);
		return 0;
	case DW_FORM_udata:
		return urs_cursor_uleb(in);
	case DW_FORM_data1:
		return urs_cursor_u8(in);
	case DW_FORM_data2:
		return urs_cursor_u16(in);
	case DW_FORM_data4:
		return urs_cursor_u32(in);
	case DW_FORM_data8:
		return urs_cursor_u64(in);
	case DW_FORM_data16:
		urs_cursor_take(in, 16);
		return 0;
	case DW_FORM_block:
		urs_cursor_take(in, urs_cursor_uleb(in));
		return 0;
	default:
		urs_cursor_fail(in);
		return 0;
	}
}

/* In DWARF 5, a list starts by saying what each of its entries holds. */
struct layout {
	struct urs_cursor fields;
	u8 nr_fields;
	u64 count;
};

static struct layout read_layout(struct urs_cursor *in)
{
	struct layout layout = { .nr_fields = urs_cursor_u8(in) };

	layout.fields = *in;
	for (int i = 0; i < 2 * layout.nr_fields; i++)
		urs_cursor_uleb(in);
	layout.count = urs_cursor_uleb(in);
	if (layout.count > FILES_MAX)
		urs_cursor_fail(in);
	return layout;
}

static struct urs_line_file read_entry(struct header *header,
				       const struct layout *layout)
{
	struct urs_cursor fields = layout->fields;
	struct urs_line_file entry = { .name = "" };

	for (int i = 0; i < layout->nr_fields; i++) {
		u64 content = urs_cursor_uleb(&fields);
		const char *text = "";
		u64 number =
			read_value(header, urs_cursor_uleb(&fields), &text);

		if (content == DW_LNCT_path)
			entry.name = text;
		else if (content == DW_LNCT_directory_index)
			entry.folder = number;
	}
	return entry;
}

static void read_lists(struct urs_line_table *table, struct header *header)
{
	struct layout layout = read_layout(&header->in);

	while (layout.count-- && !header->in.failed)
		*urs_vec_push(&table->folders) = read_entry(header, &layout);
	layout = read_layout(&header->in);
	while (layout.count-- && !header->in.failed)
		*urs_vec_push(&table->files) = read_entry(header, &layout);
}

/* Before DWARF 5, both lists count from 1 and end with an empty name. */
static void read_old_lists(struct urs_line_table *table, struct urs_cursor *in,
			   const char *folder)
{
	struct urs_line_file entry = { .name = folder ? folder : "" };

	do {
		*urs_vec_push(&table->folders) = entry;
		entry.name = urs_cursor_string(in);
	} while (*entry.name && table->folders.count < FILES_MAX);
	*urs_vec_push(&table->files) = (struct urs_line_file){ .name = "" };
	while (table->files.count < FILES_MAX) {
		entry.name = urs_cursor_string(in);
		if (!*entry.name)
			break;
		entry.folder = urs_cursor_uleb(in);
		urs_cursor_uleb(in); /* time */
		urs_cursor_uleb(in); /* size */
		*urs_vec_push(&table->files) = entry;
	}
}

static void read_parameters(struct urs_line_table *table, struct urs_cursor *in)
{
	table->address_step = urs_cursor_u8(in);
	if (table->version >= 4)
		urs_cursor_u8(in); /* operations in an instruction */
	urs_cursor_u8(in); /* whether rows are statements */
	table->line_base = (s8)urs_cursor_u8(in);
	table->line_range = urs_cursor_u8(in);
	table->opcode_base = urs_cursor_u8(in);
	table->operand_counts = urs_cursor_take(in, table->opcode_base - 1ULL);
}

int urs_line_table_open(struct urs_line_table *table,
			const struct urs_line_sections *sections, u64 offset,
			const char *folder)
{
	struct header header = { .sections = sections };
	struct urs_cursor in = sections->lines;
	u64 size;

	urs_cursor_take(&in, offset);
	size = urs_cursor_u32(&in);
	header.is_64_bit = size == UINT32_MAX;
	in = take_part(&in, header.is_64_bit ? urs_cursor_u64(&in) : size);
	*table = (struct urs_line_table){ .version = urs_cursor_u16(&in) };
	if (table->version >= 5)
		urs_cursor_u16(&in); /* sizes of an address and a segment */
	header.in = take_part(&in, read_offset(&in, header.is_64_bit));
	table->program = in;
	read_parameters(table, &header.in);
	if (table->version >= 5)
		read_lists(table, &header);
	else
		read_old_lists(table, &header.in, folder);
	if (!header.in.failed && table->line_range && table->version >= 2 &&
	    table->version <= 5 && urs_cursor_left(&in) <= UINT32_MAX)
		return 0;
	urs_line_table_close(table);
	return -EINVAL;
}

void urs_line_table_close(struct urs_line_table *table)
{
	urs_vec_for_each(file, &table->files)
		free(file->path);
	free(table->files.items);
	free(table->folders.items);
	free(table->ranges.list.items);
	free(table->checkpoints.items);
	*table = (struct urs_line_table){};
}

static char *put_in_folder(const char *folder, char *path)
{
	char *longer;

	if (path[0] == '/' || !*folder || !strcmp(folder, "."))
		return path;
	longer = urs_format("%.4096s/%s", folder,
			    strncmp(path, "./", 2) ? path : path + 2);
	free(path);
	return longer;
}

const char *urs_line_table_path(struct urs_line_table *table, u64 file)
{
	const struct urs_line_file *folders = table->folders.items;
	struct urs_line_file *entry;

	if (file >= table->files.count)
		return NULL;
	entry = &table->files.items[file];
	if (entry->path || !*entry->name ||
	    entry->folder >= table->folders.count)
		return entry->path;
	entry->path = put_in_folder(folders[entry->folder].name,
				    urs_format("%.4096s", entry->name));
	/* The first folder is the one that the compiler ran in. */
	if (entry->folder && folders[0].name[0] == '/')
		entry->path = put_in_folder(folders[0].name, entry->path);
	return entry->path;
}

size_t urs_line_table_memory(const struct urs_line_table *table)
{
	return (table->folders.capacity + table->files.capacity) *
		       sizeof(struct urs_line_file) +
	       table->checkpoints.capacity *
		       sizeof(struct urs_line_checkpoint) +
	       urs_ranges_memory(&table->ranges);
}
