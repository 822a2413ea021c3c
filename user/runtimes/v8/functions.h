/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_V8_FUNCTIONS_H
#define URS_RUNTIMES_V8_FUNCTIONS_H

#include "base/vec.h"
#include "model/frame_name.h"
#include "runtimes/v8/heap.h"

struct urs_v8_function;

/* The functions and scripts that have been read. All zeroes is empty. */
struct urs_v8_functions {
	struct urs_map functions;
	struct urs_map scripts;
	size_t memory;
};

/* Frees every function, and leaves @all empty. */
void urs_v8_functions_free(struct urs_v8_functions *all);

/* The function of a SharedFunctionInfo, or NULL if @shared is none. */
struct urs_v8_function *urs_v8_function_of(struct urs_v8_functions *all,
					   struct urs_v8_heap *heap,
					   u64 shared);

/* The id of the script of a SharedFunctionInfo, or 0 if @shared is none. */
u64 urs_v8_script_id(struct urs_v8_heap *heap, u64 shared);

/* The line of a character in the function's script, or 0. */
u32 urs_v8_function_line(const struct urs_v8_function *function, u32 character);

/* The name lives as long as the function. */
struct urs_frame_name *urs_v8_function_at(struct urs_v8_functions *all,
					  struct urs_v8_function *function,
					  u32 line);

#endif
