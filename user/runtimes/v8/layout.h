/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_V8_LAYOUT_H
#define URS_RUNTIMES_V8_LAYOUT_H

#include "model/user_state.h"
#include "object/object.h"

/* Those of Node.js 18 to 26. */
#define URS_V8_OLDEST 10
#define URS_V8_NEWEST 14
#define URS_V8_RANGES_MAX 5

/* Instance types, frame types and byte offsets in objects. */
struct urs_v8_numbers {
	u32 major;

	u32 bytecode_type;
	u32 code_type;
	u32 debug_info_type;
	u32 feedback_vector_type;
	u32 interpreter_data_type;
	u32 scope_info_type;
	u32 script_type;
	u32 shared_type;
	u32 shared_wrapper_type; /* 0 in old versions */
	u32 stream_type; /* 0 where a Code object holds its own instructions */

	u32 regexp_frame; /* 0 in old versions */
	u32 wasm_frame;

	u32 map_instance_type;
	u32 closure_shared;
	u32 shared_scope_info;
	u32 shared_script;
	u32 scope_first_local; /* in words, after the map */
	u32 bytecode_start;
	u32 bytecode_wrapper; /* 0 in old versions */
	u32 bytecode_constants;
	u32 bytecode_positions;
	u32 stream_start;
	u32 code_size;
	u32 code_deopt_data; /* baseline code has its bytecode there */
	u32 code_positions; /* and there the table of its bytecodes' addresses */

	/* Indexes in the deoptimization data. Before the last are an id and the function. */
	u32 deopt_literals;
	u32 deopt_inlinings;
};

/* What the file that holds V8 tells of it. Addresses are the file's. */
struct urs_v8_layout {
	/* Code without CFI that keeps to V8's conventions: above all the builtins. */
	struct urs_range builtins[URS_V8_RANGES_MAX];
	/* InterpreterEntryTrampoline, unless the file is stripped. */
	struct urs_range interpreter;

	bool is_known; /* otherwise the rest is of no use */
	struct urs_v8_numbers is;
	/* For each of three operand widths, the size of every bytecode. */
	u32 nr_bytecodes;
	u8 bytecode_sizes[3 * 256];
};

bool urs_v8_is_in(struct urs_object *object);
void urs_v8_layout_read(struct urs_object *object,
			struct urs_v8_layout *layout);

#endif
