// SPDX-License-Identifier: GPL-2.0
/*
 * A frame points to its code, and the code is read after the sample. The garbage
 * collector may have put other code there meanwhile. So a name is proved only if
 *
 * - the same code was at that address both before and after the sample; or
 * - a second word of the frame leads to the same function. That is its closure,
 *   which is soon overwritten if it is short-lived, its feedback vector, or for
 *   baseline code its bytecode. This does not do for optimized code, which may
 *   have replaced code of the same function that had inlined other ones.
 */
#include "runtimes/v8/frames.h"

#include "unwind/code_address.h"

#define FEEDBACK_WORDS 4 /* one of which is the function */
#define CALLERS_SEARCHED 8
#define CONSTANTS_SEARCHED 256
#define INLINING_DEPTH_MAX 64

/* Where the interpreter keeps the bytecode and its offset while it runs. */
static const struct {
	u8 bytecode;
	u8 offset;
} interpreter_registers[] = {
	[URS_MACHINE_X86_64] = { URS_X86_R12, URS_X86_R9 },
	[URS_MACHINE_ARM64] = { 20, 19 },
};

/* One frame that is being named. */
struct naming {
	struct urs_v8_namer *namer;
	struct urs_v8_heap *heap;
	const struct urs_runtime_sample *sample;
	const struct urs_v8_frame *frame;
	const struct urs_v8_frame *end; /* of the sample's */
	const struct urs_frame *native;
	bool is_proved;
};

void urs_v8_namer_free(struct urs_v8_namer *namer)
{
	urs_v8_codes_free(&namer->codes);
	urs_map_free(&namer->interpreter);
	urs_frame_name_unref(namer->nameless);
	urs_vec_free(&namer->result.list);
}

static u64 shared_of_closure(struct urs_v8_heap *heap, u64 closure)
{
	return urs_v8_field(heap, closure, heap->layout->is.closure_shared);
}

static u64 shared_of_feedback(struct urs_v8_heap *heap, u64 vector)
{
	const struct urs_v8_numbers *is = &heap->layout->is;

	if (urs_v8_type(heap, vector) != is->feedback_vector_type)
		return 0;
	for (u64 i = 1; i <= FEEDBACK_WORDS; i++) {
		u64 word = urs_v8_field(heap, vector, 8 * i);

		if (urs_v8_type(heap, word) == is->shared_type)
			return word;
	}
	return 0;
}

/* The function with this bytecode, if the frame's other words lead to it. */
static u64 shared_by_frame(const struct naming *naming, u64 bytecode)
{
	const u64 *slots = naming->frame->slots;
	struct urs_v8_heap *heap = naming->heap;
	u64 shared = shared_of_closure(heap, slots[URS_V8_CLOSURE]);

	for (int slot = URS_V8_BYTECODE_OFFSET;
	     urs_v8_bytecode_of(heap, shared) != bytecode; slot++) {
		if (slot == URS_V8_SLOTS)
			return 0;
		shared = shared_of_feedback(heap, slots[slot]);
	}
	return shared;
}

/* A short-lived closure was mostly made by a caller, which has it as a constant. */
static u64 shared_by_callers(const struct naming *naming, u64 bytecode)
{
	struct urs_v8_heap *heap = naming->heap;
	const struct urs_v8_frame *caller = naming->frame + 1;

	for (int left = CALLERS_SEARCHED; left && caller < naming->end;
	     caller++) {
		const u64 *slots = caller->slots;
		u64 outer = slots[URS_V8_BYTECODE];
		urs_autofree u64 *constants = NULL;
		u32 count;

		if (!urs_v8_is_object(slots[URS_V8_CONTEXT]))
			continue;
		left--;
		if (urs_v8_type(heap, outer) != heap->layout->is.bytecode_type)
			outer = urs_v8_bytecode_of(
				heap,
				shared_of_closure(heap, slots[URS_V8_CLOSURE]));
		constants = urs_v8_array(
			heap,
			urs_v8_field(heap, outer,
				     heap->layout->is.bytecode_constants),
			sizeof(u64), &count);
		for (u32 i = 0; i < urs_min(count, CONSTANTS_SEARCHED); i++)
			if (urs_v8_bytecode_of(heap, constants[i]) == bytecode)
				return constants[i];
	}
	return 0;
}

static void prove_by_frame(struct naming *naming, struct urs_v8_code *code)
{
	naming->is_proved = true;
	code->since = urs_min(code->since, naming->heap->time);
}

/* Whether @code may be what the frame ran. Sets @naming->is_proved. */
static bool is_usable(struct naming *naming, struct urs_v8_code *code)
{
	u64 time = naming->heap->time;

	if (!code)
		return false;
	if (time > code->until &&
	    !urs_v8_code_is_current(&naming->namer->codes, code))
		return naming->heap->error;
	naming->is_proved = code->since <= time;
	return true;
}

