/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_SYSCALL_NAMES_H
#define URS_COLLECT_SYSCALL_NAMES_H

#include "base/table.h"
#include "model/machine.h"

/*
 * Interns the name of a system call by the convention of @machine: "futex". Only
 * those of the headers that we were built with have one; others are "#202".
 */
u32 urs_intern_syscall(struct urs_strings *strings, enum urs_machine machine,
		       u32 number);

#endif
