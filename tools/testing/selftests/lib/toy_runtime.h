/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of a made-up interpreter, and a recipe that walks them. */
#ifndef SELFTESTS_TOY_RUNTIME_H
#define SELFTESTS_TOY_RUNTIME_H

#include "runtimes/stack_program.h"
#include "source/device/walk_decoder.h"
#include "workload.h"

/* The last word of a walk that has reached the outermost frame. */
#define TOY_ROOT 0x600d

struct toy_frame {
	struct toy_frame *caller;
	u64 key; /* of the name */
	const void *text; /* the name */
	u64 size;
};

extern __thread struct toy_frame *toy_top;

/* Its walk is the number of each frame's name, and then TOY_ROOT. */
const struct urs_stack_program *toy_recipe(void);

/* Each returns 0 or -errno. The second is for this program's own file. */
int toy_set_recipe(struct session *session, int fd,
		   const struct urs_stack_program *program);
int toy_install(struct session *session,
		const struct urs_stack_program *program);

struct toy_reader {
	struct urs_walk_decoder decoders[SESSION_MAX_CPUS];
	struct urs_recipe_walk walk; /* of the last sample */
	u32 names_size; /* of the new names in it */
};

/* As session_next_sample(). */
const struct sample *toy_next(struct toy_reader *reader,
			      struct session *session, int timeout_ms);
void toy_reader_clear(struct toy_reader *reader);

/* The first word of the name of frame @index of the last walk, or 0. */
u64 toy_name(const struct toy_reader *reader, u32 index);

#endif /* SELFTESTS_TOY_RUNTIME_H */
