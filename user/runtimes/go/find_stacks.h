/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_GO_FIND_STACKS_H
#define URS_RUNTIMES_GO_FIND_STACKS_H

#include "runtimes/stack_program.h"

void urs_go_add_stack_ops(struct urs_stack_program *program);

#endif
