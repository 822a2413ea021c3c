/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_RECIPE_H
#define URS_RUNTIMES_PYTHON_RECIPE_H

#include "runtimes/python/interpreter.h"
#include "runtimes/stack_program.h"

/*
 * The recipe's walk starts with urs_python_recipe_id(). For a thread that has
 * a thread state, these follow, innermost first:
 *
 *	a frame		the number of its code's name, and its position
 *	an address	of the C stack, in the call of the evaluation loop that
 *			runs the frames since the last address. Before 3.11
 *			there are none, and each frame has a call of its own.
 *	BROKEN		that call has more frames, which could not be reached
 *	ROOT		the last word of a whole walk
 *
 * From 3.11, a position is an offset in the bytecode. Before, its low half is
 * f_lasti, and its high half is from frame_saved_stack.
 *
 * A name is a struct urs_python_code_header, the function's name, its file and
 * its line table. The last three are each a size and so many bytes, padded to
 * a word, and the two strings have their state in front.
 */
#define URS_PYTHON_ROOT (-1LL)
#define URS_PYTHON_BROKEN (-2LL)

/* Longer strings and line tables are cut to so many bytes. */
#define URS_PYTHON_STRING_MAX (4 * KIB)
#define URS_PYTHON_LINES_MAX (23 * KIB)

struct urs_python_code_header {
	u64 first_line;
	u64 size; /* of the bytecode, in bytes */
	u64 first_traceable; /* the frame is being set up before this offset */
};

/* Tells the walks of this interpreter's recipe from those of any other. */
u64 urs_python_recipe_id(const struct urs_python_interpreter *interpreter);

/* @program is empty, and has its machine. */
void urs_python_build_recipe(const struct urs_python_interpreter *interpreter,
			     struct urs_stack_program *program);

#endif
