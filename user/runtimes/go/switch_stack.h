/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_GO_SWITCH_STACK_H
#define URS_RUNTIMES_GO_SWITCH_STACK_H

#include "runtimes/go/table.h"

void urs_go_switch_stack(const struct urs_go_table *table,
			 struct urs_runtime_step *step);

#endif
