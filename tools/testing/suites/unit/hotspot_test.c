// SPDX-License-Identifier: GPL-2.0
/* Java frames at instructions and moments that sampling a real JVM seldom hits. */
#include <errno.h>

#include "kselftest_harness.h"
#include "lib/made_jvm.h"
#include "source/host.h"

#define CALLER_SP (MADE_JVM_STACK + 160)
#define CALLER_FP 0x1234
#define STALE 0x5a5a

static struct made_jvm jvm;

static u64 code_of(int blob)
{
	return made_jvm_address(&jvm, blobs[blob].code);
}

static u64 *slot(u64 address)
{
	return &jvm.stack[(address - MADE_JVM_STACK) / 8];
}

static void set_frame(u64 ip, u64 sp, u64 fp)
{
	jvm.regs.value[jvm.vm.arch->ip] = ip;
	jvm.regs.value[jvm.vm.arch->sp] = sp;
	jvm.regs.value[jvm.vm.arch->fp] = fp;
}

/* Whether the step has proved that blob 1 is the caller. */
static bool has_true_caller(void)
{
	const u64 *found = jvm.step.caller.value;

	return jvm.step.has_caller &&
	       jvm.step.caller_flags == URS_FRAME_RETURN &&
	       found[jvm.vm.arch->ip] == code_of(1) + MADE_JVM_SAFEPOINT &&
	       found[jvm.vm.arch->sp] == CALLER_SP &&
	       found[jvm.vm.arch->fp] == CALLER_FP;
}

/* The named frames, innermost first, as "m3:10i m0:12g ". */
static const char *names(void)
{
	static char text[KIB];
	char *end = text;

	*end = '\0';
	urs_vec_for_each(frame, &jvm.named.list)
		end += sprintf(end, "%s:%u%s%s ",
			       frame->name ?
				       strrchr(frame->name->function, '.') + 1 :
				       "?",
			       frame->name ? frame->name->line : 0,
			       frame->flags & URS_FRAME_INLINED ? "i" : "",
			       frame->flags & URS_FRAME_GUESSED ? "g" : "");
	return text;
}

/* Blob 0 is at its safepoint, called from that of blob 1. */
static void start_at_safepoint(enum urs_machine machine)
{
	made_jvm_init(&jvm, machine);
	*slot(CALLER_SP - 8) = code_of(1) + MADE_JVM_SAFEPOINT;
	*slot(CALLER_SP - 16) = CALLER_FP;
	set_frame(code_of(0) + MADE_JVM_SAFEPOINT,
		  CALLER_SP - MADE_JVM_FRAME_SIZE, STALE);
}

TEST(a_safepoint_has_exact_names)
{
	const struct urs_frame_name *name;

	start_at_safepoint(URS_MACHINE_X86_64);
	made_jvm_step(&jvm, urs_host_now(), false);
	EXPECT_TRUE(has_true_caller());
	ASSERT_STREQ("m3:10i m0:12 ", names());
	name = urs_vec_last(&jvm.named.list)->name;
	EXPECT_STREQ("made.Class.m0", name->function);
	EXPECT_STREQ("(int[], long, made.Other)", name->parameters);
	EXPECT_STREQ("made/Class.java", name->file);
	EXPECT_EQ(10, name->start_line);
	made_jvm_free(&jvm);
}

TEST(a_deoptimized_frame_is_named_by_its_original_pc)
{
	u64 sp = CALLER_SP - MADE_JVM_FRAME_SIZE;

	start_at_safepoint(URS_MACHINE_X86_64);
	*slot(sp + MADE_JVM_ORIGINAL_PC) = code_of(0) + MADE_JVM_SAFEPOINT;
	set_frame(code_of(0) + MADE_JVM_DEOPT_HANDLER, sp, STALE);
	made_jvm_step(&jvm, urs_host_now(), false);
	EXPECT_TRUE(has_true_caller());
	EXPECT_STREQ("m3:10i m0:12 ", names());
	made_jvm_free(&jvm);
}

/* The state before one instruction. */
struct moment {
	u8 offset;
	u8 depth; /* of the stack pointer, below the caller's */
	bool is_saved; /* the caller's registers are in the frame, and only there */
};

static bool steps_from(const struct moment *moment)
{
	u64 caller = code_of(1) + MADE_JVM_SAFEPOINT;

	set_frame(code_of(0) + moment->offset, CALLER_SP - moment->depth,
		  moment->is_saved ? STALE : CALLER_FP);
	*slot(CALLER_SP - 16) = moment->is_saved ? CALLER_FP : STALE;
	if (jvm.vm.arch->link != URS_NO_REG) {
		jvm.regs.value[URS_ARM64_LR] = moment->is_saved ? STALE :
								  caller;
		*slot(CALLER_SP - 8) = moment->is_saved ? caller : STALE;
	}
	made_jvm_step(&jvm, urs_host_now(), true);
	return has_true_caller();
}

