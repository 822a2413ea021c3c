// SPDX-License-Identifier: GPL-2.0
/*
 * Walks the stack of a small JVM whose memory and stack the input has scribbled
 * on, also between steps. The input is then read as the JVM's own tables.
 */
#include <assert.h>
#include <errno.h>

#include "source/host.h"
#include "suites/unit/lib/made_jvm.h"

#define STEPS 8

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct made_jvm jvm;

/* Two bytes choose a word that is likely to point at something. */
static u64 next_word(struct urs_cursor *input)
{
	u16 choice = urs_cursor_u16(input);

	if (choice & 0x8000)
		return MADE_JVM_STACK + choice % ARRAY_SIZE(jvm.stack) * 8;
	return MADE_JVM_BASE + choice % sizeof(jvm.memory);
}

static void scribble(struct urs_cursor *input)
{
	for (int count = urs_cursor_u8(input) % 16; count--;) {
		size_t at = urs_cursor_u16(input) % sizeof(jvm.memory);
		size_t size = urs_cursor_u8(input) % 32;

		urs_cursor_read(input, (u8 *)&jvm.memory + at,
				urs_min(size, sizeof(jvm.memory) - at));
	}
}

static void walk(struct urs_cursor *input)
{
	const struct urs_arch *arch = jvm.vm.arch;

	for (size_t i = 0; i < ARRAY_SIZE(jvm.stack); i++)
		jvm.stack[i] = next_word(input);
	for (int i = 0; i < STEPS; i++) {
		u8 choices = urs_cursor_u8(input);

		if (!jvm.step.has_caller)
			urs_for_each_reg(reg, BIT_ULL(arch->ip) |
						      BIT_ULL(arch->sp) |
						      BIT_ULL(arch->fp))
				jvm.regs.value[reg] = next_word(input);
		scribble(input);
		jvm.memory.code_epoch += choices & 1;
		jvm.error = choices >= 0xf0 ? -ESRCH : 0;
		made_jvm_step(&jvm, urs_host_now(), choices & 2);
		assert(jvm.named.list.count);
		assert(jvm.step.has_caller ||
		       !urs_end_is_complete(jvm.step.end));
		urs_vec_for_each(frame, &jvm.named.list)
			assert(!frame->name ||
			       strlen(frame->name->function) < 4 * KIB);
		if (jvm.step.has_caller)
			jvm.regs = jvm.step.caller;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct urs_cursor input = urs_cursor_over(data, size);
	u8 choices = urs_cursor_u8(&input);

	made_jvm_init(&jvm,
		      choices & 1 ? URS_MACHINE_ARM64 : URS_MACHINE_X86_64);
	jvm.vm.layout.version += choices & 12;
	if (choices & 2) {
		strcpy(jvm.memory.blobs[2].name_text, "StubRoutines");
		jvm.vm.symbols.stub_list = next_word(&input);
	}
	walk(&input);
	made_jvm_free(&jvm);

	made_jvm_init(&jvm, URS_MACHINE_X86_64);
	memcpy(&jvm.memory, data, urs_min(size, sizeof(jvm.memory)));
	jvm.vm.symbols.structs = MADE_JVM_BASE;
	jvm.vm.symbols.types = MADE_JVM_BASE + 8;
	urs_jvm_begin_sample(&jvm.vm, urs_host_now());
	urs_jvm_start(&jvm.vm);
	made_jvm_free(&jvm);
	return 0;
}
