// SPDX-License-Identifier: GPL-2.0
/* V8, as Node.js has it: in the executable, or in libnode.so. */
#include "runtimes/v8/v8.h"

#include <errno.h>

#include "runtimes/advice.h"
#include "runtimes/v8/frames.h"
#include "runtimes/v8/step.h"

struct v8 {
	struct urs_v8_layout layout;
	struct urs_v8_heap heap;
	struct urs_v8_stepper stepper;
	struct urs_v8_namer namer;
	struct urs_v8_frames frames; /* of the current sample */
	bool has_advised;
};

static void *attach(const struct urs_runtime_process *process)
{
	struct v8 *v8 = urs_new(struct v8);

	urs_v8_layout_read(process->mapping->object, &v8->layout);
	v8->heap.layout = &v8->layout;
	v8->heap.memory = process->memory;
	v8->stepper.heap = &v8->heap;
	v8->stepper.object = process->mapping->object;
	v8->namer.codes.heap = &v8->heap;
	if (!v8->layout.is_known)
		urs_advise(
			"JavaScript frames have no names, as V8 %u is not built as in Node.js 18 to 26: run node with --perf-basic-prof --interpreted-frames-native-stack",
			v8->layout.is.major);
	return v8;
}

static void detach(void *state)
{
	struct v8 *v8 = state;

	urs_v8_namer_free(&v8->namer);
	urs_v8_heap_free(&v8->heap);
	urs_map_free(&v8->stepper.framed);
	urs_vec_free(&v8->frames.list);
	free(v8);
}

static void begin(void *state, const struct urs_record *record)
{
	struct v8 *v8 = state;

	urs_v8_heap_begin_sample(&v8->heap, record->time);
	v8->frames.list.count = 0;
}

static const struct urs_v8_code *
interrupted_code(struct v8 *v8, const struct urs_frame_step *step,
		 const struct urs_frame *frame)
{
	if (!step->is_interrupted || frame->kind != URS_FRAME_JIT ||
	    !v8->layout.is_known)
		return NULL;
	return urs_v8_copy_code(&v8->namer.codes, frame->ip,
				step->space->mappings[frame->mapping].start);
}

/* What lies below the stack pointer is left from earlier frames. */
static void read_slots(const struct urs_frame_state *state, u64 *slots)
{
	u64 address = state->regs.value[state->arch->fp];

	for (int i = 0; i < URS_V8_SLOTS; i++) {
		address -= 8;
		if (address < state->regs.value[state->arch->sp] ||
		    urs_memory_read(state->state, address, 8, &slots[i]))
			return;
	}
}

static bool step_frame(void *state, struct urs_frame_step *step)
{
	struct v8 *v8 = state;
	const struct urs_frame *last = urs_vec_last(&step->frames->list);
	struct urs_v8_frame frame = { step->frames->list.count - 1, last->ip };
	enum urs_v8_frame_state found;

	/* The walk may have started again. */
	while (v8->frames.list.count &&
	       urs_vec_last(&v8->frames.list)->index >= frame.index)
		v8->frames.list.count--;
	if (step->state->arch->word_size != 8 ||
	    !urs_v8_owns(&v8->stepper, step->space, urs_frame_address(last)))
		return false;
	found = urs_v8_step(&v8->stepper, step,
			    interrupted_code(v8, step, last));
	if (found == URS_V8_FRAMED)
		read_slots(step->state, frame.slots);
	*urs_vec_push(&v8->frames.list) = frame;
	return found != URS_V8_UNKNOWN;
}

static void rewrite(void *state, struct urs_runtime_sample *sample)
{
	struct v8 *v8 = state;

	if (!v8->frames.list.count || !v8->layout.is_known)
		return;
	urs_v8_name_frames(&v8->namer, &v8->frames, sample);
	if (v8->heap.error == -EACCES && !v8->has_advised) {
		urs_advise(
			"JavaScript names are read from Node.js's memory, which was refused: run as root or with CAP_SYS_PTRACE");
		v8->has_advised = true;
	}
}

const struct urs_process_runtime urs_v8_runtime = {
	.recognises = urs_v8_is_in,
	.attach = attach,
	.detach = detach,
	.begin = begin,
	.step = step_frame,
	.rewrite = rewrite,
};
