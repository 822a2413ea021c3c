// SPDX-License-Identifier: GPL-2.0
/*
 * HotSpot describes a frame only at safepoints, but a sample can be anywhere:
 * in a prologue, around a call of a GC barrier, or in the interpreter while it
 * builds a frame. So the code is executed symbolically from the sample's
 * instruction to the nearest place where the frame's shape is known.
 */
#include "runtimes/hotspot/rule.h"

#include "unwind/analyze/search.h"

#define INSTRUCTION_SIZE_MAX 15
#define PATH_INSTRUCTIONS_MAX 16384
#define WORK_FOR_AN_INSTRUCTION 8
#define POP_RDX 0x5a
/* Offsets from an interpreted frame's frame pointer. */
#define CALLER_SP_SLOT (-8)
#define METHOD_SLOT (-24)

/* How a path ends. The search is told of all of them as a return. */
enum exit {
	EXIT_RETURN, /* or a jump to other code, after the frame is gone */
	EXIT_REGULAR, /* the frame has its regular shape here */
	EXIT_ADAPTED, /* an adapter's jump to the method */
};

struct analysis {
	struct urs_arch arch; /* the real one, but for its decoder */
	struct urs_jvm *vm;
	const struct urs_jvm_blob *blob;
	enum exit exit;
	struct urs_jvm_rule *rule;
};

struct urs_jvm_convention urs_jvm_convention(const struct urs_jvm *vm)
{
	if (vm->arch->machine == URS_MACHINE_X86_64)
		return (struct urs_jvm_convention){ URS_X86_R13, -64,
						    URS_X86_R15, URS_X86_BX,
						    URS_X86_R13 };
	return (struct urs_jvm_convention){ 22, -72, 28, 12,
					    vm->layout.version < 20 ? 13 : 19 };
}

static struct urs_symbolic_value
load(struct urs_path *path, struct urs_symbolic_value base, s64 offset)
{
	return urs_path_load(path, urs_path_add(path, base, offset));
}

static void set_interpreted_rule(struct urs_path *path,
				 struct urs_symbolic_value fp,
				 struct urs_jvm_rule *rule)
{
	*rule = (struct urs_jvm_rule){
		.ip = load(path, fp, 8),
		.sp = load(path, fp, CALLER_SP_SLOT),
		.fp = load(path, fp, 0),
		.method = load(path, fp, METHOD_SLOT),
		.has_method = true,
	};
}

/* Every compiled frame ends with the caller's frame pointer and ip. */
static void set_regular_rule(struct urs_path *path,
			     const struct urs_jvm_blob *blob,
			     struct urs_jvm_rule *rule)
{
	const struct urs_arch *arch = path->arch;
	struct urs_symbolic_value sp =
		urs_path_add(path, path->regs[arch->sp], blob->frame_size);

	if (blob->kind == URS_JVM_INTERPRETER)
		set_interpreted_rule(path, path->regs[arch->fp], rule);
	else
		*rule = (struct urs_jvm_rule){ load(path, sp, -8), sp,
					       load(path, sp, -16) };
}

static void set_return_rule(struct urs_path *path, struct urs_jvm_rule *rule)
{
	const struct urs_arch *arch = path->arch;
	struct urs_symbolic_value sp = path->regs[arch->sp];

	*rule = (struct urs_jvm_rule){ .sp = sp, .fp = path->regs[arch->fp] };
	if (arch->link == URS_NO_REG) {
		rule->ip = load(path, sp, 0);
		rule->sp = urs_path_add(path, sp, 8);
	} else {
		rule->ip = path->regs[arch->link];
	}
	urs_for_each_reg(reg, arch->preserved)
		if (urs_values_equal(path->regs[reg], urs_initial_value(reg)))
			rule->kept |= BIT_ULL(reg);
}

void urs_jvm_regular_rule(const struct urs_jvm *vm,
			  const struct urs_jvm_blob *blob,
			  struct urs_jvm_rule *rule)
{
	struct urs_path path;

	urs_path_init(&path, vm->arch, 0);
	set_regular_rule(&path, blob, rule);
}

/*
 * The path cannot know that a store below the stack pointer fills a slot that it
 * reads through the frame pointer. That shows only with a sample's registers.
 */
static struct urs_jvm_pending_store find_store(const struct urs_path *path,
					       u8 reg)
{
	s32 offset;

	for (u32 i = 0; i < path->nr_stores; i++)
		if (urs_values_equal(path->stores[i].value,
				     urs_initial_value(reg)) &&
		    urs_value_distance(path->stores[i].address,
				       urs_initial_value(path->arch->sp),
				       &offset))
			return (struct urs_jvm_pending_store){ true, reg,
							       offset };
	return (struct urs_jvm_pending_store){};
}

