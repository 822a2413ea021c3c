// SPDX-License-Identifier: GPL-2.0
#include "runtimes/python/install.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "object/content.h"
#include "object/io/path.h"
#include "runtimes/python/recipe.h"

int urs_python_install_for_file(const struct urs_recipes *recipes,
				const struct urs_python_interpreter *interpreter,
				int fd)
{
	urs_autofree struct urs_stack_program *program =
		urs_new(struct urs_stack_program);

	if (fd < 0)
		return -ENOENT;
	program->machine = URS_MACHINE_NATIVE;
	urs_python_build_recipe(interpreter, program);
	return urs_recipes_add(recipes, fd, program->ops, program->count);
}

static int open_executable(u32 tid, struct urs_object *executable)
{
	urs_autofree char *link = urs_format("/proc/%u/exe", tid);
	const struct urs_image *image =
		executable ? urs_object_image(executable) : NULL;
	int fd;

	/* This is right even if the process has called exec since. */
	if (image && !image->is_copy && image->fd >= 0)
		return fcntl(image->fd, F_DUPFD_CLOEXEC, 0);
	fd = open(link, O_PATH | O_CLOEXEC);
	if (fd < 0 && image)
		fd = urs_path_open(0, urs_object_path(executable), 0);
	return fd;
}

int urs_python_install(const struct urs_recipes *recipes,
		       const struct urs_python_interpreter *interpreter,
		       u32 tid, struct urs_object *executable)
{
	urs_autoclose int fd = open_executable(tid, executable);

	return urs_python_install_for_file(recipes, interpreter, fd);
}
