/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_LINES_H
#define URS_RUNTIMES_PYTHON_LINES_H

#include "base/cursor.h"

/*
 * The line of the instruction at @offset, in bytes, by the line table of a code
 * object of Python 3.@minor. Gives 0 for an instruction that has no line, or
 * that the table does not reach. @is_whole is false if the table was cut.
 */
u32 urs_python_find_line(u8 minor, struct urs_cursor table, bool is_whole,
			 u32 first_line, u64 offset);

#endif
