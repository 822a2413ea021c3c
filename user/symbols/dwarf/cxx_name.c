// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf/cxx_name.h"

#include <dwarf.h>

#include "symbols/demangle.h"
#include "symbols/dwarf/files.h"

/* Bounds every chain of references, which a damaged file may make circular. */
#define DEPTH_MAX 32

static bool follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(die, name, &attribute), target);
}

Dwarf_Die urs_die_declaration(Dwarf_Die *function)
{
	Dwarf_Die die = *function, next;

	for (int i = 0;
	     i < DEPTH_MAX && (follow(&die, DW_AT_abstract_origin, &next) ||
			       follow(&die, DW_AT_specification, &next));
	     i++)
		die = next;
	return die;
}

bool urs_die_is_cxx(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));

	return language == DW_LANG_C_plus_plus ||
	       language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

static bool next_sibling(Dwarf_Die *die)
{
	Dwarf_Die next;

	if (dwarf_siblingof(die, &next) || next.addr <= die->addr)
		return false;
	*die = next;
	return true;
}

/* Moves @scope to its child that is, or contains, @target. */
static bool descend(Dwarf_Die *scope, const Dwarf_Die *target)
{
	Dwarf_Die child;

	if (dwarf_child(scope, &child))
		return false;
	do
		*scope = child;
	while (next_sibling(&child) && child.addr <= target->addr);
	return true;
}

/* Frees @text. */
static char *append(char *text, const char *separator, const char *more)
{
	char *longer = urs_format("%.*s%s%.*s", URS_NAME_MAX / 2, text ?: "",
				  text ? separator : "", URS_NAME_MAX / 4,
				  more);

	free(text);
	return longer;
}

static char *append_scope(char *text, Dwarf_Die *scope)
{
	const char *name = dwarf_diename(scope);
	urs_autofree char *unnamed = NULL;
	int tag = dwarf_tag(scope), line = 0;

	if (tag == DW_TAG_lexical_block)
		return text;
	if (name)
		return append(text, "::", name);
	if (tag == DW_TAG_namespace)
		return append(text, "::", "(anonymous namespace)");
	/* Such as the class of a lambda. Only its line tells it from others. */
	if (dwarf_decl_line(scope, &line))
		return append(text, "::", "{unnamed}");
	unnamed = urs_format("{line %d}", line);
	return append(text, "::", unnamed);
}

/* Finds the scope that @die is declared in, unless that is the unit. */
static bool find_parent(Dwarf_Die *die, Dwarf_Die *parent)
{
	Dwarf_Die scope;

	dwarf_diecu(die, &scope, NULL, NULL);
	for (int depth = 0; depth < DEPTH_MAX; depth++) {
		*parent = scope;
		if (!descend(&scope, die))
			break;
		if (scope.addr == die->addr)
			return depth > 0;
	}
	return false;
}

char *urs_die_qualified_name(Dwarf_Die *declaration)
{
	Dwarf_Die scopes[DEPTH_MAX], parent;
	char *text = NULL;
	int count = 1;

	scopes[0] = *declaration;
	while (count < DEPTH_MAX && find_parent(&scopes[count - 1], &parent))
		scopes[count++] = urs_die_declaration(&parent);
	while (count--)
		text = append_scope(text, &scopes[count]);
	return text ?: urs_strdup("");
}

static const char *base_type_name(const char *name)
{
	static const char *const spellings[][2] = {
		{ "short int", "short" },
		{ "long int", "long" },
		{ "long long int", "long long" },
		{ "short unsigned int", "unsigned short" },
		{ "long unsigned int", "unsigned long" },
		{ "long long unsigned int", "unsigned long long" },
		{ "__int128 unsigned", "unsigned __int128" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		if (!strcmp(name, spellings[i][0]))
			return spellings[i][1];
	return name;
}

static char *named_type(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);
	char *name;

	if (tag == DW_TAG_base_type && dwarf_diename(type))
		return urs_strdup(base_type_name(dwarf_diename(type)));
	if (tag != DW_TAG_class_type && tag != DW_TAG_structure_type &&
	    tag != DW_TAG_union_type && tag != DW_TAG_enumeration_type)
		return NULL;
	name = urs_die_qualified_name(type);
	if (!strpbrk(name, "<{"))
		return name;
	free(name);
	return NULL;
}

/* Spells the type of @die, which is built from the outside in. */
static char *type_of(Dwarf_Die *die)
{
	urs_autofree char *suffix = urs_strdup("");
	Dwarf_Die type = *die;

	for (int i = 0; i < DEPTH_MAX; i++) {
		const char *modifier = "";
		char *longer;

		if (!follow(&type, DW_AT_type, &type))
			return urs_format("void%s", suffix);
		switch (dwarf_tag(&type)) {
		case DW_TAG_typedef:
			break;
		case DW_TAG_const_type:
			/* That of the parameter itself is not in a signature. */
			modifier = *suffix ? " const" : "";
			break;
		case DW_TAG_pointer_type:
			modifier = "*";
			break;
		case DW_TAG_reference_type:
			modifier = "&";
			break;
		case DW_TAG_rvalue_reference_type:
			modifier = "&&";
			break;
		default:
			longer = named_type(&type);
			return longer ? append(longer, "", suffix) : NULL;
		}
		longer = urs_format("%s%s", modifier, suffix);
		free(suffix);
		suffix = longer;
	}
	return NULL;
}

static bool is_const_this(Dwarf_Die *parameter)
{
	Dwarf_Die pointer, object;

	return follow(parameter, DW_AT_type, &pointer) &&
	       !dwarf_peel_type(&pointer, &pointer) &&
	       follow(&pointer, DW_AT_type, &object) &&
	       dwarf_tag(&object) == DW_TAG_const_type;
}

/* With -g1 there are no types, and every function seems to have no parameters. */
static bool unit_has_types(Dwarf_Die *die)
{
	Dwarf_Die unit, child;

	for (bool more =
		     !dwarf_child(dwarf_diecu(die, &unit, NULL, NULL), &child);
	     more; more = next_sibling(&child))
		if (dwarf_tag(&child) == DW_TAG_base_type)
			return true;
	return false;
}

char *urs_die_parameters(Dwarf_Die *declaration)
{
	urs_autofree char *list = NULL;
	bool is_const = false;
	Dwarf_Die child;

	for (bool more = !dwarf_child(declaration, &child); more;
	     more = next_sibling(&child)) {
		urs_autofree char *type = NULL;
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_unspecified_parameters ||
		    tag == DW_TAG_GNU_formal_parameter_pack)
			return NULL;
		if (tag != DW_TAG_formal_parameter)
			continue;
		if (dwarf_hasattr(&child, DW_AT_artificial)) {
			is_const |= is_const_this(&child);
			continue;
		}
		type = type_of(&child);
		if (!type)
			return NULL;
		list = append(list, ", ", type);
	}
	if (!list && !unit_has_types(declaration))
		return NULL;
	return urs_format("(%s)%s", list ?: "", is_const ? " const" : "");
}
