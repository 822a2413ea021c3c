// SPDX-License-Identifier: GPL-2.0
#include "made_v8.h"

#include <errno.h>

#include "unwind/arch/machines.h"

#define INTEGER(value) ((u64)(value) << 32)
#define TYPE(object) (0x100 + (object))
#define ONE_BYTE_STRING 0x08
#define EXTERNAL_STRING 0x0a
#define MAP_WORD (MADE_V8_WORDS - 2)

static int read_made(struct urs_live_memory *live, u64 address, void *bytes,
		     size_t size)
{
	struct made_v8 *v8 = container_of(live, struct made_v8, live);
	u64 offset = address - MADE_V8_BASE;

	v8->bytes_read += size;
	v8->objects[V8_SCRIPT][8] += INTEGER(v8->renumbers_script);
	if (address >= MADE_V8_FILLED)
		memset(bytes, v8->filler, size);
	else if (offset < sizeof(v8->objects) &&
		 size <= sizeof(v8->objects) - offset)
		memcpy(bytes, (u8 *)v8->objects + offset, size);
	else
		return -EFAULT;
	return v8->error;
}

static void make_objects(struct made_v8 *v8)
{
#define P made_v8_pointer
	const u64 fields[V8_OBJECTS][10] = {
		[V8_NAME] = { 0, INTEGER(4), 0x6b726f77 },
		[V8_SOURCE] = { 0, INTEGER(100), 0, MADE_V8_FILLED },
		[V8_SCRIPT] = { 0, P(V8_SOURCE), P(V8_NAME) },
		[V8_SCOPE] = { [4] = INTEGER(2), [6] = P(V8_NAME) },
		[V8_SHARED] = { 0, P(V8_BYTECODE), P(V8_SCOPE), 0,
				P(V8_SCRIPT) },
		[V8_CLOSURE] = { [3] = P(V8_SHARED) },
		[V8_BYTECODE] = { 0, INTEGER(2), P(V8_LITERALS),
				  P(V8_POSITIONS) },
		[V8_POSITIONS] = { 0, INTEGER(2), 0x1400 },
		[V8_DEOPT_DATA] = { 0, INTEGER(8), [4] = P(V8_LITERALS),
				    [8] = P(V8_SHARED), P(V8_INLININGS) },
		[V8_LITERALS] = { 0, INTEGER(1), P(V8_SHARED) },
		[V8_INLININGS] = { 0, INTEGER(60 * 16) },
		[V8_CODE] = { 0, P(V8_DEOPT_DATA), P(V8_POSITIONS), 0,
			      P(V8_STREAM), [7] = 512 },
		[V8_STREAM] = { 0, P(V8_CODE) },
	};
#undef P

	for (int i = 0; i < V8_OBJECTS; i++) {
		memcpy(v8->objects[i], fields[i], sizeof(fields[i]));
		v8->objects[i][0] = made_v8_pointer(i) + 8ULL * MAP_WORD;
		v8->objects[i][MAP_WORD + 1] = INTEGER(TYPE(i));
	}
	v8->objects[V8_NAME][MAP_WORD + 1] = INTEGER(ONE_BYTE_STRING);
	v8->objects[V8_SOURCE][MAP_WORD + 1] = INTEGER(EXTERNAL_STRING);
}

void made_v8_init(struct made_v8 *v8, enum urs_machine machine)
{
	*v8 = (struct made_v8){
		.filler = '\n',
		.live.read = read_made,
		.layout = { .nr_bytecodes = 3, .bytecode_sizes = { 1, 1, 1 } },
		.heap = { &v8->layout, &v8->live },
		.stepper.heap = &v8->heap,
		.namer.codes.heap = &v8->heap,
		.regs.machine = machine,
		.frame.ip = made_v8_pointer(V8_STREAM) + 63,
		.frame.slots = { 1, made_v8_pointer(V8_CLOSURE), 0,
				 made_v8_pointer(V8_BYTECODE), INTEGER(56) },
	};
	v8->layout.is = (struct urs_v8_numbers){
		.bytecode_type = TYPE(V8_BYTECODE),
		.code_type = TYPE(V8_CODE),
		.scope_info_type = TYPE(V8_SCOPE),
		.script_type = TYPE(V8_SCRIPT),
		.shared_type = TYPE(V8_SHARED),
		.stream_type = TYPE(V8_STREAM),
		.map_instance_type = 12,
		.closure_shared = 24,
		.shared_scope_info = 16,
		.shared_script = 32,
		.scope_first_local = 5,
		.bytecode_start = 56,
		.bytecode_constants = 16,
		.bytecode_positions = 24,
		.stream_start = 32,
		.code_size = 56,
		.code_deopt_data = 8,
		.code_positions = 16,
		.deopt_literals = 2,
		.deopt_inlinings = 7,
	};
	make_objects(v8);
}

void made_v8_free(struct made_v8 *v8)
{
	urs_v8_namer_free(&v8->namer);
	urs_v8_heap_free(&v8->heap);
	urs_vec_free(&v8->named.list);
}

void made_v8_sample(struct made_v8 *v8, u64 time)
{
	const struct urs_arch *arch = urs_arch_of(v8->regs.machine);
	struct urs_mapping code = { MADE_V8_BASE, MADE_V8_FILLED };
	const struct urs_space space = { .count = 1, .mappings = &code };
	const struct urs_v8_frames frames = { { &v8->frame, 1 } };
	struct urs_record record = {};
	struct urs_user_state *user = &record.sample.user;
	struct urs_frame_state state = { arch, user, v8->regs };
	struct urs_frame_step step = { &space, &v8->named, &state, true,
				       UINT64_MAX };

	state.regs.valid = BIT_ULL(arch->ip + 1) - 1;
	state.regs.value[arch->ip] = v8->frame.ip;
	state.regs.value[arch->sp] = MADE_V8_STACK;
	state.regs.value[arch->fp] = MADE_V8_STACK + 16;
	user->regs = state.regs;
	user->windows[user->nr_windows++] =
		(struct urs_window){ MADE_V8_STACK, sizeof(v8->frame.slots),
				     (u8 *)v8->frame.slots };
	v8->named.list.count = 0;
	*urs_vec_push(&v8->named.list) =
		urs_frame_in_space(&space, v8->frame.ip, 0);

	urs_v8_heap_begin_sample(&v8->heap, time);
	urs_v8_step(&v8->stepper, &step,
		    urs_v8_copy_code(&v8->namer.codes, v8->frame.ip,
				     code.start));
	urs_v8_name_frames(&v8->namer, &frames,
			   &(struct urs_runtime_sample){ &record, &space,
							 &v8->named });
}
