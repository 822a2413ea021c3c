/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_FRAME_H
#define URS_UNWIND_FRAME_H

#include "base/vec.h"
#include "maps/space.h"
#include "model/frame_name.h"

#define URS_NO_MAPPING UINT32_MAX
/* As many as the largest stack copy, 8 MiB, can hold. */
#define URS_UNWIND_MAX_FRAMES (1U << 20)

/* What kind of code a frame is executing. */
enum urs_frame_kind {
	URS_FRAME_FILE, /* user code in a mapped file, or in the vDSO */
	URS_FRAME_JIT, /* user code in anonymous memory, or in a JIT's memfd */
	URS_FRAME_UNMAPPED, /* a user leaf whose ip is in no known mapping */
	URS_FRAME_KERNEL,
	URS_FRAME_NAMED, /* a runtime has given it a name in place of an ip */
};

enum urs_frame_flags {
	/* @ip follows the frame's instruction: a call or a system call. */
	URS_FRAME_RETURN = 1 << 0,
	/* Found without unwind info, or derived from a frame that was. */
	URS_FRAME_GUESSED = 1 << 1,
	/* A named frame that was compiled into the next outer one. */
	URS_FRAME_INLINED = 1 << 2,
	/* What a runtime knows of JIT code that it cannot name. */
	URS_FRAME_JAVASCRIPT = 1 << 3,
	URS_FRAME_REGEXP = 1 << 4,
	URS_FRAME_WASM = 1 << 5,
};

struct urs_frame {
	union {
		u64 ip;
		struct urs_frame_name *name; /* of a URS_FRAME_NAMED */
	};
	u32 mapping; /* index in the space's mappings, or URS_NO_MAPPING */
	u16 flags;
	u16 kind;
	/*
	 * The canonical frame address: the caller's stack pointer, below which
	 * the frame's data lies. 0 if unknown, as in the outermost frame.
	 */
	u64 cfa;
};

struct urs_frame_list {
	URS_VEC(struct urs_frame) list;
};

/* An address inside the instruction that the frame is executing. */
static inline u64 urs_frame_address(const struct urs_frame *frame)
{
	return frame->ip - !!(frame->flags & URS_FRAME_RETURN);
}

/* Takes no reference to @name. */
static inline struct urs_frame urs_named_frame(struct urs_frame_name *name,
					       u16 flags, u64 cfa)
{
	return (struct urs_frame){
		{ .name = name }, URS_NO_MAPPING, flags, URS_FRAME_NAMED, cfa
	};
}

/* The frame of user code at @ip, with its mapping and kind looked up. */
static inline struct urs_frame urs_frame_in_space(const struct urs_space *space,
						  u64 ip, u16 flags)
{
	struct urs_frame frame = {
		{ ip }, URS_NO_MAPPING, flags, URS_FRAME_UNMAPPED
	};
	const struct urs_mapping *mapping =
		urs_space_find(space, urs_frame_address(&frame));

	if (!mapping)
		return frame;
	frame.mapping = mapping - space->mappings;
	frame.kind = mapping->object && !urs_object_is_jit(mapping->object) ?
			     URS_FRAME_FILE :
			     URS_FRAME_JIT;
	return frame;
}

#endif
