// SPDX-License-Identifier: GPL-2.0
/* CPython: keeps a process's recipe in place, and adds the frames it finds. */
#include "runtimes/python/python.h"

#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "object/content.h"
#include "runtimes/advice.h"
#include "runtimes/python/install.h"
#include "runtimes/python/merge.h"
#include "runtimes/python/names.h"
#include "runtimes/python/recipe.h"
#include "source/host.h"

/* The module may have dropped a recipe, or have another version's. */
#define REINSTALL_AFTER NSEC_PER_SEC

struct python_process {
	struct urs_python_interpreter interpreter;
	struct urs_python_merger merger;
	struct urs_python_stack stack;
	/* The loop is decoded at its first use. Until then this holds its file. */
	struct urs_mapping code;

	const struct urs_source_info *info;
	struct urs_object *executable; /* or NULL */
	u64 installed_at; /* when that was last tried, or 0 */
	bool is_refused; /* this source will never give a walk */
};

/* Unlike urs_object_open(), this has no warning for a file that is missing. */
static struct urs_elf *open_quietly(struct urs_object *object)
{
	struct urs_image *image = urs_object_image(object);

	return image ? urs_elf_open(image) : NULL;
}

static bool recognises(struct urs_object *object)
{
	struct urs_elf *elf = open_quietly(object);
	bool found = urs_python_is_in(elf);

	urs_elf_close(elf);
	return found;
}

static void *attach(const struct urs_runtime_process *process)
{
	struct urs_elf *elf = open_quietly(process->mapping->object);
	struct urs_python_interpreter interpreter;
	struct python_process *python;
	int error;

	if (!elf)
		return NULL;
	error = urs_python_identify(elf, &interpreter);
	urs_elf_close(elf);
	if (error) {
		urs_advise("%s has no Python frames: %s",
			   urs_object_path(process->mapping->object),
			   urs_error_text());
		return NULL;
	}

	python = urs_new(struct python_process);
	python->interpreter = interpreter;
	python->info = process->info;
	if (process->executable)
		python->executable = urs_object_ref(process->executable);
	python->merger.layout = interpreter.layout;
	python->merger.missing = urs_frame_name_new(&(struct urs_frame_name){
		.language = URS_LANGUAGE_PYTHON, .file = "[python]" });
	python->code = *process->mapping;
	urs_object_ref(python->code.object);
	urs_python_names_get();
	return python;
}

static void detach(void *state)
{
	struct python_process *python = state;

	urs_python_stack_free(&python->stack);
	urs_python_names_put();
	urs_vec_free(&python->merger.loop.parts);
	urs_frame_name_unref(python->merger.missing);
	if (python->code.object)
		urs_object_unref(python->code.object);
	if (python->executable)
		urs_object_unref(python->executable);
	free(python);
}

static void install(struct python_process *python,
		    const struct urs_record *record)
{
	const struct urs_recipes *recipes = python->info->recipes;
	int error;

	if (!recipes) {
		urs_advise(
			"Python functions have no frames without the module: load it (modprobe uregsample) and record as root");
		python->is_refused = true;
		return;
	}
	if (python->installed_at &&
	    record->time < python->installed_at + REINSTALL_AFTER)
		return;
	python->installed_at = urs_host_now();
	error = urs_python_install(recipes, &python->interpreter, record->tid,
				   python->executable);
	if (error != -EPERM)
		return;
	urs_advise(
		"Python functions have no frames without CAP_SYS_PTRACE: record as root, or add that capability");
	python->is_refused = true;
}

static void find_loop(struct python_process *python)
{
	urs_python_eval_loop_find(&python->code, python->interpreter.loop,
				  &python->merger.loop);
	urs_object_unref(python->code.object);
	python->code.object = NULL;
}

static void rewrite(void *state, struct urs_runtime_sample *sample)
{
	const struct urs_recipe_walk *walk = &sample->record->sample.user.walk;
	struct python_process *python = state;
	bool has_walk = walk->end != URS_RECIPE_NONE && walk->count &&
			walk->words[0] ==
				urs_python_recipe_id(&python->interpreter);

	if (!has_walk && !python->is_refused)
		install(python, sample->record);
	if (!has_walk && python->is_refused)
		return;
	if (python->code.object)
		find_loop(python);
	urs_python_stack_read(&python->stack, python->interpreter.layout,
			      has_walk ? walk : NULL);
	if (!urs_python_merge(&python->merger, &python->stack, sample) &&
	    sample->end == URS_END_ROOT)
		sample->end = has_walk ? URS_END_WALK_CUT : URS_END_NO_RECIPE;
}

const struct urs_process_runtime urs_python_runtime = {
	.recognises = recognises,
	.attach = attach,
	.detach = detach,
	.rewrite = rewrite,
};
