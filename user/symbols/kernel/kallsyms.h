/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_KERNEL_KALLSYMS_H
#define URS_SYMBOLS_KERNEL_KALLSYMS_H

#include <stdio.h>

#include "symbols/ranges.h"

#define URS_KALLSYMS_MAX (128 * MIB)

/* The functions in a text like /proc/kallsyms. All zeroes is an empty one. */
struct urs_kallsyms {
	struct urs_ranges functions;
	URS_VEC(char)
	text; /* each function's name, then its "[module]" or "" */
};

struct urs_kernel_symbol {
	u64 start;
	const char *name;
	const char *module; /* "" in the kernel itself */
};

/*
 * Stops after the symbol @last, unless that is NULL. Returns 0, -EPERM if the
 * addresses are hidden, or another -errno.
 */
int urs_kallsyms_read(struct urs_kallsyms *kallsyms, int fd, const char *last);
/* Prints the symbols outside modules, rebased to start at address 1. */
void urs_kallsyms_print(const struct urs_kallsyms *kallsyms, FILE *file);
void urs_kallsyms_free(struct urs_kallsyms *kallsyms);

bool urs_kallsyms_find(const struct urs_kallsyms *kallsyms, u64 address,
		       struct urs_kernel_symbol *symbol);
/* Returns the address of a symbol outside modules, or 0. */
u64 urs_kallsyms_address(const struct urs_kallsyms *kallsyms, const char *name);

#endif
