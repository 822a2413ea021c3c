/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_GO_ROWS_H
#define URS_RUNTIMES_GO_ROWS_H

#include "runtimes/go/table.h"

/* The function through which C calls Go. */
#define URS_GO_ENTRY_FROM_C "crosscall2"

bool urs_go_find_row(const struct urs_go_table *table, u64 ip, bool is_return,
		     struct urs_row *row);

/* The row of an ordinary frame, with the size that the table gives. */
void urs_go_set_frame(const struct urs_arch *arch, s32 size,
		      struct urs_row *row);

/* Whether @function has this name in the package runtime. */
bool urs_go_is_named(const struct urs_go_function *function, const char *name);

#endif
