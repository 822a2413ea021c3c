/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_TESTING_MADE_V8_H
#define URS_TESTING_MADE_V8_H

#include "runtimes/v8/frames.h"
#include "runtimes/v8/step.h"

#define MADE_V8_BASE 0x100000ULL
#define MADE_V8_STACK 0x10000ULL
/* From here on, every byte is @filler. */
#define MADE_V8_FILLED 0x200000ULL
#define MADE_V8_WORDS 128

enum made_v8_object {
	V8_NAME,
	V8_SOURCE,
	V8_SCRIPT,
	V8_SCOPE,
	V8_SHARED,
	V8_CLOSURE,
	V8_BYTECODE,
	V8_POSITIONS,
	V8_DEOPT_DATA,
	V8_LITERALS,
	V8_INLININGS,
	V8_CODE,
	V8_STREAM,
	V8_OBJECTS = 16
};

/* One optimized function, "work", whose source is an external string. */
struct made_v8 {
	u64 objects[V8_OBJECTS][MADE_V8_WORDS]; /* each ends with its map */
	u8 filler;
	bool renumbers_script; /* at every read */
	int error; /* that reads give */
	u64 bytes_read;

	struct urs_live_memory live;
	struct urs_v8_layout layout;
	struct urs_v8_heap heap;
	struct urs_v8_stepper stepper;
	struct urs_v8_namer namer;

	/* The input and the result of made_v8_sample(). */
	struct urs_regs regs;
	struct urs_v8_frame frame;
	struct urs_frame_list named;
};

static inline u64 made_v8_pointer(u64 object)
{
	return MADE_V8_BASE + object * MADE_V8_WORDS * 8 + 1;
}

void made_v8_init(struct made_v8 *v8, enum urs_machine machine);
void made_v8_free(struct made_v8 *v8);
/* Steps from @v8->frame, and names it. Its slots are also the stack. */
void made_v8_sample(struct made_v8 *v8, u64 time);

#endif
