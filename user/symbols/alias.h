/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_ALIAS_H
#define URS_SYMBOLS_ALIAS_H

/*
 * Orders two names of one function: negative if @a is the more familiar. The
 * order depends on the names alone, so every symbol table gives the same
 * result.
 */
int urs_alias_compare(const char *a, const char *b);

/* The candidates for the name of some code. All zeroes is an empty list. */
struct urs_alternatives {
	char *names[4];
	unsigned int count;
};

/* Takes over @name. Repeated names, and those beyond the array, are dropped. */
void urs_alternatives_add(struct urs_alternatives *list, char *name);
/*
 * Empties @list and returns "a", "a | b" or "a | b | c | ...", or NULL if it was
 * empty. The caller frees the result.
 */
char *urs_alternatives_join(struct urs_alternatives *list);

#endif
