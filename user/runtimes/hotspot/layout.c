// SPDX-License-Identifier: GPL-2.0
#include "runtimes/hotspot/layout.h"

#include <errno.h>
#include <string.h>

#define ENTRIES_MAX 4096
#define NAME_SIZE 48
#define MISSING UINT64_MAX

/* An entry of gHotSpotVMStructs. */
struct field_entry {
	u64 type;
	u64 name;
	u64 field_type;
	u32 is_static;
	u64 offset;
	u64 address;
};

/* An entry of gHotSpotVMTypes. */
struct type_entry {
	u64 name;
	u64 base_class;
	u32 flags[3];
	u64 size;
};

enum versions {
	ALL,
	UNTIL_21,
	FROM_25
};

struct wanted {
	size_t member; /* of struct urs_jvm_layout */
	const char *type;
	const char *field; /* NULL for the size of the type */
	enum versions versions;
};

#define AT(member) offsetof(struct urs_jvm_layout, member)

/* A member that is listed twice has had two names. */
static const struct wanted wanted[] = {
	{ AT(version_address), "Abstract_VM_Version", "_vm_major_version" },
	{ AT(perf_memory), "PerfMemory", "_start" },
	{ AT(code_heaps), "CodeCache", "_heaps" },
	{ AT(array_length), "GrowableArrayBase", "_len" },
	{ AT(array_data), "GrowableArray<int>", "_data" },
	{ AT(heap_memory), "CodeHeap", "_memory" },
	{ AT(heap_segment_map), "CodeHeap", "_segmap" },
	{ AT(heap_segment_shift), "CodeHeap", "_log2_segment_size" },
	{ AT(space_start), "VirtualSpace", "_low_boundary" },
	{ AT(space_end), "VirtualSpace", "_high_boundary" },
	{ AT(heap_block_size), "HeapBlock" },
	{ AT(blob_name), "CodeBlob", "_name" },
	{ AT(blob_size), "CodeBlob", "_size" },
	{ AT(blob_frame_size), "CodeBlob", "_frame_size" },
	{ AT(nmethod_method), "CompiledMethod", "_method" },
	{ AT(nmethod_method), "nmethod", "_method" },
	{ AT(nmethod_id), "nmethod", "_compile_id" },
	{ AT(nmethod_original_pc), "nmethod", "_orig_pc_offset" },
	{ AT(nmethod_pcs), "nmethod", "_scopes_pcs_offset" },
	{ AT(nmethod_stubs), "nmethod", "_stub_offset" },
	{ AT(nmethod_exception_handler), "nmethod", "_exception_offset" },
	{ AT(code_start), "CodeBlob", "_code_begin", UNTIL_21 },
	{ AT(code_end), "CodeBlob", "_code_end", UNTIL_21 },
	{ AT(deopt_handler), "CompiledMethod", "_deopt_handler_begin",
	  UNTIL_21 },
	{ AT(deopt_mh_handler), "CompiledMethod", "_deopt_mh_handler_begin",
	  UNTIL_21 },
	{ AT(scopes), "CompiledMethod", "_scopes_data_begin", UNTIL_21 },
	{ AT(metadata_offset), "nmethod", "_metadata_offset", UNTIL_21 },
	{ AT(pcs_end_offset), "nmethod", "_dependencies_offset", UNTIL_21 },
	{ AT(code_offset), "CodeBlob", "_code_offset", FROM_25 },
	{ AT(code_end_offset), "CodeBlob", "_data_offset", FROM_25 },
	{ AT(deopt_offset), "nmethod", "_deopt_handler_offset", FROM_25 },
	{ AT(deopt_mh_offset), "nmethod", "_deopt_mh_handler_offset", FROM_25 },
	{ AT(immutable_data), "nmethod", "_immutable_data", FROM_25 },
	{ AT(scopes_offset), "nmethod", "_scopes_data_offset", FROM_25 },
	{ AT(mutable_data), "CodeBlob", "_mutable_data", FROM_25 },
	{ AT(relocation_size), "CodeBlob", "_relocation_size", FROM_25 },
	{ AT(method_const), "Method", "_constMethod" },
	{ AT(const_pool), "ConstMethod", "_constants" },
	{ AT(const_flags), "ConstMethod", "_flags" },
	{ AT(const_flags), "ConstMethod", "_flags._flags" },
	{ AT(const_code_size), "ConstMethod", "_code_size" },
	{ AT(const_name), "ConstMethod", "_name_index" },
	{ AT(const_signature), "ConstMethod", "_signature_index" },
	{ AT(const_method_size), "ConstMethod" },
	{ AT(pool_holder), "ConstantPool", "_pool_holder" },
	{ AT(pool_length), "ConstantPool", "_length" },
	{ AT(pool_source_file), "ConstantPool", "_source_file_name_index" },
	{ AT(pool_size), "ConstantPool" },
	{ AT(class_name), "Klass", "_name" },
	{ AT(symbol_length), "Symbol", "_length" },
	{ AT(symbol_text), "Symbol", "_body" },
};

