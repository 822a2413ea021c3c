// SPDX-License-Identifier: GPL-2.0
#include "toy_runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

enum {
	FRAME = URS_VAR_ZERO + 1,
	KEY,
	TEXT,
	SIZE
};

#define FIELD(name) FRAME, offsetof(struct toy_frame, name)

__thread struct toy_frame *toy_top;

const struct urs_stack_program *toy_recipe(void)
{
	static struct urs_stack_program recipe;
	struct urs_label loop = {}, named = {}, more = {}, done = {};
	struct urs_stack_program *program = &recipe;

	if (recipe.count)
		return program;
	urs_op_thread_pointer(program, FRAME, NULL);
	urs_op_load(program, FRAME, FRAME,
		    (char *)&toy_top - (char *)__builtin_thread_pointer(),
		    &done);
	urs_op_loop(program, &loop);
	urs_op_equal(program, FRAME, URS_VAR_ZERO, &more);
	urs_op_emit(program, URS_VAR_ZERO, TOY_ROOT);
	urs_op_jump(program, &done);
	urs_op_label(program, &more);
	urs_op_load(program, KEY, FIELD(key), &done);
	urs_op_name(program, KEY, &named);
	urs_op_load(program, TEXT, FIELD(text), &done);
	urs_op_load(program, SIZE, FIELD(size), &done);
	urs_op_copy(program, TEXT, 0, SIZE, &done);
	urs_op_end_name(program, true);
	urs_op_label(program, &named);
	urs_op_load(program, FRAME, FIELD(caller), &done);
	urs_op_jump(program, &loop);
	urs_op_label(program, &done);
	return program;
}

int toy_set_recipe(struct session *session, int fd,
		   const struct urs_stack_program *program)
{
	struct uregsample_recipe recipe = { sizeof(recipe), fd,
					    (uintptr_t)program->ops,
					    program->count };

	return ioctl(session->fd, UREGSAMPLE_IOC_RECIPE, &recipe) ? -errno : 0;
}

int toy_install(struct session *session,
		const struct urs_stack_program *program)
{
	int fd = open("/proc/self/exe", O_PATH | O_CLOEXEC);
	int err = toy_set_recipe(session, fd, program);

	close(fd);
	return err;
}

const struct sample *toy_next(struct toy_reader *reader,
			      struct session *session, int timeout_ms)
{
	const struct sample *sample = session_next_sample(session, timeout_ms);
	const struct urs_decoded_window *last;

	reader->walk = (struct urs_recipe_walk){};
	if (!sample || !sample->record.window_count)
		return sample;
	last = &sample->windows[sample->record.window_count - 1];
	if (!(last->flags & UREGSAMPLE_WINDOW_WALK))
		return sample;
	MUST(!urs_walk_decode(&reader->decoders[sample->record.header.cpu],
			      last->bytes, last->size, &reader->walk));
	reader->names_size =
		((const struct uregsample_walk *)last->bytes)->names_size;
	return sample;
}

void toy_reader_clear(struct toy_reader *reader)
{
	for (int cpu = 0; cpu < SESSION_MAX_CPUS; cpu++)
		urs_walk_decoder_clear(&reader->decoders[cpu]);
}

u64 toy_name(const struct toy_reader *reader, u32 index)
{
	const struct urs_recipe_walk *walk = &reader->walk;
	const struct urs_recipe_name *name =
		index < walk->count ?
			urs_recipe_name(walk, walk->words[index]) :
			NULL;

	return name && name->count ? name->words[0] : 0;
}
