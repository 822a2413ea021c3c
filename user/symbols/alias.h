/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_ALIAS_H
#define URS_SYMBOLS_ALIAS_H

/*
 * Orders two names of one function: negative if @a is the more familiar. The
 * order depends on the names alone, so every symbol table gives the same
 * result.
 */
int urs_alias_compare(const char *a, const char *b);

#endif
