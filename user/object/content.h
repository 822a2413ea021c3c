/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_CONTENT_H
#define URS_OBJECT_CONTENT_H

#include "object/elf/elf.h"
#include "object/object.h"

/* For the stages that read an object. Any thread may call these. */

/*
 * Each gives the caller a handle of its own, to close with urs_elf_close(),
 * or NULL. A file that is missing or damaged has been warned of.
 */
struct urs_elf *urs_object_open(struct urs_object *object);
/* The separate debug file, if this machine has it. Never uses the network. */
struct urs_elf *urs_object_open_debug(struct urs_object *object);

/* The last process known to map it, whose root may hold more files; or 0. */
u32 urs_object_pid(const struct urs_object *object);

/* Prints "PATH: ..." unless the object has had its one warning. */
void urs_object_warn(struct urs_object *object, const char *format, ...)
	__printf(2, 3);

/*
 * The unwinder's data, which lives as long as the object. The first caller runs
 * @create, which may return NULL; those who name frames do not wait for it.
 */
void *urs_object_data(struct urs_object *object,
		      void *(*create)(struct urs_object *object),
		      void (*destroy)(void *data));

#endif