static struct urs_v8_code *find_bytecode(struct naming *naming, u64 object,
					 bool may_search)
{
	struct urs_v8_codes *codes = &naming->namer->codes;
	struct urs_v8_code *code = urs_v8_known_bytecode(codes, object);
	bool is_known = is_usable(naming, code);
	u64 shared;

	if (naming->is_proved && may_search)
		return code;
	naming->is_proved = false;
	shared = shared_by_frame(naming, object);
	if (shared) {
		code = is_known ? code :
				  urs_v8_read_bytecode(codes, object, shared);
		if (code)
			prove_by_frame(naming, code);
		return code;
	}
	if (!may_search)
		return NULL;
	return is_known ?
		       code :
		       urs_v8_read_bytecode(codes, object,
					    shared_by_callers(naming, object));
}

static void complete_baseline(struct naming *naming, struct urs_v8_code *code)
{
	struct naming of_bytecode = *naming;
	const struct urs_v8_code *bytecode;

	if (naming->frame->slots[URS_V8_BYTECODE] == code->bytecode)
		prove_by_frame(naming, code);
	if (code->function)
		return;
	of_bytecode.is_proved = false;
	bytecode = find_bytecode(&of_bytecode, code->bytecode, true);
	/* Both are there now, so they belong together whatever the frame says. */
	if (bytecode && (of_bytecode.is_proved || !naming->heap->error)) {
		code->function = bytecode->function;
		code->shared = bytecode->shared;
		code->serial = bytecode->serial;
	}
}

static struct urs_v8_code *find_machine_code(struct naming *naming)
{
	struct urs_v8_codes *codes = &naming->namer->codes;
	u64 address = urs_frame_address(naming->native);
	struct urs_v8_code *code = urs_v8_known_code(codes, address);
	const struct urs_mapping *mapping =
		&naming->sample->space->mappings[naming->native->mapping];

	/* The garbage collector may have been at work when it was first read. */
	if (code && code->is_incomplete && !naming->heap->error &&
	    naming->heap->time > code->until)
		code = NULL;
	if (!is_usable(naming, code))
		code = urs_v8_read_code(codes, address, mapping->start);
	if (code && code->bytecode)
		complete_baseline(naming, code);
	return code;
}

static void push_name(const struct naming *naming, struct urs_frame_name *name,
		      u16 flags)
{
	flags |= naming->native->flags & URS_FRAME_GUESSED;
	*urs_vec_push(&naming->namer->result.list) =
		urs_named_frame(name, flags, naming->native->cfa);
}

static void push_nameless(const struct naming *naming, u16 flags)
{
	struct urs_v8_namer *namer = naming->namer;

	if (!namer->nameless)
		namer->nameless = urs_frame_name_new(&(struct urs_frame_name){
			URS_LANGUAGE_JAVASCRIPT, .file = "[javascript]" });
	push_name(naming, namer->nameless, flags);
}

static void push_function(const struct naming *naming,
			  struct urs_v8_function *function, u32 character,
			  u16 flags)
{
	if (!function)
		push_nameless(naming, flags);
	else
		push_name(naming,
			  urs_v8_function_at(
				  &naming->namer->codes.functions, function,
				  urs_v8_function_line(function, character)),
			  flags | (naming->is_proved ? 0 : URS_FRAME_GUESSED));
}

static void push_functions(const struct naming *naming,
			   const struct urs_v8_code *code, s64 offset)
{
	struct urs_v8_position at =
		urs_v8_positions_find(&code->positions, offset);

	for (int depth = 0; at.inlining; depth++) {
		const struct urs_v8_inlining *inlining;

		if (at.inlining > code->inlinings.count ||
		    depth == INLINING_DEPTH_MAX) {
			push_nameless(naming, URS_FRAME_INLINED);
			at.character = URS_V8_NO_CHARACTER;
			break;
		}
		inlining = &code->inlinings.items[at.inlining - 1];
		push_function(naming, inlining->function, at.character,
			      URS_FRAME_INLINED);
		at = inlining->call;
	}
	push_function(naming, code->function, at.character, 0);
}

/* On the way to baseline code, the slot already has the feedback vector. */
static bool has_bytecode_offset(const u64 *slots)
{
	return slots[URS_V8_BYTECODE_OFFSET] &&
	       !(u32)slots[URS_V8_BYTECODE_OFFSET];
}

/* A handler stores the offset in the frame only before it makes a call. */
static s64 bytecode_offset(const struct naming *naming,
			   const struct urs_v8_code *code)
{
	const struct urs_regs *regs = &naming->sample->record->sample.user.regs;
	const u64 *slots = naming->frame->slots;
	s64 start = (s64)naming->heap->layout->is.bytecode_start - 1;
	u8 bytecode = interpreter_registers[regs->machine].bytecode;
	u8 offset = interpreter_registers[regs->machine].offset;
	u64 value = regs->value[offset] - start;

	if (naming->frame->index > 1 && has_bytecode_offset(slots))
		return urs_v8_integer(slots[URS_V8_BYTECODE_OFFSET]) - start;
	if (naming->frame->index <= 1 && urs_regs_have(regs, bytecode) &&
	    urs_regs_have(regs, offset) &&
	    regs->value[bytecode] == slots[URS_V8_BYTECODE] &&
	    value < code->header[URS_V8_ARRAY_LENGTH / 8] >> 32)
		return (s64)value;
	return INT64_MIN;
}

