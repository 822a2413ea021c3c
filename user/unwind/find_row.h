/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_FIND_ROW_H
#define URS_UNWIND_FIND_ROW_H

#include "unwind/code_address.h"
#include "unwind/runtime.h"

/* Finds the unwind row in the first source of rules that covers the address. */
void urs_find_row(const struct urs_runtime *const *runtimes,
		  const struct urs_code_address *code, struct urs_row *row);

/* Derives the row from the instructions alone, for when the CFI is wrong. */
void urs_find_row_by_analysis(const struct urs_code_address *code,
			      struct urs_row *row);

/* The same, for a function that was called at the process's address @entry. */
void urs_find_row_from_entry(const struct urs_code_address *code, u64 entry,
			     struct urs_row *row);

#endif
