/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_PYTHON_LAYOUT_H
#define URS_RUNTIMES_PYTHON_LAYOUT_H

#include "base/types.h"

#define URS_PYTHON_DEBUG_OFFSETS_MAX 24

/*
 * Where one version of CPython keeps what a walk reads. A member is an offset
 * in bytes unless it says otherwise, and 0 where the version has no such thing.
 */
struct urs_python_layout {
	u8 minor; /* of the version: 3.minor */
	bool free_threaded;

	u16 thread_id; /* in the thread state: what pthread_self() gives */
	u16 thread_frame; /* the innermost frame; in 3.11 and 3.12 its cframe */

	/* A cframe lies on the C stack, in a frame of the evaluation loop. */
	u16 cframe_frame;
	u16 cframe_previous;

	u16 frame_previous;
	u16 frame_code;
	u16 frame_position; /* an index before 3.11, and then a pointer */
	u16 frame_saved_stack; /* set unless the evaluation loop has it */
	u16 frame_owner;
	u16 entry_owner; /* from this value up, the frame lies on the C stack */
	u16 code_tag_bits; /* a mask: the bits of frame_code that are no address */

	/* Without the GIL, each thread may run its own copy of the bytecode. */
	u16 frame_copy_index;
	u16 code_copies;
	u16 copies_entries;

	u16 code_name; /* from 3.11 the qualified one */
	u16 code_file;
	u16 code_first_line;
	u16 code_lines;
	u16 code_instructions; /* before 3.11, a pointer to a bytes object */
	u16 code_first_traceable;
	u16 code_basic_size; /* the value of tp_basicsize in PyCode_Type */

	/* A frame has so many words of each from frame_locals on. */
	u16 code_local_count;
	u16 code_stack_size;
	u16 frame_locals;
	/* The innermost exception state lies in the innermost running generator. */
	u16 thread_exception;
	u16 exception_previous; /* NULL in the thread's own state */
	u16 exception_to_frame;

	u16 object_type;
	u16 object_size;
	u16 type_basic_size;
	u16 bytes_data;

	u16 string_length;
	u16 string_state;
	u16 string_kind_bits; /* these three are masks of the state */
	u16 string_compact_bit;
	u16 string_ascii_bit;
	u16 ascii_data;
	u16 compact_data; /* of a string that is compact, but not ASCII */

	/* The interpreter's _Py_DebugOffsets must have each value at its place. */
	struct {
		u16 at; /* 0 ends the list */
		u16 value;
	} debug_offsets[URS_PYTHON_DEBUG_OFFSETS_MAX];
};

/* Oldest first. The last entry is all zeroes. */
extern const struct urs_python_layout urs_python_layouts[];

#endif
