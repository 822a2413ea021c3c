// SPDX-License-Identifier: GPL-2.0
/*
 * Every frame that V8 builds has a frame pointer. The question is only whether
 * the code has built one yet, or still has it: bytecode handlers and many
 * builtins do without. Its next instructions tell, so they are run here on a
 * copy of the registers, down both sides of each branch, until one builds a
 * frame, drops one or returns.
 */
#include "runtimes/v8/step.h"

#include "unwind/code_address.h"

#define INSTRUCTIONS_MAX 4096
#define TARGETS_MAX 512
#define STORES_MAX 24
#define INSTRUCTION_SIZE_MAX 16
/* Stands for a stack pointer that is not known, so that pushes still work. */
#define UNKNOWN_SP BIT_ULL(62)
/* In the heap's budget. */
#define INSTRUCTION_COST 128
#define PENDING_MAX 48
#define SCANNED_WORDS_MAX 256

struct store {
	u64 address;
	u64 value;
	bool is_known;
};

/* The registers, with the ip of the next instruction, and what was stored. */
struct path {
	struct urs_regs regs;
	u32 nr_stores;
	struct store stores[STORES_MAX];
};

enum outcome {
	GOES_ON,
	DEAD_END,
	HAS_FRAME,
	HAS_CALLER, /* which is in the step */
};

struct search {
	struct urs_v8_stepper *stepper;
	struct urs_frame_step *step;
	const struct urs_arch *arch;
	struct urs_bytes code; /* generated code that has been copied */
	bool to_return; /* does not stop where the frame is dropped */
	u32 budget;
	u32 nr_targets;
	u32 nr_pending;
	u64 targets[TARGETS_MAX];
	struct path pending[PENDING_MAX];
};

static bool in_file(const struct urs_arch *arch,
		    const struct urs_mapping *mapping, u64 address,
		    struct urs_file_address *file)
{
	const struct urs_code_address code = { arch, mapping, address };

	return urs_mapping_is_file(mapping) &&
	       urs_code_address_in_file(&code, file);
}

bool urs_v8_owns(const struct urs_v8_stepper *stepper,
		 const struct urs_space *space, u64 address)
{
	const struct urs_mapping *mapping = urs_space_find(space, address);
	const struct urs_range *ranges = stepper->heap->layout->builtins;
	struct urs_file_address file;

	if (!mapping || !urs_mapping_is_file(mapping))
		return mapping;
	if (mapping->object != stepper->object ||
	    !in_file(NULL, mapping, address, &file))
		return false;
	for (int i = 0; i < URS_V8_RANGES_MAX; i++)
		if (file.ip >= ranges[i].start && file.ip < ranges[i].end)
			return true;
	return false;
}

/* Returns whether the instruction is in a file, as those of builtins are. */
static bool decode(struct search *search, u64 ip,
		   struct urs_instruction *instruction)
{
	const struct urs_mapping *mapping =
		urs_space_find(search->step->space, ip);
	u8 copy[INSTRUCTION_SIZE_MAX];
	struct urs_bytes code = { copy, sizeof(copy), ip };
	struct urs_file_address file;
	bool is_in_file = mapping && in_file(search->arch, mapping, ip, &file);

	if (is_in_file) {
		code = file.code;
		code.address += ip - file.ip;
	} else if (urs_bytes_at(&search->code, ip, 1)) {
		code = search->code;
	} else if (!urs_v8_read(search->stepper->heap, ip, copy,
				sizeof(copy))) {
		code.size = 0;
	}
	urs_decode(search->arch, &code, ip, instruction);
	return is_in_file;
}

static void set(struct urs_regs *regs, u8 reg, bool is_known, u64 value)
{
	regs->value[reg] = value;
	regs->valid = (regs->valid & ~BIT_ULL(reg)) | (u64)is_known << reg;
}

