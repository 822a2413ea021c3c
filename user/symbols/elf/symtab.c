// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf/symtab.h"

#include "base/text.h"
#include "symbols/alias.h"
#include "symbols/demangle.h"

#define ALIASES_MAX 256
#define LOCAL_LABELS_MAX 1024

/* The end of the section of code that the symbol is in, or 0. */
static u64 end_of_code(const struct urs_elf_symbols *table,
		       const GElf_Sym *symbol)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(table->elf->elf, symbol->st_shndx),
			  &header) ||
	    !(header.sh_flags & SHF_EXECINSTR) ||
	    symbol->st_value - header.sh_addr >= header.sh_size)
		return 0;
	return header.sh_addr + header.sh_size;
}

/* Excludes Arm's mapping symbols ($x, $d) and annobin's notes. */
static bool is_label(const struct urs_elf_symbols *table,
		     const GElf_Sym *symbol)
{
	return symbol->st_name < table->strings_size &&
	       !strchr("$.", table->strings[symbol->st_name]);
}

static void add_symbol(struct urs_symtab *symtab,
		       const struct urs_elf_symbols *table,
		       const GElf_Sym *symbol, u32 value)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	u64 size = symbol->st_size, end;

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS ||
	    (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
		return;
	if (type == STT_NOTYPE || !size) {
		end = end_of_code(table, symbol);
		if (!end || !is_label(table, symbol))
			return;
		if (!size) {
			urs_ranges_add(&symtab->labels, symbol->st_value,
				       end - symbol->st_value, value);
			return;
		}
	}
	urs_ranges_add(&symtab->functions, symbol->st_value, size, value);
}

static void end_at_next(struct urs_code_range *label,
			const struct urs_ranges *all)
{
	size_t next = urs_ranges_rank(all, label->start);

	if (next < all->list.count)
		label->size = urs_min(label->size, all->list.items[next].start -
							   label->start);
}

static void bound_labels(struct urs_symtab *symtab)
{
	urs_vec_for_each(label, &symtab->labels.list) {
		if (urs_ranges_find(&symtab->functions, label->start))
			label->size = 0;
		end_at_next(label, &symtab->functions);
		end_at_next(label, &symtab->labels);
	}
}

/* GNU ld cannot fold functions. The others sign their output. */
static bool has_folding_linker(struct urs_elf *elf)
{
	const Elf_Data *comment = elf ? urs_elf_named_data(elf, ".comment") :
					NULL;

	if (comment && (memmem(comment->d_buf, comment->d_size, "LLD ", 4) ||
			memmem(comment->d_buf, comment->d_size, "mold ", 5)))
		return true;
	return elf && urs_elf_section(elf, ".note.gnu.gold-version", NULL);
}

void urs_symtab_init(struct urs_symtab *symtab, struct urs_elf *elf,
		     struct urs_elf *full)
{
	*symtab = (struct urs_symtab){
		.linker_folds = has_folding_linker(elf) ||
				has_folding_linker(full),
	};
	urs_elf_symbols_open(&symtab->tables[0], elf, SHT_DYNSYM);
	urs_elf_symbols_open(&symtab->tables[1], full, SHT_SYMTAB);
	for (u32 which = 0; which < URS_SYMTAB_TABLES; which++) {
		const struct urs_elf_symbols *table = &symtab->tables[which];

		urs_vec_reserve(&symtab->functions.list, table->count);
		for (u32 index = 0; index < table->count; index++) {
			GElf_Sym symbol;

			urs_elf_symbols_get(table, index, &symbol);
			add_symbol(symtab, table, &symbol,
				   which * URS_SYMBOLS_MAX + index);
		}
	}
	urs_ranges_sort(&symtab->functions);
	urs_ranges_sort(&symtab->labels);
	bound_labels(symtab);
}

void urs_symtab_free(struct urs_symtab *symtab)
{
	urs_vec_free(&symtab->functions.list);
	urs_vec_free(&symtab->labels.list);
}

struct choice {
	char *name;
	u32 rank; /* lower is better */
};

/* Exports come first, so that a debug file does not change their names. */
static u32 rank_of(const struct urs_elf_symbols *table, u32 index)
{
	GElf_Sym symbol;

	urs_elf_symbols_get(table, index, &symbol);
	return !table->exported << 2 |
	       (GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE) << 1 |
	       urs_elf_symbols_is_obsolete(table, index);
}

static void consider(const struct urs_symtab *symtab, u32 value,
		     struct choice *best)
{
	const struct urs_elf_symbols *table =
		&symtab->tables[value / URS_SYMBOLS_MAX];
	u32 index = value % URS_SYMBOLS_MAX, rank = rank_of(table, index);
	char *name;

