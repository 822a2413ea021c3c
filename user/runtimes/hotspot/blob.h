/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_HOTSPOT_BLOB_H
#define URS_RUNTIMES_HOTSPOT_BLOB_H

#include "model/frame_name.h"
#include "runtimes/hotspot/vm.h"

enum urs_jvm_blob_kind {
	URS_JVM_COMPILED, /* an nmethod: a compiled Java method */
	URS_JVM_WRAPPER, /* an nmethod that calls a native method, or links to one */
	URS_JVM_INTERPRETER,
	URS_JVM_ADAPTER, /* between the interpreter's and the compilers' calls */
	URS_JVM_ROUTINES, /* assembly functions, such as arraycopy */
	URS_JVM_CONTINUATION, /* those that move a virtual thread's frames */
	URS_JVM_DEOPTIMIZER,
	URS_JVM_EXCEPTION, /* finds a handler, and jumps to it */
	URS_JVM_STUB, /* any other */
};

/* A PcDesc: the state of the Java program at one instruction. */
struct urs_jvm_pc {
	s32 offset; /* in the code */
	u32 scope; /* the offset of the innermost one, or 0 */
	u32 objects;
	u32 flags;
};

/* A CodeBlob, in which the JVM keeps each piece of code that it generates. */
struct urs_jvm_blob {
	struct urs_jvm_lifetime lifetime;
	u64 address;
	/* These three tell it from another that gets the same address. */
	u64 name_address;
	u32 size;
	u32 compile_id;

	enum urs_jvm_blob_kind kind;
	struct urs_range code;
	u32 frame_size; /* in bytes, with the return address; 0 if it varies */
	struct urs_frame_name *name; /* of the blob itself */
	struct urs_map sites; /* it owns those in urs_jvm.sites that it has */

	/* Of an nmethod. */
	u64 method;
	u64 stubs; /* where they start, after the method's own code */
	u64 exception_handler; /* one of them, as are the next two */
	u64 deopt_handlers[2];
	u32 original_pc_offset;
	u64 scopes;
	u64 metadata;
	URS_VEC(struct urs_jvm_pc) pcs; /* ascending */
};

/* The blob that has @address, or NULL. It is valid until the next sample. */
struct urs_jvm_blob *urs_jvm_blob_at(struct urs_jvm *vm, u64 address);
/* It must have no sites left. */
void urs_jvm_blob_free(struct urs_jvm_blob *blob);

/* The first PcDesc at or after @ip, or NULL. */
const struct urs_jvm_pc *urs_jvm_blob_next_pc(const struct urs_jvm_blob *blob,
					      u64 ip);

/* Whether @ip is a safepoint, at which the frame has its regular size. */
static inline bool urs_jvm_blob_has_pc(const struct urs_jvm_blob *blob, u64 ip)
{
	const struct urs_jvm_pc *pc = urs_jvm_blob_next_pc(blob, ip);

	return pc && blob->code.start + pc->offset == ip;
}

/* A deoptimized frame returns to such a handler, and keeps its true pc. */
static inline bool urs_jvm_blob_deoptimizes_at(const struct urs_jvm_blob *blob,
					       u64 ip)
{
	return ip == blob->deopt_handlers[0] || ip == blob->deopt_handlers[1];
}

/* Whether @ip is in a stub that forwards a call, which the method has made already. */
static inline bool urs_jvm_blob_forwards_at(const struct urs_jvm_blob *blob,
					    u64 ip)
{
	return blob->kind == URS_JVM_COMPILED && ip >= blob->stubs &&
	       ip != blob->exception_handler &&
	       !urs_jvm_blob_deoptimizes_at(blob, ip);
}

#endif