static bool set_rule_at_exit(struct urs_path *path, enum urs_flow flow,
			     void *data)
{
	const struct analysis *analysis = data;
	struct urs_symbolic_value fp = urs_initial_value(path->arch->fp);
	struct urs_jvm_convention convention = urs_jvm_convention(analysis->vm);
	struct urs_jvm_rule *rule = analysis->rule;

	/* If the path has left an interpreted frame, it began in that one. */
	if (analysis->blob->kind == URS_JVM_INTERPRETER &&
	    urs_values_equal(path->regs[path->arch->fp], load(path, fp, 0)) &&
	    !urs_values_equal(path->regs[path->arch->fp], fp))
		set_interpreted_rule(path, fp, rule);
	else if (analysis->exit == EXIT_REGULAR)
		set_regular_rule(path, analysis->blob, rule);
	else
		set_return_rule(path, rule);
	if (analysis->exit == EXIT_ADAPTED)
		rule->sp = path->regs[convention.caller_sp_register];
	if (rule->has_method) {
		rule->pending[0] = find_store(path, convention.method_register);
		rule->pending[1] =
			find_store(path, convention.caller_sp_register);
	}
	/* A jump to an address that the thread has stored is no return. */
	return rule->ip.base < URS_REGS_MAX &&
	       rule->ip.base != convention.thread_register;
}

static void end_path(struct analysis *analysis, enum exit exit,
		     struct urs_instruction *instruction)
{
	analysis->exit = exit;
	instruction->flow = URS_FLOW_RETURN;
}

/* The register of x86's "jmp *%reg", or URS_NO_REG. */
static u8 jump_register(const struct analysis *analysis, const u8 *bytes)
{
	static const u8 first_eight[] = {
		URS_X86_AX, URS_X86_CX, URS_X86_DX, URS_X86_BX,
		URS_X86_SP, URS_X86_BP, URS_X86_SI, URS_X86_DI,
	};
	bool is_extended = bytes[0] == 0x41;

	bytes += is_extended;
	if (analysis->arch.machine != URS_MACHINE_X86_64 || bytes[0] != 0xff ||
	    (bytes[1] & 0xf8) != 0xe0)
		return URS_NO_REG;
	return is_extended ? URS_X86_R8 + (bytes[1] & 7) :
			     first_eight[bytes[1] & 7];
}

/*
 * On x86 the interpreter returns by a jump to a register, and uses "ret" only
 * within a frame. Any other computed jump goes to the next bytecode or a callee.
 */
static void end_interpreter_path(struct analysis *analysis, const u8 *bytes,
				 struct urs_instruction *instruction)
{
	u8 target = jump_register(analysis, bytes), sp = analysis->arch.sp;
	bool returns = instruction->flow == URS_FLOW_RETURN &&
		       analysis->arch.link != URS_NO_REG;

	if (target != URS_NO_REG) {
		urs_instruction_add(instruction, URS_EFFECT_STORE, target, sp,
				    -8);
		urs_instruction_add(instruction, URS_EFFECT_SET, sp, sp, -8);
		returns = true;
	}
	end_path(analysis, returns ? EXIT_RETURN : EXIT_REGULAR, instruction);
}

/* arm64 reaches far code by "adrp; add; br", or by "mov; movk; movk; br". */
static bool is_far_jump(const struct analysis *analysis, u64 address)
{
	u32 before;

	if (analysis->arch.machine != URS_MACHINE_ARM64)
		return false;
	before = urs_jvm_number(&analysis->vm->memory, address - 4, 4);
	return (before & 0xff800000) == 0x91000000 ||
	       (before & 0xff800000) == 0xf2800000;
}

/* The interpreter jumps out both with and without a frame. */
static void end_path_outside(struct analysis *analysis,
			     struct urs_instruction *instruction)
{
	if (analysis->blob->kind == URS_JVM_INTERPRETER)
		instruction->flow = URS_FLOW_STOP;
	else
		end_path(analysis, EXIT_RETURN, instruction);
}

static void end_path_at_jump(struct analysis *analysis, u64 address,
			     const u8 *bytes,
			     struct urs_instruction *instruction)
{
	enum urs_jvm_blob_kind kind = analysis->blob->kind;
	bool returns = instruction->flow == URS_FLOW_RETURN;

	if (!returns && is_far_jump(analysis, address))
		end_path_outside(analysis, instruction);
	else if (kind == URS_JVM_INTERPRETER)
		end_interpreter_path(analysis, bytes, instruction);
	else if (!returns && kind == URS_JVM_ADAPTER)
		end_path(analysis, EXIT_ADAPTED, instruction);
	else if (returns || urs_jvm_blob_forwards_at(analysis->blob, address) ||
		 (kind != URS_JVM_COMPILED && kind != URS_JVM_ROUTINES))
		end_path(analysis, EXIT_RETURN, instruction);
	else /* A switch. The case that follows it has the same frame. */
		instruction->flow = URS_FLOW_NEXT;
}

/*
 * Such a stub aligns a stack pointer that is aligned already. On x86 it pops the
 * address that has thrown, in place of a return.
 */