static bool load(const struct search *search, const struct path *path,
		 u64 address, u64 *value)
{
	for (u32 i = path->nr_stores; i--;) {
		if (path->stores[i].address == address) {
			*value = path->stores[i].value;
			return path->stores[i].is_known;
		}
	}
	return !urs_memory_read(search->step->state->state, address, 8, value);
}

static bool store(struct path *path, u8 reg, u64 address)
{
	bool is_known = reg != URS_NO_REG && urs_regs_have(&path->regs, reg);
	u32 at = 0;

	while (at < path->nr_stores && path->stores[at].address != address)
		at++;
	if (at == STORES_MAX)
		return false;
	path->stores[at] = (struct store){ address,
					   is_known ? path->regs.value[reg] : 0,
					   is_known };
	path->nr_stores += at == path->nr_stores;
	return true;
}

static bool is_return_address(const struct search *search, u64 ip)
{
	const struct urs_mapping *mapping =
		urs_space_find(search->step->space, ip - 1);
	struct urs_file_address file;

	return mapping && (!in_file(search->arch, mapping, ip, &file) ||
			   urs_file_preceding(&file) >= URS_AFTER_DIRECT_CALL);
}

static void answer(struct urs_frame_step *step, u64 ip, u64 sp, u64 fp)
{
	const struct urs_arch *arch = step->state->arch;
	u64 least = step->state->regs.value[arch->sp] + !step->is_interrupted;

	step->has_caller = true;
	step->caller_flags = URS_FRAME_RETURN;
	step->caller = (struct urs_regs){ .machine = arch->machine };
	set(&step->caller, arch->ip, true, ip & step->address_mask);
	set(&step->caller, arch->sp, true,
	    sp >= least && sp < UNKNOWN_SP / 2 ? sp : least);
	set(&step->caller, arch->fp, true, fp);
}

static enum outcome propose(struct search *search, u64 ip, u64 sp, u64 fp)
{
	if (!is_return_address(search, ip & search->step->address_mask))
		return DEAD_END;
	answer(search->step, ip, sp, fp);
	return HAS_CALLER;
}

/* The path is at a return, or at a jump that has the same effect. */
static enum outcome leave(struct search *search, const struct path *path)
{
	const struct urs_arch *arch = search->arch;
	const struct urs_regs *regs = &path->regs;
	u64 sp = regs->value[arch->sp], fp = regs->value[arch->fp], ip;

	if (!urs_regs_have(regs, arch->fp))
		return DEAD_END;
	if (arch->link != URS_NO_REG)
		return urs_regs_have(regs, arch->link) ?
			       propose(search, regs->value[arch->link], sp,
				       fp) :
			       DEAD_END;
	return load(search, path, sp, &ip) ? propose(search, ip, sp + 8, fp) :
					     DEAD_END;
}

static enum outcome enter(struct search *search, const struct path *path,
			  u64 record)
{
	u64 fp, ip;

	if (!load(search, path, record, &fp) ||
	    !load(search, path, record + 8, &ip))
		return DEAD_END;
	return propose(search, ip, record + 16, fp);
}

static enum outcome apply(struct search *search, struct path *path,
			  const struct urs_effect *effect)
{
	const struct urs_arch *arch = search->arch;
	struct urs_regs *regs = &path->regs;
	bool is_known = urs_regs_have(regs, effect->base);
	u64 value = regs->value[effect->base] + effect->offset;
	bool is_copy = effect->kind == URS_EFFECT_SET;

	if (effect->kind == URS_EFFECT_STORE)
		return effect->base != arch->sp ||
				       store(path, effect->reg, value) ?
			       GOES_ON :
			       DEAD_END;
	if (!search->to_return) {
		if (effect->reg == arch->fp)
			return is_copy && effect->base == arch->sp ?
				       enter(search, path, value) :
				       HAS_FRAME;
		if (is_copy && effect->reg == arch->sp &&
		    effect->base == arch->fp)
			return HAS_FRAME;
	}
	if (!is_copy)
		is_known = is_known && load(search, path, value, &value);
	set(regs, effect->reg, is_known, value);
	return GOES_ON;
}

