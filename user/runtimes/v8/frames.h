/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_V8_FRAMES_H
#define URS_RUNTIMES_V8_FRAMES_H

#include "runtimes/process.h"
#include "runtimes/v8/code.h"

/* The words of a JavaScript frame, downwards from its frame pointer. */
enum urs_v8_slot {
	URS_V8_CONTEXT, /* other frames have twice their type here */
	URS_V8_CLOSURE,
	URS_V8_NR_ARGUMENTS,
	/* Only interpreted and baseline code has these. */
	URS_V8_BYTECODE,
	URS_V8_BYTECODE_OFFSET, /* baseline code: its feedback vector */
	URS_V8_FEEDBACK_VECTOR, /* from V8 12 on */
	URS_V8_SLOTS
};

/* One of a sample's frames that runs a builtin or generated code. */
struct urs_v8_frame {
	u32 index; /* among the sample's frames */
	u64 ip;
	u64 slots[URS_V8_SLOTS]; /* 0 where the frame has none */
};

struct urs_v8_frames {
	URS_VEC(struct urs_v8_frame) list; /* by index */
};

/* Set @codes.heap, and zero the rest. */
struct urs_v8_namer {
	struct urs_v8_codes codes;
	struct urs_map interpreter; /* addresses that were found to be in it */
	struct urs_frame_name *nameless;
	struct urs_frame_list result;
};

void urs_v8_namer_free(struct urs_v8_namer *namer);

/* Replaces each of @frames that runs JavaScript by the functions that it runs. */
void urs_v8_name_frames(struct urs_v8_namer *namer,
			const struct urs_v8_frames *frames,
			struct urs_runtime_sample *sample);

#endif
