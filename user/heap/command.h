/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_HEAP_COMMAND_H
#define URS_HEAP_COMMAND_H

#include "base/table.h"

/*
 * Adds the ELF files that @command is likely to run to @files, so that they can
 * be probed before their first allocation: the programs that it or its shell
 * scripts name, their libraries, those that are preloaded, and the C library.
 */
void urs_command_find_files(char *const *command, struct urs_strings *files);

#endif
