/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_HOTSPOT_RULE_H
#define URS_RUNTIMES_HOTSPOT_RULE_H

#include "runtimes/hotspot/blob.h"
#include "unwind/analyze/path.h"
#include "unwind/memory.h"

/* A register that the interpreter is about to store in the frame that it builds. */
struct urs_jvm_pending_store {
	bool exists;
	u8 reg;
	s32 offset; /* from the stack pointer */
};

/* How to get a frame's caller, in terms of the frame's registers. */
struct urs_jvm_rule {
	struct urs_symbolic_value ip;
	struct urs_symbolic_value sp;
	struct urs_symbolic_value fp;
	/* The Method of an interpreted frame, if @has_method. */
	struct urs_symbolic_value method;
	bool has_method;
	struct urs_jvm_pending_store pending[2];
	u64 kept; /* the callee-saved registers that are the caller's already */
};

/* The rule of a blob's frame once it is built, and until it is taken down. */
void urs_jvm_regular_rule(const struct urs_jvm *vm,
			  const struct urs_jvm_blob *blob,
			  struct urs_jvm_rule *rule);

/*
 * The rule at any instruction, found by following the code from there to where
 * the frame's shape is known. @is_return says that @ip follows a call. Returns
 * false if there is no such path, or the code cannot be read.
 */
bool urs_jvm_find_rule(struct urs_jvm *vm, const struct urs_jvm_blob *blob,
		       u64 ip, bool is_return, struct urs_jvm_rule *rule);

/* Whether a call instruction ends at @ip. */
bool urs_jvm_follows_call(struct urs_jvm *vm, u64 ip);

/* Computes a part of a rule for a frame. Returns 0 or an end reason. */
enum urs_end urs_jvm_evaluate(const struct urs_frame_state *frame,
			      const struct urs_jvm_rule *rule,
			      const struct urs_symbolic_value *value,
			      u64 *result);

/* How the interpreter uses the machine. */
struct urs_jvm_convention {
	u8 bytecode_register;
	s32 bytecode_slot; /* its offset from the frame pointer */
	u8 thread_register;
	/* At a method's entry. */
	u8 method_register;
	u8 caller_sp_register;
};

struct urs_jvm_convention urs_jvm_convention(const struct urs_jvm *vm);

#endif