static bool is_new_target(struct search *search, u64 target)
{
	for (u32 i = 0; i < search->nr_targets; i++)
		if (search->targets[i] == target)
			return false;
	if (search->nr_targets == TARGETS_MAX)
		return false;
	search->targets[search->nr_targets++] = target;
	return true;
}

/* Generated code makes calls and computed jumps only from inside a frame. */
static enum outcome follow_flow(struct search *search, struct path *path,
				const struct urs_instruction *instruction,
				bool is_builtin)
{
	const struct urs_arch *arch = search->arch;
	bool implies_frame = !is_builtin && !search->to_return;
	u64 *ip = &path->regs.value[arch->ip];

	*ip += instruction->size;
	switch (instruction->flow) {
	case URS_FLOW_NEXT:
		return GOES_ON;
	case URS_FLOW_BRANCH:
		if (search->nr_pending < PENDING_MAX &&
		    is_new_target(search, instruction->target)) {
			search->pending[search->nr_pending] = *path;
			search->pending[search->nr_pending++]
				.regs.value[arch->ip] = instruction->target;
		}
		return GOES_ON;
	case URS_FLOW_JUMP:
		*ip = instruction->target;
		return is_new_target(search, ~*ip) ? GOES_ON : DEAD_END;
	case URS_FLOW_CALL:
		if (arch->link != URS_NO_REG)
			set(&path->regs, arch->link, false, 0);
		return implies_frame ? HAS_FRAME : GOES_ON;
	case URS_FLOW_RETURN:
		return leave(search, path);
	case URS_FLOW_STOP:
		return DEAD_END;
	default:
		if (implies_frame)
			return HAS_FRAME;
		/* It may be a switch, so this caller holds only if no path ends better. */
		if (!search->to_return && !search->step->has_caller)
			leave(search, path);
		return DEAD_END;
	}
}

static enum outcome run_instruction(struct search *search, struct path *path)
{
	const struct urs_arch *arch = search->arch;
	struct urs_instruction instruction;
	bool is_builtin =
		decode(search, path->regs.value[arch->ip], &instruction);

	urs_v8_charge(search->stepper->heap, INSTRUCTION_COST);
	for (int i = 0; i < instruction.nr_effects; i++) {
		enum outcome outcome =
			apply(search, path, &instruction.effects[i]);

		if (outcome != GOES_ON)
			return outcome;
	}
	path->regs.valid &= ~instruction.clobbered;
	if (!urs_regs_have(&path->regs, arch->sp))
		set(&path->regs, arch->sp, true, UNKNOWN_SP);
	return follow_flow(search, path, &instruction, is_builtin);
}

static enum outcome explore(struct search *search)
{
	search->budget = INSTRUCTIONS_MAX;
	search->nr_targets = 0;
	search->nr_pending = 1;
	search->pending[0].regs = search->step->state->regs;
	search->pending[0].nr_stores = 0;
	while (search->nr_pending) {
		struct path path = search->pending[--search->nr_pending];
		enum outcome outcome = GOES_ON;

		for (; outcome == GOES_ON && search->budget; search->budget--)
			outcome = run_instruction(search, &path);
		if (outcome >= HAS_FRAME)
			return outcome;
	}
	return search->step->has_caller ? HAS_CALLER : DEAD_END;
}

/*
 * For code that cannot be read. Without a frame, its return address would be in
 * a register, or on the stack below the frame pointer.
 */
static bool has_no_loose_return_address(const struct search *search)
{
	const struct urs_frame_state *state = search->step->state;
	const struct urs_regs *regs = &state->regs;
	u64 sp = regs->value[state->arch->sp], word;
	u64 size = regs->value[state->arch->fp] - sp;

	if (size > SCANNED_WORDS_MAX * 8ULL)
		return false;
	urs_for_each_reg(reg, regs->valid & ~BIT_ULL(state->arch->ip))
		if (is_return_address(search, regs->value[reg]))
			return false;
	for (u64 at = sp; at < sp + size; at += 8)
		if (urs_memory_read(state->state, at, 8, &word) ||
		    is_return_address(search, word))
			return false;
	return true;
}

