/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_CONTENT_H
#define URS_OBJECT_CONTENT_H

#include "object/elf/elf.h"
#include "object/object.h"

/* The contents of an object, for unwinding and naming. Thread-safe. */

/*
 * Returns a private handle, to close with urs_elf_close(). Returns NULL if the
 * object has no ELF file; a missing or damaged file gets one warning.
 */
struct urs_elf *urs_object_open(struct urs_object *object);
/* Fails, with a message, unless urs_object_open() will find a file. */
int urs_object_check(const struct urs_object *object);
/* The file's bytes, or NULL. Gives no warning, and no reference. */
struct urs_image *urs_object_image(const struct urs_object *object);
/* The separate debug file, if this machine has it. Never uses the network. */
struct urs_elf *urs_object_open_debug(struct urs_object *object);

const struct urs_build_id *urs_object_build_id(struct urs_object *object);
/* Translates a file offset to an ELF address. False outside every segment. */
bool urs_object_to_address(struct urs_object *object, u64 offset, u64 *address);

/*
 * Returns the last process known to map the object, or 0. Debug files are also
 * looked for in its root.
 */
u32 urs_object_pid(const struct urs_object *object);

/* Prints "PATH: ...", at most once for each object. */
void urs_object_warn(struct urs_object *object, const char *format, ...)
	__printf(2, 3);

/*
 * Returns the data that the unwinder attaches to the object. The first caller
 * runs @create, which may return NULL; @destroy runs when the object is freed.
 */
void *urs_object_data(struct urs_object *object,
		      void *(*create)(struct urs_object *object),
		      void (*destroy)(void *data));

#endif
