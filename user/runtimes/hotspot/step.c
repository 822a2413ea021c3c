// SPDX-License-Identifier: GPL-2.0
/* Finds the caller and the names of one frame in the code cache. */
#include "runtimes/hotspot/step.h"

#include "runtimes/hotspot/method.h"
#include "runtimes/hotspot/site.h"

#define STACK_ALIGNMENT 16

struct walk {
	struct urs_jvm *vm;
	struct urs_frame_step *step;
	const struct urs_jvm_site *site;
	u16 flags; /* of the frame's names and its caller */
};

static u64 register_of(const struct walk *walk, u8 reg)
{
	return walk->step->state->regs.value[reg];
}

/* Why a frame whose code is not known has no caller. */
static enum urs_end end_without_code(const struct urs_jvm *vm)
{
	return vm->memory.error || urs_jvm_is_over_budget(&vm->memory) ?
		       URS_END_JVM_UNREADABLE :
		       URS_END_NO_UNWIND_INFO;
}

/* Returns 0 if the caller is one that the frame's code can have. */
static enum urs_end check_caller(const struct walk *walk, u64 ip, u64 sp,
				 enum urs_end sp_end)
{
	enum urs_jvm_blob_kind kind = walk->site->blob->kind;
	const struct urs_jvm_site *caller;
	struct urs_jvm *vm = walk->vm;

	/* Native code calls Java code only through a stub. */
	if (!urs_jvm_heap_at(vm, ip))
		return (kind == URS_JVM_ROUTINES || kind == URS_JVM_STUB) &&
				       urs_space_find(walk->step->space, ip) ?
			       sp_end :
			       URS_END_BAD_FRAME;
	caller = urs_jvm_site_at(vm, ip, false);
	if (!caller)
		return end_without_code(vm);
	if (caller->blob->kind == URS_JVM_CONTINUATION)
		return URS_END_VIRTUAL_THREAD;
	/* Interpreted frames that the deoptimizer has pushed are not filled in yet. */
	if (!caller->can_be_returned_to ||
	    (kind == URS_JVM_DEOPTIMIZER &&
	     caller->blob->kind != URS_JVM_COMPILED))
		return URS_END_BAD_FRAME;
	if (caller->blob->kind != URS_JVM_COMPILED)
		return 0;
	return sp_end ?: sp % STACK_ALIGNMENT ? URS_END_BAD_FRAME : 0;
}

/* Returns 0, having set the step's caller, or an end reason. */
static enum urs_end follow_rule(const struct walk *walk,
				const struct urs_jvm_rule *rule)
{
	struct urs_frame_step *step = walk->step;
	const struct urs_frame_state *frame = step->state;
	const struct urs_arch *arch = frame->arch;
	u64 lowest = register_of(walk, arch->sp) + !step->is_interrupted;
	enum urs_end end, sp_end;
	u64 ip, sp = 0, fp = 0;

	end = urs_jvm_evaluate(frame, rule, &rule->ip, &ip);
	if (end)
		return end;
	ip &= step->address_mask;
	sp_end = urs_jvm_evaluate(frame, rule, &rule->sp, &sp);
	if (!sp_end && sp < lowest)
		sp_end = URS_END_BAD_FRAME;
	end = check_caller(walk, ip, sp, sp_end);
	if (end)
		return end;
	step->caller = frame->regs;
	step->caller.valid &= rule->kept & ~BIT_ULL(arch->fp);
	step->caller.valid |= BIT_ULL(arch->ip) | BIT_ULL(arch->sp);
	step->caller.value[arch->ip] = ip;
	/* The interpreter and the call stub are found by their frame pointer. */
	step->caller.value[arch->sp] = sp_end ? lowest : sp;
	if (!urs_jvm_evaluate(frame, rule, &rule->fp, &fp))
		step->caller.valid |= BIT_ULL(arch->fp);
	step->caller.value[arch->fp] = fp;
	step->has_caller = true;
	return 0;
}

/* Whether the rule gave nonsense, so that another may be the right one. */
static bool is_wrong_rule(enum urs_end end)
{
	return end == URS_END_BAD_FRAME || end == URS_END_NO_UNWIND_INFO ||
	       end == URS_END_OTHER_STACK || end == URS_END_RED_ZONE;
}

/*
 * The JVM itself steps by the frame's size from a stub's call into it. Anywhere
 * else it is only likely that the frame has its regular shape.
 */
static enum urs_end follow_regular_rule(struct walk *walk, enum urs_end end,
					struct urs_jvm_rule *rule)
{
	const struct urs_jvm_blob *blob = walk->site->blob;
	bool is_stub = blob->kind == URS_JVM_STUB ||
		       blob->kind == URS_JVM_EXCEPTION ||
		       blob->kind == URS_JVM_DEOPTIMIZER;
	enum urs_end second;

	if (blob->kind != URS_JVM_INTERPRETER && !blob->frame_size)
		return end;
	if (is_stub && walk->step->is_interrupted)
		return end;
	urs_jvm_regular_rule(walk->vm, blob, rule);
	second = follow_rule(walk, rule);
	if (!is_stub)
		walk->flags |= URS_FRAME_GUESSED;
	return is_wrong_rule(second) ? end : second;
}

