/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_GO_ROWS_H
#define URS_RUNTIMES_GO_ROWS_H

#include "runtimes/go/table.h"

/* As find_row() and switch_stack() of struct urs_runtime. */
bool urs_go_find_row(const struct urs_go_table *table, u64 ip, bool is_return,
		     struct urs_row *row);
void urs_go_switch_stack(const struct urs_go_table *table,
			 struct urs_runtime_step *step);

#endif