	if (rank > best->rank)
		return;
	name = urs_elf_symbols_name(table, index);
	if (*name && (!best->name || rank < best->rank ||
		      urs_alias_compare(name, best->name) < 0)) {
		free(best->name);
		*best = (struct choice){ name, rank };
	} else {
		free(name);
	}
}

static void consider_all(const struct urs_symtab *symtab,
			 const struct urs_ranges *ranges, u64 start,
			 struct choice *best)
{
	size_t at = start ? urs_ranges_rank(ranges, start - 1) : 0;
	size_t end = urs_min(at + ALIASES_MAX, ranges->list.count);

	for (; at < end && ranges->list.items[at].start == start; at++)
		consider(symtab, ranges->list.items[at].value, best);
}

char *urs_symtab_name(const struct urs_symtab *symtab, u64 start)
{
	struct choice best = { .rank = UINT32_MAX };

	consider_all(symtab, &symtab->functions, start, &best);
	if (!best.name)
		consider_all(symtab, &symtab->labels, start, &best);
	return best.name;
}

static char *read_symbol(const struct urs_symtab *symtab, u32 value,
			 GElf_Sym *symbol)
{
	const struct urs_elf_symbols *table =
		&symtab->tables[value / URS_SYMBOLS_MAX];

	urs_elf_symbols_get(table, value % URS_SYMBOLS_MAX, symbol);
	return urs_elf_symbols_name(table, value % URS_SYMBOLS_MAX);
}

/*
 * ELF does not tell a folded function from an alias. C++ and Rust have hardly
 * any aliases. In C they are mostly weak or come with a @reserved name, and the
 * compiler folds only local functions.
 */
static bool may_be_folded(const struct urs_symtab *symtab, const char *name,
			  const GElf_Sym *symbol, bool reserved)
{
	int binding = GELF_ST_BIND(symbol->st_info);

	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !*name)
		return false;
	if (urs_is_mangled(name))
		return true;
	return !reserved && !strstr(name, ".localalias") &&
	       (binding == STB_LOCAL ||
		(binding == STB_GLOBAL && symtab->linker_folds));
}

/* A library's internal name for the code, such as __mmap, suggests aliases. */
static bool has_reserved_name(const struct urs_symtab *symtab, size_t at,
			      size_t end)
{
	for (; at < end; at++) {
		GElf_Sym symbol;
		urs_autofree char *name = read_symbol(
			symtab, symtab->functions.list.items[at].value,
			&symbol);

		if (name[0] == '_' && !urs_is_mangled(name))
			return true;
	}
	return false;
}

void urs_symtab_folded(const struct urs_symtab *symtab, u64 start,
		       struct urs_symbol_names *names)
{
	const struct urs_ranges *ranges = &symtab->functions;
	size_t at = start ? urs_ranges_rank(ranges, start - 1) : 0;
	size_t end = urs_min(at + ALIASES_MAX, urs_ranges_rank(ranges, start));
	bool reserved;

	if (end - at < 2)
		return;
	reserved = has_reserved_name(symtab, at, end);
	for (; at < end; at++) {
		u32 value = ranges->list.items[at].value;
		GElf_Sym symbol;
		char *name = read_symbol(symtab, value, &symbol);

		if (may_be_folded(symtab, name, &symbol, reserved) &&
		    !urs_elf_symbols_is_obsolete(
			    &symtab->tables[value / URS_SYMBOLS_MAX],
			    value % URS_SYMBOLS_MAX))
			*urs_vec_push(&names->list) = name;
		else
			free(name);
	}
}

static bool is_local_label(const GElf_Sym *symbol)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE &&
	       GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
}

/*
 * Assembly has labels for the targets of jumps too. A local one without a type
 * is part of the symbol before it if unwind information covers both, if that
 * symbol is typed as a function, or if NASM has named it "SYMBOL.label".
 */
const struct urs_code_range *urs_symtab_label(const struct urs_symtab *symtab,
					      u64 address, u64 function_start)
{
	const struct urs_code_range *label = urs_ranges_find(&symtab->labels,
							     address),
				    *owner = label;
	urs_autofree char *name = NULL;
	GElf_Sym symbol;

	if (!label || label->start < function_start)
		return NULL;
	name = read_symbol(symtab, label->value, &symbol);
	for (int i = 0; is_local_label(&symbol) &&
			owner->start != function_start && i < LOCAL_LABELS_MAX;
	     i++) {
		urs_autofree char *owner_name = NULL;

		owner = urs_ranges_find(&symtab->labels, owner->start - 1);
		if (!owner || owner->start < function_start)
			break;
		owner_name = read_symbol(symtab, owner->value, &symbol);
		if (owner->start == function_start ||
		    GELF_ST_TYPE(symbol.st_info) == STT_FUNC ||
		    (function_start && !is_local_label(&symbol)) ||
		    (urs_text_starts_with(name, owner_name) &&
		     name[strlen(owner_name)] == '.'))
			return owner;
	}
	return label;
}