static bool is_in_interpreter(const struct naming *naming)
{
	const struct urs_range *range = &naming->heap->layout->interpreter;
	const struct urs_frame *native = naming->native;
	const struct urs_code_address code = {
		urs_arch_of(naming->sample->record->sample.user.regs.machine),
		&naming->sample->space->mappings[native->mapping], native->ip,
		native->flags & URS_FRAME_RETURN
	};
	struct urs_file_address file;

	if (native->kind != URS_FRAME_FILE ||
	    !urs_code_address_in_file(&code, &file))
		return false;
	/* A deoptimized caller is resumed by a builtin that has made no call. */
	if (code.is_return && has_bytecode_offset(naming->frame->slots) &&
	    urs_file_preceding(&file) < URS_AFTER_DIRECT_CALL)
		return true;
	return range->start ?
		       file.ip >= range->start && file.ip < range->end :
		       urs_map_get(&naming->namer->interpreter, native->ip);
}

/* Other builtins' frames may have stale bytecode in the same slot. */
static bool name_interpreted(struct naming *naming)
{
	const u64 *slots = naming->frame->slots;
	bool is_certain = is_in_interpreter(naming);
	struct urs_v8_code *code;

	if (!urs_v8_is_object(slots[URS_V8_BYTECODE]) ||
	    (!is_certain && !has_bytecode_offset(slots)))
		return false;
	naming->is_proved = false;
	code = find_bytecode(naming, slots[URS_V8_BYTECODE], is_certain);
	if (code)
		push_functions(naming, code, bytecode_offset(naming, code));
	else if (is_certain)
		push_nameless(naming, 0);
	if (code && naming->native->kind == URS_FRAME_FILE)
		urs_map_set(&naming->namer->interpreter, naming->native->ip,
			    true);
	return code || is_certain;
}

/* What to call generated code if no perf map names it either. */
static u16 kind_of_code(const struct naming *naming,
			const struct urs_v8_code *code)
{
	const struct urs_v8_numbers *is = &naming->heap->layout->is;
	u64 marker = naming->frame->slots[URS_V8_CONTEXT];

	if (code && code->is_regexp)
		return URS_FRAME_REGEXP;
	if (!marker)
		return 0;
	if (marker == 2ULL * is->wasm_frame)
		return URS_FRAME_WASM;
	if (marker == 2ULL * is->regexp_frame)
		return URS_FRAME_REGEXP;
	/* The wrappers of WebAssembly have frames like JavaScript's, and no function. */
	if (code && !code->shared && !code->bytecode)
		return 0;
	return urs_v8_is_object(marker) ? URS_FRAME_JAVASCRIPT : 0;
}

static void name_frame(struct naming *naming)
{
	u64 context = naming->frame->slots[URS_V8_CONTEXT];
	struct urs_frame native = *naming->native;
	bool is_generated = native.kind == URS_FRAME_JIT;
	struct urs_v8_code *code = NULL;

	if (is_generated && (!context || urs_v8_is_object(context)))
		code = find_machine_code(naming);
	if (code && code->function) {
		push_functions(naming, code,
			       (s64)(urs_frame_address(&native) -
				     code->instructions.start));
		return;
	}
	if (urs_v8_is_object(context) && name_interpreted(naming))
		return;
	if (is_generated)
		native.flags |= kind_of_code(naming, code);
	*urs_vec_push(&naming->namer->result.list) = native;
}

void urs_v8_name_frames(struct urs_v8_namer *namer,
			const struct urs_v8_frames *frames,
			struct urs_runtime_sample *sample)
{
	const struct urs_v8_frame *frame = frames->list.items;
	struct urs_frame_list natives = *sample->frames;

	urs_v8_codes_trim(&namer->codes);
	namer->result.list.count = 0;
	for (u32 i = 0; i < natives.list.count; i++) {
		struct naming naming = {
			.namer = namer,
			.heap = namer->codes.heap,
			.sample = sample,
			.frame = frame,
			.end = frames->list.items + frames->list.count,
			.native = &natives.list.items[i],
		};

		if (frame < naming.end && frame->index == i &&
		    frame++->ip == naming.native->ip &&
		    !urs_v8_codes_are_full(&namer->codes))
			name_frame(&naming);
		else
			*urs_vec_push(&namer->result.list) = *naming.native;
	}
	*sample->frames = namer->result;
	namer->result = natives;
}
