/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_INSTALL_H
#define URS_RUNTIMES_PYTHON_INSTALL_H

#include "object/object.h"
#include "runtimes/python/interpreter.h"
#include "source/device/recipes.h"

/* Gives the recipe to every process whose executable is open as @fd. */
int urs_python_install_for_file(const struct urs_recipes *recipes,
				const struct urs_python_interpreter *interpreter,
				int fd);

/*
 * The same for the executable of the thread @tid. That may have exited, so pass
 * its @executable too, unless that is unknown.
 */
int urs_python_install(const struct urs_recipes *recipes,
		       const struct urs_python_interpreter *interpreter,
		       u32 tid, struct urs_object *executable);

#endif