TEST(each_instruction_of_an_x86_method)
{
	static const u8 code[] = {
		0x55, /* push %rbp */
		0x48,	     0x83, 0xec, 0x20, /* sub $32, %rsp */
		0x50, /* push %rax, around a barrier's call */
		0xe8,	     0,	   0,	 0,    0, /* call */
		0x58, /* pop %rax */
		0xeb,	     13, /* jmp 27 */
		[27] = 0xe8, 0,	   0,	 0,    0, /* call, with a safepoint */
		0x48,	     0x83, 0xc4, 0x20, /* add $32, %rsp */
		0x5d, /* pop %rbp */
		0x77,	     0x70, /* ja to another blob, for the poll */
		0xc3, /* ret */
	};
	static const struct moment moments[] = {
		{ 0, 8 },	  { 1, 16, true },  { 5, 48, true },
		{ 6, 56, true },  { 11, 56, true }, { 12, 48, true },
		{ 27, 48, true }, { 32, 48, true }, { 36, 16, true },
		{ 37, 8 },	  { 39, 8 },
	};

	start_at_safepoint(URS_MACHINE_X86_64);
	memcpy(jvm.memory.blobs[0].code, code, sizeof(code));
	for (size_t i = 0; i < ARRAY_SIZE(moments); i++)
		EXPECT_EQ(-1, steps_from(&moments[i]) ? -1 : moments[i].offset);
	steps_from(&moments[0]);
	EXPECT_STREQ("m0:10 ", names());
	steps_from(&moments[2]);
	EXPECT_STREQ("m3:10ig m0:12 ", names());
	made_jvm_free(&jvm);
}

TEST(each_instruction_of_an_arm64_method)
{
	static const u32 code[] = {
		0xd100c3ff, /* sub sp, sp, #48 */
		0xa9027bfd, /* stp x29, x30, [sp, #32] */
		0xa9bf27ff, /* stp xzr, x9, [sp, #-16]!, around a barrier's call */
		0xd63f0100, /* blr x8 */
		0x910043ff, /* add sp, sp, #16 */
		0x14000002, /* b 28 */
		0,	    0x94000000, /* bl, with a safepoint */
		0xa9427bfd, /* ldp x29, x30, [sp, #32] */
		0x9100c3ff, /* add sp, sp, #48 */
		0x90000008, /* adrp x8 */
		0x91000108, /* add x8, x8, #0 */
		0xd61f0100, /* br x8, to a stub for the poll */
	};
	static const struct moment moments[] = {
		{ 0, 0 },	  { 4, 48 },	    { 8, 48, true },
		{ 12, 64, true }, { 16, 64, true }, { 20, 48, true },
		{ 28, 48, true }, { 32, 48, true }, { 36, 48 },
		{ 40, 0 },	  { 48, 0 },
	};

	start_at_safepoint(URS_MACHINE_ARM64);
	memcpy(jvm.memory.blobs[0].code, code, sizeof(code));
	for (size_t i = 0; i < ARRAY_SIZE(moments); i++)
		EXPECT_EQ(-1, steps_from(&moments[i]) ? -1 : moments[i].offset);
	made_jvm_free(&jvm);
}

TEST(a_stub_of_a_call_is_not_a_second_frame_of_its_method)
{
	static const u8 jump_to_adapter[] = { 0xeb, 0x70 };

	start_at_safepoint(URS_MACHINE_X86_64);
	memcpy(jvm.memory.blobs[0].code + MADE_JVM_STUBS, jump_to_adapter,
	       sizeof(jump_to_adapter));
	EXPECT_TRUE(steps_from(&(struct moment){ MADE_JVM_STUBS, 8 }));
	EXPECT_EQ(URS_LANGUAGE_NONE, jvm.named.list.items[0].name->language);
	made_jvm_free(&jvm);
}