static enum urs_v8_frame_state find_state(struct search *search)
{
	struct urs_frame_step *step = search->step;
	const struct urs_frame *frame = urs_vec_last(&step->frames->list);
	bool is_builtin = frame->kind == URS_FRAME_FILE;
	enum outcome outcome;

	if (is_builtin ? urs_map_get(&search->stepper->framed, frame->ip) :
			 !step->is_interrupted)
		return URS_V8_FRAMED;
	if (!search->stepper->heap->budget)
		return URS_V8_UNKNOWN;
	outcome = explore(search);
	if (outcome == HAS_CALLER)
		return URS_V8_FRAMELESS;
	if (outcome == HAS_FRAME && is_builtin)
		urs_map_set(&search->stepper->framed, frame->ip, true);
	/* A call that never returns, such as one that throws, ends every path. */
	if (outcome == HAS_FRAME || !step->is_interrupted ||
	    has_no_loose_return_address(search))
		return URS_V8_FRAMED;
	return URS_V8_UNKNOWN;
}

static enum urs_v8_frame_state follow_frame_pointer(struct search *search)
{
	struct urs_frame_step *step = search->step;
	const struct urs_frame_state *state = step->state;
	u64 record = state->regs.value[search->arch->fp], fp, ip = 0;

	step->has_caller = false;
	if (record < state->regs.value[search->arch->sp] || record % 8)
		return URS_V8_UNKNOWN;
	step->end = urs_memory_read(state->state, record, 8, &fp) ?:
			    urs_memory_read(state->state, record + 8, 8, &ip);
	ip &= step->address_mask;
	if (step->end)
		return URS_V8_FRAMED;
	/* Where C++ has called V8 on arm64, registers are saved above the record. */
	if (search->arch->link != URS_NO_REG &&
	    !urs_v8_owns(search->stepper, step->space, ip - 1)) {
		search->to_return = true;
		return search->stepper->heap->budget &&
				       explore(search) == HAS_CALLER &&
				       step->caller.value[search->arch->ip] ==
					       ip ?
			       URS_V8_FRAMED :
			       URS_V8_UNKNOWN;
	}
	/* After a deoptimization, builtins are returned to that made no call. */
	if (!urs_space_find(step->space, ip - 1))
		return URS_V8_UNKNOWN;
	answer(step, ip, record + 16, fp);
	return URS_V8_FRAMED;
}

enum urs_v8_frame_state urs_v8_step(struct urs_v8_stepper *stepper,
				    struct urs_frame_step *step,
				    const struct urs_v8_code *code)
{
	const struct urs_frame_state *state = step->state;
	enum urs_v8_frame_state found;
	/* It is large, and explore() sets the rest. */
	struct search search;

	search.stepper = stepper;
	search.step = step;
	search.arch = state->arch;
	search.to_return = false;
	search.code = (struct urs_bytes){};
	if (code)
		search.code =
			(struct urs_bytes){ code->copy,
					    code->instructions.end -
						    code->instructions.start,
					    code->instructions.start };
	if (!urs_regs_have(&state->regs, state->arch->fp) ||
	    !urs_regs_have(&state->regs, state->arch->sp))
		return URS_V8_UNKNOWN;
	/* On x86-64, baseline code calls a builtin to have its frame built. */
	if (code && state->arch->link == URS_NO_REG &&
	    state->regs.value[state->arch->ip] - code->instructions.start <
		    code->prologue_size &&
	    leave(&search, &(struct path){ state->regs }) == HAS_CALLER)
		return URS_V8_FRAMELESS;
	found = find_state(&search);
	return found == URS_V8_FRAMED ? follow_frame_pointer(&search) : found;
}
