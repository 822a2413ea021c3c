/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_V8_CODE_H
#define URS_RUNTIMES_V8_CODE_H

#include "runtimes/v8/functions.h"
#include "runtimes/v8/positions.h"

#define URS_V8_HEADER_WORDS 5

struct urs_v8_inlining {
	struct urs_v8_function *function;
	struct urs_v8_position call;
};

/* A copy of what names a piece of bytecode or machine code. */
struct urs_v8_code {
	u64 object; /* tagged */
	/*
	 * While these stay the same, it has not been replaced. Code of the same
	 * shape often gets the same addresses, and so the same first words.
	 */
	u64 header[URS_V8_HEADER_WORDS];
	u64 serial; /* the id of its optimization, or else of its script */
	struct urs_range instructions; /* of machine code */
	u8 *copy; /* of those, once a sample was taken in them */
	u32 prologue_size; /* of baseline code, or 0 */
	bool is_regexp; /* only known where frames do not tell */
	bool is_incomplete; /* some of it could not be read */

	struct urs_v8_function *function; /* NULL unless it is JavaScript */
	u64 shared; /* its SharedFunctionInfo, which may have moved since */
	u64 bytecode; /* likewise; 0 for optimized code */
	struct urs_v8_positions positions;
	URS_VEC(struct urs_v8_inlining) inlinings;

	/* It is known to have been at its address between these times. */
	u64 since;
	u64 until;
};

/* The code that has been read. Set @heap, and zero the rest. */
struct urs_v8_codes {
	struct urs_v8_heap *heap;
	struct urs_v8_functions functions;
	struct urs_map bytecode; /* by object */
	URS_VEC(struct urs_v8_code *) machine_code; /* by address; disjoint */
	/* Where a search found no object, as in WebAssembly: by 4 KiB, until when. */
	struct urs_map barren;
	size_t memory;
};

/* Forgets all code, and every function. */
void urs_v8_codes_free(struct urs_v8_codes *codes);
/* Does so if they take too much memory. Nothing may be in use. */
void urs_v8_codes_trim(struct urs_v8_codes *codes);
/* Whether one sample has added so much that it must add no more. */
bool urs_v8_codes_are_full(const struct urs_v8_codes *codes);

/* These two give what was last read there, or NULL. */
struct urs_v8_code *urs_v8_known_code(const struct urs_v8_codes *codes, u64 ip);
struct urs_v8_code *urs_v8_known_bytecode(const struct urs_v8_codes *codes,
					  u64 object);

/* Looks whether @code is still there, and if so extends @code->until. */
bool urs_v8_code_is_current(struct urs_v8_codes *codes,
			    struct urs_v8_code *code);

/* These two read what is there now, or give NULL. They free what it replaces. */
struct urs_v8_code *urs_v8_read_code(struct urs_v8_codes *codes, u64 ip,
				     u64 mapping_start);
/* Bytecode does not point to its function, so the caller proposes @shared. */
struct urs_v8_code *urs_v8_read_bytecode(struct urs_v8_codes *codes, u64 object,
					 u64 shared);

/*
 * The machine code around @ip with a copy of its instructions, which lasts
 * beyond the process; or NULL.
 */
const struct urs_v8_code *urs_v8_copy_code(struct urs_v8_codes *codes, u64 ip,
					   u64 mapping_start);

/* The bytecode of a SharedFunctionInfo, or 0. */
u64 urs_v8_bytecode_of(struct urs_v8_heap *heap, u64 shared);

#endif