static u64 *member_of(struct urs_jvm_layout *layout, size_t index)
{
	return (u64 *)((char *)layout + wanted[index].member);
}

/* @field is the address of a name, or 0 for the size of @type. */
static void take_entry(struct urs_jvm_memory *memory, u64 type, u64 field,
		       u64 value, struct urs_jvm_layout *layout)
{
	char type_name[NAME_SIZE], field_name[NAME_SIZE] = "";

	urs_jvm_read_text(memory, type, type_name, sizeof(type_name));
	if (field)
		urs_jvm_read_text(memory, field, field_name,
				  sizeof(field_name));
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		if (!strcmp(wanted[i].type, type_name) &&
		    !strcmp(wanted[i].field ?: "", field_name))
			*member_of(layout, i) = value;
}

static void read_fields(struct urs_jvm_memory *memory, u64 table,
			struct urs_jvm_layout *layout)
{
	struct field_entry entry;

	for (u64 i = 0; i < ENTRIES_MAX; i++) {
		urs_jvm_read(memory, table + i * sizeof(entry), &entry,
			     sizeof(entry));
		if (!entry.type)
			return;
		take_entry(memory, entry.type, entry.name,
			   entry.is_static ? entry.address : entry.offset,
			   layout);
	}
}

static void read_types(struct urs_jvm_memory *memory, u64 table,
		       struct urs_jvm_layout *layout)
{
	struct type_entry entry;

	for (u64 i = 0; i < ENTRIES_MAX; i++) {
		urs_jvm_read(memory, table + i * sizeof(entry), &entry,
			     sizeof(entry));
		if (!entry.name)
			return;
		take_entry(memory, entry.name, 0, entry.size, layout);
	}
}

static bool is_complete(struct urs_jvm_layout *layout)
{
	enum versions others = layout->version < 25 ? FROM_25 : UNTIL_21;

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		if (wanted[i].versions != others &&
		    *member_of(layout, i) == MISSING)
			return false;
	return true;
}

int urs_jvm_layout_read(struct urs_jvm_memory *memory,
			const struct urs_jvm_symbols *symbols,
			struct urs_jvm_layout *layout)
{
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		*member_of(layout, i) = MISSING;
	memory->failed = false;
	read_fields(memory, urs_jvm_word(memory, symbols->structs), layout);
	read_types(memory, urs_jvm_word(memory, symbols->types), layout);
	if (memory->failed)
		return -EFAULT;
	layout->version = urs_jvm_number(memory, layout->version_address, 4);
	if (memory->error)
		return -EFAULT;
	if (layout->version < URS_JVM_OLDEST_VERSION ||
	    layout->version > URS_JVM_NEWEST_VERSION || !is_complete(layout))
		return -ENOTSUP;
	return 0;
}