static bool has_bytecode_at(const struct urs_jvm_method *method, u64 address)
{
	return address - method->bytecode < method->bytecode_size;
}

/*
 * A frame that has made a call has saved its bytecode pointer. A running one
 * has it in a register, except around calls, and at first it has none.
 */
static struct urs_frame_name *name_interpreted(struct walk *walk,
					       const struct urs_jvm_rule *rule)
{
	struct urs_jvm_convention convention = urs_jvm_convention(walk->vm);
	const struct urs_frame_state *frame = walk->step->state;
	struct urs_jvm_method *method;
	u64 address, bytecode = 0;

	if (urs_jvm_evaluate(frame, rule, &rule->method, &address))
		return NULL;
	method = urs_jvm_method_at(walk->vm, address);
	if (!method)
		return NULL;
	if (!urs_jvm_is_proved(walk->vm, &method->lifetime))
		walk->flags |= URS_FRAME_GUESSED;
	if (walk->step->is_interrupted &&
	    urs_regs_have(&frame->regs, convention.bytecode_register))
		bytecode = register_of(walk, convention.bytecode_register);
	if (!has_bytecode_at(method, bytecode))
		urs_memory_read(frame->state,
				register_of(walk, frame->arch->fp) +
					convention.bytecode_slot,
				8, &bytecode);
	if (has_bytecode_at(method, bytecode))
		return urs_jvm_method_name(walk->vm, method,
					   bytecode - method->bytecode);
	return walk->step->is_interrupted || !method->bytecode_size ?
		       method->name :
		       NULL;
}

/* The site whose names a frame has: that of its true pc if it is deoptimized. */
static const struct urs_jvm_site *site_of_names(const struct walk *walk)
{
	const struct urs_frame_state *frame = walk->step->state;
	const struct urs_jvm_blob *blob = walk->site->blob;
	u64 ip = register_of(walk, frame->arch->ip);
	const struct urs_jvm_site *original;

	if (walk->step->is_interrupted ||
	    !urs_jvm_blob_deoptimizes_at(blob, ip) ||
	    urs_memory_read(frame->state,
			    register_of(walk, frame->arch->sp) +
				    blob->original_pc_offset,
			    8, &ip))
		return walk->site;
	original =
		urs_jvm_site_at(walk->vm, ip & walk->step->address_mask, false);
	return original && original->blob == blob && original->nr_names ?
		       original :
		       walk->site;
}

static void add_names(const struct walk *walk, struct urs_frame_list *named)
{
	const struct urs_jvm_site *site = site_of_names(walk);
	u16 flags = walk->flags, inlined = URS_FRAME_INLINED;

	if (site->named_since > walk->vm->sample_time)
		flags |= URS_FRAME_GUESSED;
	if (site->is_approximate)
		inlined |= URS_FRAME_GUESSED;
	for (u32 i = 0; i < site->nr_names; i++)
		*urs_vec_push(&named->list) = urs_named_frame(
			site->names[i],
			flags | (i + 1 < site->nr_names ? inlined : 0), 0);
}

static enum urs_end explain(const struct walk *walk, enum urs_end end)
{
	if (!is_wrong_rule(end))
		return end;
	if (walk->site->blob->kind == URS_JVM_DEOPTIMIZER)
		return URS_END_DEOPTIMIZATION;
	if (walk->site->blob->kind == URS_JVM_CONTINUATION)
		return URS_END_VIRTUAL_THREAD;
	if (walk->site->blob->kind == URS_JVM_EXCEPTION)
		return URS_END_EXCEPTION;
	return end_without_code(walk->vm);
}

void urs_jvm_step(struct urs_jvm *vm, struct urs_frame_step *step,
		  struct urs_frame_list *named)
{
	const struct urs_jvm_site *site =
		urs_jvm_site_at(vm, urs_vec_last(&step->frames->list)->ip,
				step->is_interrupted);
	struct walk walk = { vm, step, site };
	enum urs_end end = URS_END_NO_UNWIND_INFO;
	const struct urs_jvm_rule *rule;
	struct urs_jvm_rule regular;

	if (!site || !site->nr_names ||
	    !urs_regs_have(&step->state->regs, vm->arch->sp)) {
		step->end = end_without_code(vm);
		*urs_vec_push(&named->list) = urs_named_frame(NULL, 0, 0);
		return;
	}
	if (!urs_jvm_is_proved(vm, &site->blob->lifetime))
		walk.flags = URS_FRAME_GUESSED;
	rule = &site->rule;
	if (site->has_rule)
		end = follow_rule(&walk, rule);
	if (end && is_wrong_rule(end)) {
		regular = *rule;
		end = follow_regular_rule(&walk, end, &regular);
		rule = &regular;
	}
	step->end = explain(&walk, end);
	step->caller_flags = URS_FRAME_RETURN | walk.flags;
	if (rule->has_method && !is_wrong_rule(end)) {
		struct urs_frame_name *name = name_interpreted(&walk, rule);

		*urs_vec_push(&named->list) =
			urs_named_frame(name, walk.flags, 0);
	} else {
		add_names(&walk, named);
	}
}