static void adjust_exception_stub(const struct analysis *analysis,
				  const u8 *bytes,
				  struct urs_instruction *instruction)
{
	instruction->clobbered &= ~BIT_ULL(analysis->arch.sp);
	if (analysis->arch.machine == URS_MACHINE_X86_64 && bytes[0] == POP_RDX)
		*instruction = (struct urs_instruction){ 1, URS_FLOW_RETURN };
}

/* Decodes the live code, and makes a return of each place where a path can end. */
static void decode(const struct urs_arch *arch, const struct urs_bytes *unused,
		   u64 address, struct urs_instruction *instruction)
{
	struct analysis *analysis = container_of(arch, struct analysis, arch);
	const struct urs_jvm_blob *blob = analysis->blob;
	struct urs_jvm *vm = analysis->vm;
	u8 bytes[INSTRUCTION_SIZE_MAX] = {};
	struct urs_bytes code = {
		bytes, urs_min(sizeof(bytes), blob->code.end - address), address
	};

	if (address < blob->code.start || address >= blob->code.end) {
		end_path_outside(analysis, instruction);
		return;
	}
	urs_jvm_read(&vm->memory, address, bytes, code.size);
	urs_jvm_charge(&vm->memory, WORK_FOR_AN_INSTRUCTION);
	if (vm->memory.failed)
		return;
	urs_decode(vm->arch, &code, address, instruction);
	if (blob->kind == URS_JVM_EXCEPTION)
		adjust_exception_stub(analysis, bytes, instruction);
	switch (instruction->flow) {
	case URS_FLOW_CALL:
		if ((blob->kind == URS_JVM_EXCEPTION && blob->frame_size) ||
		    urs_jvm_blob_has_pc(blob, address + instruction->size))
			end_path(analysis, EXIT_REGULAR, instruction);
		break;
	case URS_FLOW_RETURN:
	case URS_FLOW_TAIL_CALL:
	case URS_FLOW_POINTER_JUMP:
	case URS_FLOW_COMPUTED:
		end_path_at_jump(analysis, address, bytes, instruction);
		break;
	default:
		break;
	}
}

bool urs_jvm_find_rule(struct urs_jvm *vm, const struct urs_jvm_blob *blob,
		       u64 ip, bool is_return, struct urs_jvm_rule *rule)
{
	struct analysis analysis = { *vm->arch, vm, blob, .rule = rule };
	struct urs_search search = {
		.max_instructions = PATH_INSTRUCTIONS_MAX,
		.function_end = blob->code.end,
		.at_exit = set_rule_at_exit,
		.data = &analysis,
	};
	struct urs_path path;

	analysis.arch.decode = decode;
	urs_jvm_begin_entry(vm);
	urs_path_init(&path, &analysis.arch, ip);
	if (is_return)
		urs_path_skip_call(&path);
	return urs_search_run(&search, &path) && !vm->memory.failed;
}

bool urs_jvm_follows_call(struct urs_jvm *vm, u64 ip)
{
	u8 bytes[8];
	struct urs_bytes code = { bytes, sizeof(bytes), ip - sizeof(bytes) };

	urs_jvm_begin_entry(vm);
	urs_jvm_read(&vm->memory, code.address, bytes, sizeof(bytes));
	/* On x86 a direct call within the code cache can go further than in a file. */
	return vm->arch->preceding(&code, ip) >= URS_AFTER_DIRECT_CALL ||
	       (vm->arch->machine == URS_MACHINE_X86_64 && bytes[3] == 0xe8);
}

static enum urs_end read_slot(const struct urs_frame_state *frame,
			      const struct urs_jvm_rule *rule, u64 address,
			      u64 *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(rule->pending); i++) {
		const struct urs_jvm_pending_store *store = &rule->pending[i];

		if (!store->exists ||
		    address !=
			    frame->regs.value[frame->arch->sp] + store->offset)
			continue;
		*value = frame->regs.value[store->reg];
		return urs_regs_have(&frame->regs, store->reg) ?
			       0 :
			       URS_END_UNKNOWN_REGISTER;
	}
	return urs_memory_read(frame->state, address, 8, value);
}

enum urs_end urs_jvm_evaluate(const struct urs_frame_state *frame,
			      const struct urs_jvm_rule *rule,
			      const struct urs_symbolic_value *value,
			      u64 *result)
{
	if (value->base >= URS_REGS_MAX)
		return URS_END_NO_UNWIND_INFO;
	if (!urs_regs_have(&frame->regs, value->base))
		return URS_END_UNKNOWN_REGISTER;
	*result = frame->regs.value[value->base] + value->offsets[0];
	for (u32 i = 1; i <= value->nr_loads; i++) {
		enum urs_end end = read_slot(frame, rule, *result, result);

		if (end)
			return end;
		*result += value->offsets[i];
	}
	return 0;
}
