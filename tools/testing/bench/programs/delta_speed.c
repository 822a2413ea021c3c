// SPDX-License-Identifier: GPL-2.0
/*
 * The time to encode a 16 KiB stack, against the C library's memcpy() of it
 * into the same ring. Prints a JSON object for each case.
 *
 * Between two samples the innermost 1 KiB and a word in each outer page change.
 * Both sides pay for those writes, which are timed alone and taken off.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "suites/unit/lib/native_ring.h"

#define STACK_WORDS (16 * KIB / 8)
#define INNER_WORDS (KIB / 8)
#define MAX_THREADS UREGSAMPLE_MAX_SLOTS
#define SAMPLES 4096
#define REPEATS 25

enum method {
	WRITES_ONLY,
	COPY,
	ENCODE,
	METHODS
};

struct setting {
	const char *name;
	u32 threads;
	u32 ring_size;
	bool still;
};

static u64 stacks[MAX_THREADS][STACK_WORDS] __attribute__((aligned(4096)));

static void change(u64 *stack, u64 value)
{
	for (size_t i = 0; i < INNER_WORDS; i++)
		stack[i] = value;
	for (size_t i = 700; i < STACK_WORDS; i += URS_DELTA_PAGE / 8)
		stack[i] = value;
	asm volatile("" : : "r"(stack) : "memory");
}

static void send(struct native_ring *ring, const u64 *stack, enum method method)
{
	const struct native_window window = {
		{ (uintptr_t)stack, (uintptr_t)(stack + STACK_WORDS),
		  (uintptr_t)stack },
		(const u8 *)stack,
	};
	size_t size = sizeof(stacks[0]);

	if (method == ENCODE && !native_ring_write(ring, 0, &window, 1))
		abort();
	if (method == COPY) {
		/* Hide the size, to get the library's code and not the compiler's. */
		asm("" : "+r"(size));
		memcpy(urs_ring_at(&ring->ring, ring->ring.head), stack, size);
		urs_ring_commit(&ring->ring, size);
	}
	native_ring_discard(ring);
}

static double time_one(struct native_ring *ring, const struct setting *setting,
		       enum method method)
{
	u64 start = urs_clock_read(CLOCK_THREAD_CPUTIME_ID);

	for (u64 i = 0; i < SAMPLES; i++) {
		u64 *stack = stacks[i % setting->threads];

		if (!setting->still)
			change(stack, start + i);
		send(ring, stack, method);
	}
	return (double)(urs_clock_read(CLOCK_THREAD_CPUTIME_ID) - start) /
	       SAMPLES;
}

static void measure(const struct setting *setting)
{
	struct native_ring *rings[METHODS];
	double best[METHODS];

	for (int method = 0; method < METHODS; method++)
		rings[method] = native_ring_new(setting->ring_size, 2 * MIB);
	for (int repeat = 0; repeat < REPEATS; repeat++) {
		for (int method = 0; method < METHODS; method++) {
			double time = time_one(rings[method], setting, method);

			if (!repeat || time < best[method])
				best[method] = time;
		}
	}
	best[COPY] -= best[WRITES_ONLY];
	best[ENCODE] -= best[WRITES_ONLY];
	printf("{\"case\": \"%s\", \"encode_ns\": %.0f, \"memcpy_ns\": %.0f, \"ratio\": %.2f}\n",
	       setting->name, best[ENCODE], best[COPY],
	       best[ENCODE] / best[COPY]);
	for (int method = 0; method < METHODS; method++)
		native_ring_free(rings[method]);
}

int main(void)
{
	static const struct setting settings[] = {
		{ "one thread, default ring", 1, 4 * MIB },
		{ "32 threads, default ring", MAX_THREADS, 4 * MIB },
		/* The floor: two scalar loads a word, and nothing to send. */
		{ "one thread, nothing changed", 1, 4 * MIB, true },
		/* The best case for memcpy(), whose target stays in the cache. */
		{ "one thread, 32 KiB ring", 1, 32 * KIB },
	};

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		measure(&settings[i]);
	return 0;
}
