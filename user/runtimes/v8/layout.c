// SPDX-License-Identifier: GPL-2.0
/* V8 exports much of its layout for debuggers, as integers named v8dbg_*. */
#include "runtimes/v8/layout.h"

#include "base/text.h"
#include "object/elf/find_symbol.h"
#include "unwind/binary.h"

#define PREFIX "v8dbg_"
#define MAJOR_VERSION "_ZN2v88internal7Version6major_E"
#define BYTECODE_SIZES "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"
#define FILE_SIZE_MIN (8 * MIB)
/* The builtins take over a megabyte, and no compiled function comes near. */
#define GAP_SIZE_MIN (512 * KIB)
/* With compressed pointers, a map has its instance type elsewhere. */
#define MAP_INSTANCE_TYPE 12
/* PushAllRegistersAndIterateStack has no size before V8 13, but at least this. */
#define PUSH_ALL_SIZE 33

#define NUMBER(field) offsetof(struct urs_v8_numbers, field)
/* The start of each name, since the rest is a C++ type that often changes. */
static const struct {
	const char *name;
	size_t offset;
	bool is_optional;
} exports[] = {
	{ "type_BytecodeArray__", NUMBER(bytecode_type) },
	{ "type_Code__", NUMBER(code_type) },
	{ "type_DebugInfo__", NUMBER(debug_info_type) },
	{ "type_FeedbackVector__", NUMBER(feedback_vector_type) },
	{ "type_InterpreterData__", NUMBER(interpreter_data_type) },
	{ "type_ScopeInfo__", NUMBER(scope_info_type) },
	{ "type_Script__", NUMBER(script_type) },
	{ "type_SharedFunctionInfo__", NUMBER(shared_type) },
	{ "type_SharedFunctionInfoWrapper__", NUMBER(shared_wrapper_type),
	  true },
	{ "type_InstructionStream__", NUMBER(stream_type), true },
	{ "frametype_IrregexpFrame", NUMBER(regexp_frame), true },
	{ "frametype_WasmFrame", NUMBER(wasm_frame), true },
	{ "class_Map__instance_type__", NUMBER(map_instance_type) },
	{ "class_JSFunction__shared__", NUMBER(closure_shared) },
	{ "class_SharedFunctionInfo__name_or_scope_info__",
	  NUMBER(shared_scope_info) },
	{ "scopeinfo_idx_first_vars", NUMBER(scope_first_local) },
	{ "class_BytecodeArray__data__", NUMBER(bytecode_start) },
	{ "class_BytecodeArray__wrapper__", NUMBER(bytecode_wrapper), true },
	{ "class_InstructionStream__instruction_start__", NUMBER(stream_start),
	  true },
	{ "class_Code__instruction_start__uintptr_t", NUMBER(stream_start),
	  true },
	{ "class_Code__instruction_size__", NUMBER(code_size), true },
	{ "DeoptimizationDataLiteralArrayIndex", NUMBER(deopt_literals), true },
	{ "DeoptimizationDataInliningPositionsIndex", NUMBER(deopt_inlinings),
	  true },
};

bool urs_v8_is_in(struct urs_object *object)
{
	const struct urs_image *image = urs_object_image(object);
	struct urs_elf *elf = image && image->size >= FILE_SIZE_MIN ?
				      urs_object_open(object) :
				      NULL;
	GElf_Sym symbol;
	bool found = urs_elf_find_symbol(elf, SHT_DYNSYM,
					 PREFIX "off_fp_function", &symbol);

	urs_elf_close(elf);
	return found;
}

/* A symbol that is in no part of the file is in .bss, and so is 0. */
static void copy_symbol(const struct urs_binary *binary, const GElf_Sym *symbol,
			void *value, size_t size)
{
	struct urs_bytes bytes =
		urs_binary_bytes_from(binary, symbol->st_value);

	if (bytes.size >= size)
		memcpy(value, bytes.start, size);
}

static u32 *number_at(struct urs_v8_numbers *numbers, size_t offset)
{
	return (u32 *)((u8 *)numbers + offset);
}

static void read_exports(const struct urs_binary *binary, struct urs_elf *elf,
			 struct urs_v8_numbers *numbers)
{
	GElf_Shdr header;
	Elf_Data *table = urs_elf_section_data(
		elf, urs_elf_section_of_type(elf, SHT_DYNSYM, &header));
	GElf_Sym symbol;

