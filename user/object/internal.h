/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_OBJECT_INTERNAL_H
#define URS_OBJECT_INTERNAL_H

#include <pthread.h>
#include <sys/queue.h>

#include "base/map.h"
#include "model/file_ref.h"
#include "object/io/image.h"

/* A value that is computed on first use. */
struct urs_lazy {
	pthread_mutex_t lock;
	bool made;
	void *value;
	void (*destroy)(void *value);
};

struct urs_object {
	/* These never change. */
	u32 id;
	struct urs_file_ref file; /* owns the path */
	struct urs_image *image; /* or NULL, because of @error */
	int error;
	bool is_jit;
	struct urs_objects *objects;

	int references;
	u32 pid; /* the last process known to map it */
	bool warned;
	u64 checked_at; /* when a copy was last compared with its original */
	struct urs_lazy layout;
	struct urs_lazy debug_image;
	struct urs_lazy data;

	/* Under the lock of @objects. */
	u64 key;
	bool cached;
	struct urs_map bases; /* 1 + urs_elf_find_base(), by offset */
	TAILQ_ENTRY(urs_object) idle;
};

#endif
