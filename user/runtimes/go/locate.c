// SPDX-License-Identifier: GPL-2.0
/*
 * Finds Go's table, and the runtime's "moduledata", which has the addresses that
 * the table's offsets count from. A stripped file has no symbol for either.
 */
#include "runtimes/go/locate.h"

#include <errno.h>

#include "unwind/binary.h"

/* Indexes of words in moduledata. */
#define MODULE_NAMES 1
#define MODULE_MAX_PC 21
#define MODULE_TEXT 22
#define MODULE_FUNCTION_DATA_1_18 38
#define MODULE_FUNCTION_DATA_1_20 40
#define MODULE_WORDS 48

struct locator {
	struct urs_binary *binary;
	struct urs_go_table *table;
	/* In a PIE, these hold the pointers: lld leaves 0 in the data, GNU ld anything. */
	struct urs_bytes relocations;
};

static bool is_go(struct urs_binary *binary)
{
	return urs_elf_section(binary->elf, ".go.buildinfo", NULL) ||
	       urs_elf_section(binary->elf, ".note.go.buildid", NULL);
}

/* An external linker merges a PIE's table into .data.rel.ro. */
static int find_table(struct urs_binary *binary, struct urs_go_table *table)
{
	struct urs_bytes bytes = urs_binary_section(binary, ".gopclntab");
	u8 step = binary->arch->word_size;

	if (!bytes.size)
		bytes = urs_binary_section(binary, ".data.rel.ro.gopclntab");
	if (bytes.size)
		return urs_go_table_init(table, binary->arch, &bytes);
	if (!is_go(binary))
		return -ENOENT;
	bytes = urs_binary_section(binary, ".data.rel.ro");
	for (; bytes.size > step; bytes.size -= step) {
		if (!urs_go_table_init(table, binary->arch, &bytes))
			return 0;
		bytes.start += step;
		bytes.address += step;
	}
	return -ENOTSUP;
}

static bool read_relocation(const struct locator *locator, u64 index,
			    Elf64_Rela *relocation)
{
	if (index >= locator->relocations.size / sizeof(*relocation))
		return false;
	memcpy(relocation,
	       locator->relocations.start + index * sizeof(*relocation),
	       sizeof(*relocation));
	return true;
}

static u64 read_pointer(const struct locator *locator, u64 module, u64 index)
{
	u8 size = locator->binary->arch->word_size;
	u64 address = module + index * size, word = 0;
	struct urs_bytes bytes =
		urs_binary_bytes_from(locator->binary, address);
	Elf64_Rela relocation;

	for (u64 i = 0; read_relocation(locator, i, &relocation); i++)
		if (relocation.r_offset == address &&
		    !ELF64_R_SYM(relocation.r_info))
			return relocation.r_addend;
	if (bytes.size >= size)
		memcpy(&word, bytes.start, size);
	return word;
}

/* It starts with pointers to the table and to the table's names. */
static bool is_module(const struct locator *locator, u64 address)
{
	const struct urs_go_table *table = locator->table;

	return read_pointer(locator, address, MODULE_NAMES) ==
	       table->bytes.address + table->names;
}

static u64 find_module_in(const struct locator *locator, const char *section)
{
	struct urs_bytes bytes = urs_binary_section(locator->binary, section);
	u8 size = locator->binary->arch->word_size;

	for (u64 offset = 0; offset + size <= bytes.size; offset += size)
		if (!memcmp(bytes.start + offset,
			    &locator->table->bytes.address, size) &&
		    is_module(locator, bytes.address + offset))
			return bytes.address + offset;
	return 0;
}

static u64 find_module(const struct locator *locator)
{
	u64 module = find_module_in(locator, ".go.module") ?:
			     find_module_in(locator, ".noptrdata");
	Elf64_Rela relocation;

	for (u64 i = 0; !module && read_relocation(locator, i, &relocation);
	     i++)
		if ((u64)relocation.r_addend == locator->table->bytes.address &&
		    is_module(locator, relocation.r_offset))
			module = relocation.r_offset;
	return module;
}

/* Since Go 1.26 the data is in the table's section, whichever word points to it. */
static u64 find_function_data(const struct locator *locator, u64 module)
{
	const struct urs_go_table *table = locator->table;

	if (!table->is_1_20)
		return read_pointer(locator, module, MODULE_FUNCTION_DATA_1_18);
	if (!urs_elf_section(locator->binary->elf, ".go.module", NULL))
		return read_pointer(locator, module, MODULE_FUNCTION_DATA_1_20);
	for (int i = MODULE_FUNCTION_DATA_1_20; i < MODULE_WORDS; i++) {
		u64 address = read_pointer(locator, module, i);

		if (urs_bytes_at(&table->bytes, address, 1))
			return address;
	}
	return 0;
}

static int read_module(struct urs_binary *binary, struct urs_go_table *table)
{
	struct locator locator = { binary, table };
	u64 module, data;

	if (binary->arch->word_size == sizeof(Elf64_Addr))
		locator.relocations = urs_binary_section(binary, ".rela.dyn");
	module = find_module(&locator);
	/* Before Go 1.26, the header alone is enough for all but inlined calls. */
	if (!module)
		return table->text ? 0 : -ENOTSUP;
	table->text = read_pointer(&locator, module, MODULE_TEXT);
	if (urs_go_text_end(table) !=
	    read_pointer(&locator, module, MODULE_MAX_PC))
		return -ENOTSUP;
	data = find_function_data(&locator, module);
	if (data)
		table->function_data = urs_binary_bytes_from(binary, data);
	return 0;
}

bool urs_go_locate(struct urs_binary *binary, struct urs_go_table *table)
{
	int error = find_table(binary, table) ?: read_module(binary, table);

	if (error == -ENOTSUP)
		urs_object_warn(
			binary->object,
			"Go's function table has an unknown version (known: Go 1.18 to 1.26): its stacks may be cut or guessed");
	else if (error == -EINVAL)
		urs_object_warn(
			binary->object,
			"Go's function table is damaged: its stacks may be cut or guessed");
	if (!error)
		table->code = urs_binary_segment(binary, table->text);
	return !error;
}
