// SPDX-License-Identifier: GPL-2.0
/* Tells from its file which CPython this is, and checks the layout. */
#include "runtimes/python/interpreter.h"

#include <errno.h>

#include "base/error.h"
#include "object/elf/find_symbol.h"

#define DEBUG_OFFSETS_COOKIE 0x7970677562656478ULL /* "xdebugpy" */
#define DEBUG_OFFSETS_FREE_THREADED 16
/* The recipe searches this much of each module's thread-local variables. */
#define TLS_SIZE_MAX 4096

/* A static program has no dynamic symbols. @symbol may be NULL. */
static bool find_export(struct urs_elf *elf, const char *name, GElf_Sym *symbol)
{
	GElf_Shdr header;
	GElf_Sym found;

	if (!urs_elf_find_symbol(elf,
				 urs_elf_section_of_type(elf, SHT_DYNSYM,
							 &header) ?
					 SHT_DYNSYM :
					 SHT_SYMTAB,
				 name, &found))
		return false;
	if (symbol)
		*symbol = found;
	return true;
}

bool urs_python_is_in(struct urs_elf *elf)
{
	/* A program that uses libpython has copies of its data, not its code. */
	return elf && find_export(elf, "PyEval_EvalFrameEx", NULL);
}

/* The initial value of the word at @offset of a variable, or 0. */
static u64 read_word(struct urs_elf *elf, const GElf_Sym *variable, u64 offset)
{
	struct urs_segments segments = {};
	u64 word = 0, at;

	urs_elf_segments(elf, &segments);
	if (offset + sizeof(word) <= variable->st_size &&
	    urs_segments_to_offset(&segments, variable->st_value + offset,
				   &at) &&
	    at <= elf->image->size - sizeof(word))
		memcpy(&word, elf->image->bytes + at, sizeof(word));
	urs_vec_free(&segments.list);
	return word;
}

/* As 0x030b for 3.11; or 0 before 3.9. */
static u16 version_of(struct urs_elf *elf)
{
	GElf_Sym version;

	if (find_export(elf, "Py_Version", &version))
		return read_word(elf, &version, 0) >> 16;
	/* Older ones show by the functions that they introduced. */
	if (find_export(elf, "Py_NewRef", NULL))
		return 0x030a;
	return find_export(elf, "PyFrame_GetCode", NULL) ? 0x0309 : 0;
}

/* Patches and debugging options can move the members of a known version. */
static bool has_layout(struct urs_elf *elf, const GElf_Sym *runtime,
		       const struct urs_python_layout *layout)
{
	GElf_Sym code_type;

	for (int i = 0; layout->debug_offsets[i].at; i++)
		if (read_word(elf, runtime, layout->debug_offsets[i].at) !=
		    layout->debug_offsets[i].value)
			return false;
	return find_export(elf, "PyCode_Type", &code_type) &&
	       read_word(elf, &code_type, layout->type_basic_size) ==
		       layout->code_basic_size;
}

int urs_python_identify(struct urs_elf *elf,
			struct urs_python_interpreter *interpreter)
{
	const struct urs_python_layout *layout = urs_python_layouts;
	u16 version = version_of(elf);
	GElf_Sym runtime = {}, loop = {};
	bool free_threaded;
	GElf_Phdr tls;

	if (elf->header.e_ident[EI_CLASS] != ELFCLASS64)
		return urs_fail(-EOPNOTSUPP,
				"it is a 32-bit build; use a 64-bit one");
	if (!version)
		return urs_fail(-EOPNOTSUPP,
				"it is older than 3.%u; use a newer one",
				layout->minor);
	find_export(elf, "_PyRuntime", &runtime);
	free_threaded = read_word(elf, &runtime, 0) == DEBUG_OFFSETS_COOKIE &&
			read_word(elf, &runtime, DEBUG_OFFSETS_FREE_THREADED);
	while (layout->minor && (version != (0x0300 | layout->minor) ||
				 free_threaded != layout->free_threaded))
		layout++;
	if (!layout->minor)
		return urs_fail(
			-EOPNOTSUPP,
			"version %u.%u is unknown to this release, which ends at 3.%u; update uregsample",
			version >> 8, version & 0xff, layout[-1].minor);
	if (!has_layout(elf, &runtime, layout))
		return urs_fail(
			-EOPNOTSUPP,
			"its structures differ from those of the released 3.%u; use a release build",
			layout->minor);

	find_export(elf, "_PyEval_EvalFrameDefault", &loop);
	*interpreter = (struct urs_python_interpreter){
		.layout = layout,
		.loop = { loop.st_value, loop.st_value + loop.st_size },
	};
	if (layout->minor >= 15 && urs_elf_segment(elf, PT_TLS, &tls))
		interpreter->tls_size = urs_min(tls.p_memsz, TLS_SIZE_MAX);
	return 0;
}
