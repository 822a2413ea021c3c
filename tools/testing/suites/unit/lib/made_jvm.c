// SPDX-License-Identifier: GPL-2.0
#include "made_jvm.h"

#include <errno.h>
#include <stdio.h>

#include "runtimes/hotspot/site.h"

#define IN_BLOB(member) offsetof(struct made_blob, member)
#define IN_METHOD(member) offsetof(struct made_method, member)

static const struct urs_jvm_layout layout = {
	.version = 17,
	.blob_name = IN_BLOB(name),
	.blob_size = IN_BLOB(size),
	.blob_frame_size = IN_BLOB(frame_words),
	.nmethod_method = IN_BLOB(method),
	.nmethod_id = IN_BLOB(id),
	.nmethod_original_pc = IN_BLOB(original_pc),
	.nmethod_pcs = IN_BLOB(pcs_start),
	.nmethod_stubs = IN_BLOB(stubs),
	.nmethod_exception_handler = IN_BLOB(exception_handler),
	.code_start = IN_BLOB(code_start),
	.code_end = IN_BLOB(code_end),
	.deopt_handler = IN_BLOB(deopt_handler),
	.deopt_mh_handler = IN_BLOB(deopt_handler),
	.scopes = IN_BLOB(scopes),
	.metadata_offset = IN_BLOB(metadata_start),
	.pcs_end_offset = IN_BLOB(pcs_end),
	.method_const = IN_METHOD(constant),
	.const_pool = IN_METHOD(pool),
	.const_flags = IN_METHOD(flags),
	.const_code_size = IN_METHOD(code_size),
	.const_name = IN_METHOD(name),
	.const_signature = IN_METHOD(signature),
	.const_method_size = IN_METHOD(bytecode),
	.pool_holder = IN_METHOD(holder),
	.pool_length = IN_METHOD(pool_length),
	.pool_source_file = IN_METHOD(source),
	.pool_size = IN_METHOD(constants),
	.class_name = IN_METHOD(class_name),
	.symbol_text = offsetof(struct made_symbol, text),
};

static int read_memory(struct urs_live_memory *live, u64 address, void *bytes,
		       size_t size)
{
	struct made_jvm *jvm = container_of(live, struct made_jvm, live);
	struct urs_bytes all = { (u8 *)&jvm->memory, sizeof(jvm->memory),
				 MADE_JVM_BASE };
	const u8 *found = urs_bytes_at(&all, address, size);

	if (jvm->error || !found)
		return jvm->error ?: -EFAULT;
	memcpy(bytes, found, size);
	return 0;
}

static void make_method(struct made_jvm *jvm, int number)
{
	const char name[] = { 'm', (char)('0' + number), 0 };
	const char *texts[] = { "made/Class", name, "([IJLmade/Other;)V",
				"Class.java" };
	struct made_method *method = &jvm->memory.methods[number];
	u64 address = made_jvm_address(jvm, methods[number]);

	*method = (struct made_method){
		address,
		address,
		address,
		address + IN_METHOD(symbols),
		.pool_length = 4,
		.flags = 1,
		.code_size = 8,
		.name = 1,
		.signature = 2,
		.source = 3,
		.lines = { 0xff, 0, 2 * 10, 4 << 3 | 2 },
	};
	for (int i = 0; i < 4; i++) {
		struct made_symbol *symbol = &method->symbols[i];

		symbol->length = snprintf(symbol->text, sizeof(symbol->text),
					  "%s", texts[i]);
		method->constants[i] =
			made_jvm_address(jvm, methods[number].symbols[i]);
	}
}

static void make_blob(struct made_jvm *jvm, int number)
{
	u64 address = made_jvm_address(jvm, blobs[number]);
	u64 method = made_jvm_address(jvm, methods[number]);
	u64 code = address + IN_BLOB(code);

	jvm->memory.blobs[number] = (struct made_blob){
		.name = address + IN_BLOB(name_text),
		.code_start = code,
		.code_end = code + 64,
		.method = method,
		.deopt_handler = code + MADE_JVM_DEOPT_HANDLER,
		.scopes = address + IN_BLOB(scope_bytes),
		.size = sizeof(struct made_blob),
		.frame_words = MADE_JVM_FRAME_SIZE / 8,
		.id = number + 1,
		.original_pc = MADE_JVM_ORIGINAL_PC,
		.pcs_start = IN_BLOB(pcs),
		.pcs_end = IN_BLOB(scope_bytes),
		.metadata_start = IN_BLOB(metadata),
		.stubs = IN_BLOB(code) + MADE_JVM_STUBS,
		.metadata = { method, made_jvm_address(jvm, methods[3]) },
		.pcs = { MADE_JVM_SAFEPOINT, 4 },
		.scope_bytes = { 0, /* outer: */ 0, 1, 5 + 1, /* inner: */ 1, 2,
				 1 },
		.name_text = "nmethod",
	};
}

void made_jvm_init(struct made_jvm *jvm, enum urs_machine machine)
{
	*jvm = (struct made_jvm){
		.live.read = read_memory,
		.vm = {
			.arch = urs_arch_of(machine),
			.symbols.code_epoch = made_jvm_address(jvm, code_epoch),
			.memory.live = &jvm->live,
			.layout = layout,
			.nr_heaps = 1,
			.heaps[0] = { MADE_JVM_BASE, made_jvm_address(jvm, methods),
				      made_jvm_address(jvm, segment_map), 8 },
			.unloaded_classes = made_jvm_address(jvm, unloaded_classes),
		},
		.regs = { machine, urs_machines[machine].general_regs },
	};
	for (int i = 0; i < MADE_JVM_METHODS; i++) {
		make_method(jvm, i);
		make_blob(jvm, i);
	}
	strcpy(jvm->memory.blobs[3].name_text, "Interpreter");
}

void made_jvm_free(struct made_jvm *jvm)
{
	urs_jvm_free_all(&jvm->vm);
	urs_jvm_memory_free(&jvm->vm.memory);
	urs_vec_free(&jvm->named.list);
}

void made_jvm_step(struct made_jvm *jvm, u64 time, bool is_interrupted)
{
	static const struct urs_space space;
	const struct urs_user_state state = {
		.regs = jvm->regs,
		.nr_windows = 1,
		.windows[0] = { MADE_JVM_STACK, sizeof(jvm->stack),
				(u8 *)jvm->stack },
	};
	const struct urs_frame_state frame_state = { jvm->vm.arch, &state,
						     jvm->regs };
	struct urs_frame frame = { .ip = jvm->regs.value[jvm->vm.arch->ip] };
	const struct urs_frame_list frames = { { &frame, 1 } };
	struct urs_frame_step step = { &space, &frames, &frame_state,
				       is_interrupted, UINT64_MAX };

	jvm->named.list.count = 0;
	urs_jvm_free_old(&jvm->vm);
	urs_jvm_begin_sample(&jvm->vm, time);
	urs_jvm_step(&jvm->vm, &step, &jvm->named);
	urs_jvm_end_sample(&jvm->vm);
	jvm->step = (struct urs_frame_step){ .has_caller = step.has_caller,
					     step.caller,
					     step.caller_flags,
					     step.end };
}