TEST(a_half_built_interpreted_frame_has_stale_slots)
{
	static const u8 code[] = {
		0x41, 0x55, /* push %r13, the caller's stack pointer */
		0x6a, 0, /* push $0 */
		0x53, /* push %rbx, the method */
		0x41, 0xff, 0x24, 0xda, /* jmp *(%r10,%rbx,8) */
	};
	u64 fp = CALLER_SP - 48;

	made_jvm_init(&jvm, URS_MACHINE_X86_64);
	memcpy(jvm.memory.blobs[3].code, code, sizeof(code));
	*slot(fp + 8) = code_of(1) + MADE_JVM_SAFEPOINT;
	*slot(fp) = CALLER_FP;
	*slot(fp - 8) = CALLER_SP + 16;
	*slot(fp - 24) = made_jvm_address(&jvm, methods[0]);
	jvm.regs.value[URS_X86_R13] = CALLER_SP;
	jvm.regs.value[URS_X86_BX] = made_jvm_address(&jvm, methods[2]);
	set_frame(code_of(3), fp, fp);
	made_jvm_step(&jvm, urs_host_now(), true);
	EXPECT_TRUE(has_true_caller());
	EXPECT_STREQ("m2:10 ", names());
	made_jvm_free(&jvm);
}

static void compile_another_method_in_blob_0(void)
{
	struct made_blob *blob = &jvm.memory.blobs[0];

	blob->id += 10;
	blob->method = made_jvm_address(&jvm, methods[2]);
	blob->metadata[0] = blob->method;
	jvm.memory.code_epoch++;
}

TEST(code_that_is_replaced_before_it_is_read_is_a_guess)
{
	u64 before;

	start_at_safepoint(URS_MACHINE_X86_64);
	made_jvm_step(&jvm, urs_host_now(), false);
	before = urs_host_now();
	compile_another_method_in_blob_0();
	made_jvm_step(&jvm, before, false);
	EXPECT_STREQ("m3:10ig m2:12g ", names());
	EXPECT_TRUE(jvm.step.caller_flags & URS_FRAME_GUESSED);
	made_jvm_step(&jvm, urs_host_now(), false);
	EXPECT_STREQ("m3:10i m2:12 ", names());
	made_jvm_free(&jvm);
}

TEST(code_that_outlives_a_collection_stays_proved)
{
	u64 before;

	start_at_safepoint(URS_MACHINE_X86_64);
	made_jvm_step(&jvm, urs_host_now(), false);
	before = urs_host_now();
	jvm.memory.unloaded_classes++;
	made_jvm_step(&jvm, before, false);
	EXPECT_STREQ("m3:10i m0:12 ", names());
	made_jvm_free(&jvm);
}

TEST(after_the_exit_known_code_is_a_guess)
{
	start_at_safepoint(URS_MACHINE_X86_64);
	made_jvm_step(&jvm, urs_host_now(), false);
	jvm.error = -ESRCH;
	made_jvm_step(&jvm, urs_host_now(), false);
	EXPECT_TRUE(jvm.step.has_caller);
	EXPECT_STREQ("m3:10ig m0:12g ", names());
	urs_jvm_memory_free(&jvm.vm.memory);
	set_frame(code_of(2), MADE_JVM_STACK, 0);
	made_jvm_step(&jvm, urs_host_now(), true);
	EXPECT_FALSE(jvm.step.has_caller);
	EXPECT_EQ(URS_END_JVM_UNREADABLE, jvm.step.end);
	made_jvm_free(&jvm);
}

TEST(an_address_that_follows_no_call_is_no_caller)
{
	start_at_safepoint(URS_MACHINE_X86_64);
	*slot(CALLER_SP - 8) += 8;
	made_jvm_step(&jvm, urs_host_now(), false);
	EXPECT_FALSE(jvm.step.has_caller);
	made_jvm_free(&jvm);
}

TEST(scopes_in_a_circle_end)
{
	start_at_safepoint(URS_MACHINE_X86_64);
	jvm.memory.blobs[0].scope_bytes[1] = 4;
	made_jvm_step(&jvm, urs_host_now(), false);
	EXPECT_EQ(64, jvm.named.list.count);
	made_jvm_free(&jvm);
}

TEST(over_its_budget_a_jvm_is_cut_and_later_whole_again)
{
	u64 now = urs_host_now();

	start_at_safepoint(URS_MACHINE_X86_64);
	jvm.vm.refilled_at = now;
	jvm.vm.memory.reads_left = 100;
	jvm.vm.memory.work_left = 40;
	made_jvm_step(&jvm, now, false);
	EXPECT_EQ(URS_END_JVM_UNREADABLE, jvm.step.end);
	made_jvm_step(&jvm, now + 1000000, false);
	EXPECT_TRUE(jvm.step.has_caller);
	EXPECT_EQ(2, jvm.named.list.count);
	made_jvm_free(&jvm);
}

TEST_HARNESS_MAIN
