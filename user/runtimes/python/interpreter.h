/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_INTERPRETER_H
#define URS_RUNTIMES_PYTHON_INTERPRETER_H

#include "model/user_state.h"
#include "object/elf/elf.h"
#include "runtimes/python/layout.h"

struct urs_python_interpreter {
	const struct urs_python_layout *layout;
	u16 tls_size; /* of its thread-local variables, if the recipe needs it */
	struct urs_range loop; /* _PyEval_EvalFrameDefault, in the file */
};

/* Whether the file holds CPython, of any version. @elf may be NULL. */
bool urs_python_is_in(struct urs_elf *elf);

/* Fails with -EOPNOTSUPP, and a message, for a build that has no layout. */
int urs_python_identify(struct urs_elf *elf,
			struct urs_python_interpreter *interpreter);

#endif
