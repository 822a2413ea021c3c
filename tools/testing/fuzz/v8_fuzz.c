// SPDX-License-Identifier: GPL-2.0
/* Steps and names a frame of a small V8 heap, on which the input scribbles. */
#include <assert.h>
#include <errno.h>

#include "source/host.h"
#include "suites/unit/lib/made_v8.h"

#define SAMPLES 4

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct made_v8 v8;

/* A pointer, a small integer, or any bytes. */
static u64 next_word(struct urs_cursor *input)
{
	u8 choice = urs_cursor_u8(input);

	if (choice & 0x80)
		return made_v8_pointer(choice % V8_OBJECTS);
	return choice & 0x40 ? (u64)(choice % 64) << 32 : urs_cursor_u64(input);
}

/* An object's last words, which are its map, count as those before its first. */
static void scribble(struct urs_cursor *input)
{
	for (int count = urs_cursor_u8(input) % 16; count--;) {
		u8 object = urs_cursor_u8(input) % (V8_OBJECTS + 1);
		u8 word = urs_cursor_u8(input);

		if (object == V8_OBJECTS)
			v8.frame.slots[word % URS_V8_SLOTS] = next_word(input);
		else
			v8.objects[object][(word % 16 - 2U) % MADE_V8_WORDS] =
				next_word(input);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct urs_cursor input = urs_cursor_over(data, size);
	u8 choices = urs_cursor_u8(&input);

	made_v8_init(&v8, choices & 1 ? URS_MACHINE_ARM64 : URS_MACHINE_X86_64);
	v8.layout.is.major = choices & 2 ? URS_V8_NEWEST : URS_V8_OLDEST;
	v8.filler = urs_cursor_u8(&input);
	for (int i = 0; i < SAMPLES; i++) {
		u64 now = urs_host_now();

		choices = urs_cursor_u8(&input);
		scribble(&input);
		v8.frame.ip += choices % 16;
		v8.error = choices >= 0xf0 ? -ESRCH : 0;
		/* A small budget keeps runs short, and ends at any read. */
		v8.heap.refilled_at = now;
		v8.heap.budget = 256 * KIB - 4ULL * urs_cursor_u16(&input);
		made_v8_sample(&v8, now);
		assert(v8.named.list.count && v8.named.list.count <= 66);
		urs_vec_for_each(frame, &v8.named.list)
			assert(frame->kind != URS_FRAME_NAMED ||
			       strlen(frame->name->function ?: "") < 4 * KIB);
	}
	made_v8_free(&v8);
	return 0;
}
