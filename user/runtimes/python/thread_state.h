/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_THREAD_STATE_H
#define URS_RUNTIMES_PYTHON_THREAD_STATE_H

#include "runtimes/python/interpreter.h"
#include "runtimes/stack_program.h"

#define URS_PYTHON_VAR_THREAD_STATE 1

/*
 * Appends the operations that put the thread's PyThreadState into that variable,
 * or else jump to @absent. They overwrite the other variables.
 */
void urs_python_find_thread_state(
	const struct urs_python_interpreter *interpreter,
	struct urs_stack_program *program, struct urs_label *absent);

#endif
