/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_GO_LOCATE_H
#define URS_RUNTIMES_GO_LOCATE_H

#include "runtimes/go/table.h"

/* Finds Go's table in a file. Warns if the file has one that cannot be read. */
bool urs_go_locate(struct urs_binary *binary, struct urs_go_table *table);

#endif
