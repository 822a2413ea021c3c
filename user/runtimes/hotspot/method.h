/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_HOTSPOT_METHOD_H
#define URS_RUNTIMES_HOTSPOT_METHOD_H

#include "model/frame_name.h"
#include "runtimes/hotspot/vm.h"

struct urs_jvm_line {
	u32 index; /* of the line's first bytecode */
	u32 line;
};

struct urs_jvm_method {
	struct urs_jvm_lifetime lifetime;
	u64 bytecode;
	u32 bytecode_size; /* 0 for a native method */
	struct urs_frame_name *name; /* at its first line */
	struct urs_map names; /* by line */
	URS_VEC(struct urs_jvm_line) lines;
};

/* The Method at @address, or NULL. It is valid until the next sample. */
struct urs_jvm_method *urs_jvm_method_at(struct urs_jvm *vm, u64 address);
void urs_jvm_method_free(struct urs_jvm_method *method);

/* Its name at the bytecode with this @index. The method keeps the reference. */
struct urs_frame_name *urs_jvm_method_name(struct urs_jvm *vm,
					   struct urs_jvm_method *method,
					   u32 index);

#endif
