/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_TESTING_MADE_JVM_H
#define URS_TESTING_MADE_JVM_H

#include "runtimes/hotspot/step.h"

/* The memory of a small JVM, laid out like JDK 17's, for tests and fuzzing. */

#define MADE_JVM_BASE 0x100000
#define MADE_JVM_STACK 0x700000
#define MADE_JVM_METHODS 4
/* The offsets in each blob's code of its one safepoint, and of its stubs. */
#define MADE_JVM_SAFEPOINT 32
#define MADE_JVM_STUBS 52
#define MADE_JVM_DEOPT_HANDLER 60
#define MADE_JVM_FRAME_SIZE 48
#define MADE_JVM_ORIGINAL_PC 8

struct made_symbol {
	u16 length;
	char text[30];
};

/* A Method, with its ConstMethod, its constant pool and its class. */
struct made_method {
	u64 constant, pool, holder, class_name;
	u32 pool_length;
	u16 flags, code_size, name, signature, source;
	u64 constants[4];
	u8 bytecode[8];
	u8 lines[8];
	struct made_symbol symbols[4];
};

struct made_blob {
	u64 name, code_start, code_end, method, deopt_handler, scopes;
	u32 size, frame_words, id, original_pc, pcs_start, pcs_end;
	u32 metadata_start, stubs, exception_handler;
	u8 code[64];
	u64 metadata[2];
	u32 pcs[4];
	u8 scope_bytes[24];
	char name_text[24];
} __attribute__((aligned(256)));

struct made_jvm {
	struct {
		struct made_blob blobs[4];
		struct made_method methods[MADE_JVM_METHODS];
		u8 segment_map[4];
		u64 code_epoch;
		u64 unloaded_classes;
	} __attribute__((aligned(4096))) memory;
	int error; /* that reads give */
	struct urs_live_memory live;
	struct urs_jvm vm;

	/* The input and the results of made_jvm_step(). */
	u64 stack[32];
	struct urs_regs regs;
	struct urs_frame_step step;
	struct urs_frame_list named;
};

#define made_jvm_address(jvm, member) \
	(MADE_JVM_BASE +              \
	 ((char *)&(jvm)->memory.member - (char *)&(jvm)->memory))

/*
 * Method N is "made.Class.mN", with lines 10 and, from bytecode 4 on, 12. Blob N
 * is method N compiled, with method 3 inlined at its safepoint. The last blob is
 * the interpreter. No blob has any code yet.
 */
void made_jvm_init(struct made_jvm *jvm, enum urs_machine machine);
void made_jvm_free(struct made_jvm *jvm);

/* Steps from the frame in @jvm->regs, in a sample that was taken at @time. */
void made_jvm_step(struct made_jvm *jvm, u64 time, bool is_interrupted);

#endif
