// SPDX-License-Identifier: GPL-2.0
#include "symbols/kernel/kallsyms.h"

#include <errno.h>

#include "base/text.h"
#include "symbols/alias.h"
#include "symbols/text_file.h"

/* The file has no sizes. This one bounds the last function of a module. */
#define FUNCTION_SIZE_MAX (256 * KIB)
#define ALIASES_MAX 64

struct parser {
	struct urs_kallsyms *kallsyms;
	const char *last;
	bool hidden;
};

static bool is_code(char type)
{
	return type == 't' || type == 'T' || type == 'w' || type == 'W';
}

/* Padding in front of a function, and Arm's $x and $d. */
static bool is_ignored(const char *name)
{
	if (name[0] != '_')
		return name[0] == '$';
	return !strncmp(name, "__pfx_", 6) || !strncmp(name, "__cfi_", 6);
}

static bool ends_code(const char *name)
{
	return name[0] == '_' &&
	       (!strcmp(name, "_etext") || !strcmp(name, "_einittext"));
}

/* "ADDRESS TYPE NAME", and in a module a tab and "[MODULE]". */
static bool parse_line(char *line, size_t length, u64 offset, void *context)
{
	struct parser *parser = context;
	struct urs_kallsyms *kallsyms = parser->kallsyms;
	const char *name = line;
	u64 address;
	char *copy;
	bool code;

	if (!urs_scan_hex(&name, &address) || line + length - name < 4)
		return true;
	code = is_code(name[1]);
	name += 3;
	parser->hidden = code && !address;
	if (parser->hidden || is_ignored(name))
		return !parser->hidden;
	/* Data is kept as well, with no size, because it ends a function. */
	code = code && !ends_code(name);
	urs_ranges_add(&kallsyms->functions, address,
		       code ? FUNCTION_SIZE_MAX : 0, kallsyms->text.count);
	length = line + length - name;
	copy = urs_vec_extend(&kallsyms->text, length + 2);
	memcpy(copy, name, length);
	copy[length] = copy[length + 1] = '\0';
	*strchrnul(copy, '\t') = '\0';
	return !parser->last || strcmp(copy, parser->last) != 0;
}

int urs_kallsyms_read(struct urs_kallsyms *kallsyms, int fd, const char *last)
{
	struct parser parser = { .kallsyms = kallsyms, .last = last };
	u64 offset = 0;
	int error = urs_read_lines(fd, &offset, URS_KALLSYMS_MAX, parse_line,
				   &parser);

	if (parser.hidden)
		error = -EPERM;
	if (error)
		urs_kallsyms_free(kallsyms);
	urs_ranges_sort(&kallsyms->functions);
	return error;
}

void urs_kallsyms_free(struct urs_kallsyms *kallsyms)
{
	urs_vec_free(&kallsyms->functions.list);
	urs_vec_free(&kallsyms->text);
}

static const char *module_of(const char *name)
{
	return name + strlen(name) + 1;
}

void urs_kallsyms_print(const struct urs_kallsyms *kallsyms, FILE *file)
{
	bool after_code = false;
	u64 base = 0;

	urs_vec_for_each(symbol, &kallsyms->functions.list) {
		const char *name = kallsyms->text.items + symbol->value;

		/* A data symbol is kept only if it ends a function. */
		if (*module_of(name) ||
		    !(symbol->size || after_code || ends_code(name)))
			continue;
		if (!base)
			base = symbol->start - 1;
		after_code = symbol->size;
		fprintf(file, "%llx %c %s\n", symbol->start - base,
			symbol->size ? 't' : 'd', name);
	}
}

bool urs_kallsyms_find(const struct urs_kallsyms *kallsyms, u64 address,
		       struct urs_kernel_symbol *symbol)
{
	const struct urs_code_range *all = kallsyms->functions.list.items;
	size_t rank = urs_ranges_rank(&kallsyms->functions, address);
	const char *best = NULL;

	for (size_t back = 1; back <= urs_min(rank, ALIASES_MAX); back++) {
		const struct urs_code_range *alias = &all[rank - back];
		const char *name = kallsyms->text.items + alias->value;

		if (alias->start != all[rank - 1].start)
			break;
		if (ends_code(name))
			return false;
		if (*name && urs_range_contains(alias, address) &&
		    (!best || urs_alias_compare(name, best) < 0))
			best = name;
	}
	if (best)
		*symbol = (struct urs_kernel_symbol){ all[rank - 1].start, best,
						      module_of(best) };
	return best;
}

u64 urs_kallsyms_address(const struct urs_kallsyms *kallsyms, const char *name)
{
	urs_vec_for_each(function, &kallsyms->functions.list) {
		const char *text = kallsyms->text.items + function->value;

		if (!strcmp(text, name) && !*module_of(text))
			return function->start;
	}
	return 0;
}
