/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_BINARY_H
#define URS_UNWIND_BINARY_H

#include <pthread.h>

#include "object/content.h"
#include "unwind/cfi/cfi.h"
#include "unwind/cfi/sframe.h"
#include "unwind/runtime.h"
#include "unwind/symbol_bounds.h"

/* The unwind tables and the code of an object, shared by all threads. */
struct urs_binary {
	struct urs_object *object;
	struct urs_elf *elf;
	const struct urs_arch *arch;
	struct urs_segments segments;
	struct urs_cfi eh_frame;
	struct urs_sframe sframe;

	u64 checked_at; /* when the file was last seen to be unchanged */
	bool overwritten;

	/* These are read on first use, under @lock, and are then constant. */
	pthread_mutex_t lock;
	bool runtime_read;
	struct urs_runtime_file *runtime;
	bool symbols_read;
	struct urs_symbol_bounds symbols;
	bool debug_frame_read;
	struct urs_elf *debug_elf;
	struct urs_cfi debug_frame;
};

/* NULL if the object's file is unreadable. The result lives as long as the object. */
struct urs_binary *urs_binary_of(struct urs_object *object);

/* The loaded segment that holds @address; an empty one if none does. */
struct urs_bytes urs_binary_segment(const struct urs_binary *binary,
				    u64 address);

/* From @address to the end of its segment. */
struct urs_bytes urs_binary_bytes_from(const struct urs_binary *binary,
				       u64 address);

/* The function around @address, by the file's symbols; or zeroes. */
struct urs_range urs_binary_symbol(struct urs_binary *binary, u64 address);

/* The section of that name; empty if there is none. */
struct urs_bytes urs_binary_section(struct urs_binary *binary,
				    const char *name);

/* The tables of the first of @runtimes that has code in the file, or NULL. */
const struct urs_runtime_file *
urs_binary_runtime(struct urs_binary *binary,
		   const struct urs_runtime *const *runtimes);

/* Returns 0, -ENOENT, or -EINVAL after warning of a damaged section. */
int urs_binary_find_fde(struct urs_binary *binary, u64 address,
			const struct urs_cfi **cfi, struct urs_fde *fde);
void urs_binary_warn(struct urs_binary *binary, const struct urs_cfi *cfi,
		     const struct urs_fde *fde);

#endif