	for (int i = 1; table && gelf_getsym(table, i, &symbol); i++) {
		const char *name =
			elf_strptr(elf->elf, header.sh_link, symbol.st_name);

		if (name && !strcmp(name, MAJOR_VERSION))
			copy_symbol(binary, &symbol, &numbers->major,
				    sizeof(u32));
		if (!name || !urs_text_starts_with(name, PREFIX))
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(exports); j++)
			if (urs_text_starts_with(name + strlen(PREFIX),
						 exports[j].name))
				copy_symbol(binary, &symbol,
					    number_at(numbers,
						      exports[j].offset),
					    sizeof(u32));
	}
}

/* These were checked against the objects of V8 10.2 to 14.6. */
static void add_unexported(struct urs_v8_numbers *is)
{
	is->shared_script = is->shared_scope_info + 16;
	is->bytecode_constants = is->bytecode_wrapper ? 40 : 16;
	is->bytecode_positions = is->bytecode_wrapper ? 24 : 32;
	is->code_deopt_data = is->major >= 12 ? 8 : 16;
	is->code_positions = is->code_deopt_data + 8;
	is->code_size = is->code_size ?: 56;
	is->deopt_literals = is->deopt_literals ?: 2;
	is->deopt_inlinings = is->deopt_inlinings ?: 7;
}

static bool is_known(struct urs_v8_numbers *is)
{
	for (size_t i = 0; i < ARRAY_SIZE(exports); i++)
		if (!exports[i].is_optional &&
		    !*number_at(is, exports[i].offset))
			return false;
	return is->major >= URS_V8_OLDEST && is->major <= URS_V8_NEWEST &&
	       is->map_instance_type == MAP_INSTANCE_TYPE && is->stream_start;
}

/* A stripped file shows its builtins only as a long gap in its CFI. */
static void find_gaps(const struct urs_cfi *cfi, struct urs_range *gaps)
{
	int count = 0;

	for (u32 i = 1; i < cfi->count && count < URS_V8_RANGES_MAX - 1; i++) {
		u64 start = cfi->code_base + cfi->table[i - 1].code;
		u64 end = cfi->code_base + cfi->table[i].code;
		struct urs_fde fde;

		if (end > start + GAP_SIZE_MIN &&
		    !urs_cfi_find(cfi, start, &fde) &&
		    end > start + fde.size + GAP_SIZE_MIN)
			gaps[count++] =
				(struct urs_range){ start + fde.size, end };
	}
}

static struct urs_range range_of(struct urs_elf *elf, const char *name)
{
	GElf_Sym symbol;

	if (!urs_elf_find_symbol(elf, SHT_SYMTAB, name, &symbol))
		return (struct urs_range){};
	symbol.st_size = symbol.st_size ?: PUSH_ALL_SIZE;
	return (struct urs_range){ symbol.st_value,
				   symbol.st_value + symbol.st_size };
}

static void read_symbols(const struct urs_binary *binary, struct urs_elf *elf,
			 struct urs_v8_layout *layout)
{
	GElf_Sym symbol;

	layout->interpreter =
		range_of(elf, "Builtins_InterpreterEntryTrampoline");
	/* The garbage collector runs under this, which is written in assembly. */
	layout->builtins[URS_V8_RANGES_MAX - 1] =
		range_of(elf, "PushAllRegistersAndIterateStack");
	if ((urs_elf_find_symbol(elf, SHT_DYNSYM, BYTECODE_SIZES, &symbol) ||
	     urs_elf_find_symbol(elf, SHT_SYMTAB, BYTECODE_SIZES, &symbol)) &&
	    symbol.st_size <= sizeof(layout->bytecode_sizes)) {
		copy_symbol(binary, &symbol, layout->bytecode_sizes,
			    symbol.st_size);
		layout->nr_bytecodes = symbol.st_size / 3;
	}
}

void urs_v8_layout_read(struct urs_object *object, struct urs_v8_layout *layout)
{
	struct urs_binary *binary = urs_binary_of(object);
	struct urs_elf *elf = binary ? urs_object_open(object) : NULL;

	*layout = (struct urs_v8_layout){};
	if (!elf)
		return;
	find_gaps(&binary->eh_frame, layout->builtins);
	read_symbols(binary, elf, layout);
	read_exports(binary, elf, &layout->is);
	add_unexported(&layout->is);
	layout->is_known = is_known(&layout->is);
	urs_elf_close(elf);
}
