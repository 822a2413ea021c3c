// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "kselftest_harness.h"
#include "unwind/cfi/expression.h"

#define STACK 0x7000
#define RSP (DW_OP_breg0 + 7)
#define RIP (DW_OP_breg0 + 16)

/* The stack pointer is at a copy of four words, of which the third is a hole. */
static enum urs_end run(enum urs_machine machine, u64 ip, const u8 *code,
			size_t size, u64 *result)
{
	static const u64 words[] = { 0x1122334455667788, 2, 3, 4 };
	static const struct urs_range hole = { STACK + 16, STACK + 24 };
	struct urs_user_state state = {
		.regs.machine = machine,
		.regs.valid = BIT_ULL(URS_X86_SP) | BIT_ULL(URS_X86_IP),
		.regs.value = { [URS_X86_SP] = STACK, [URS_X86_IP] = ip },
		.nr_windows = 1,
		.windows[0] = { STACK, sizeof(words), (const u8 *)words, &hole,
				1, true },
	};
	struct urs_frame_state frame = { urs_arch_of(machine), &state,
					 state.regs };

	return urs_expression_evaluate(&frame, urs_cursor_over(code, size),
				       NULL, result);
}

#define RUN(machine, ip, result, ...)                 \
	run(machine, ip, (const u8[]){ __VA_ARGS__ }, \
	    sizeof((const u8[]){ __VA_ARGS__ }), result)
#define END_OF(...) RUN(URS_MACHINE_X86_64, 0, &(u64){ 0 }, __VA_ARGS__)
#define VALUE_ON(machine, ...)                                          \
	({                                                              \
		u64 value_;                                             \
		RUN(machine, 0, &value_, __VA_ARGS__) ? 0xbad : value_; \
	})
#define VALUE_OF(...) VALUE_ON(URS_MACHINE_X86_64, __VA_ARGS__)

TEST(rule_of_a_plt_follows_its_push)
{
	for (u64 ip = 0x1020; ip < 0x1030; ip++) {
		u64 cfa;

		ASSERT_EQ(0, RUN(URS_MACHINE_X86_64, ip, &cfa, RSP, 8, RIP, 0,
				 DW_OP_lit15, DW_OP_and, DW_OP_lit11, DW_OP_ge,
				 DW_OP_lit3, DW_OP_shl, DW_OP_plus));
		EXPECT_EQ(STACK + (ip < 0x102b ? 8 : 16), cfa);
	}
}

TEST(memory_is_read_only_where_it_was_copied)
{
	EXPECT_EQ(2, VALUE_OF(RSP, 8, DW_OP_deref));
	EXPECT_EQ(0x7788, VALUE_OF(RSP, 0, DW_OP_deref_size, 2));
	EXPECT_EQ(URS_END_STACK_HOLE, END_OF(RSP, 16, DW_OP_deref));
	EXPECT_EQ(URS_END_STACK_HOLE, END_OF(RSP, 12, DW_OP_deref));
	EXPECT_EQ(URS_END_STACK_CUT, END_OF(RSP, 32, DW_OP_deref));
	EXPECT_EQ(URS_END_UNKNOWN_REGISTER, END_OF(DW_OP_breg3, 0));
}

TEST(arithmetic_has_the_width_of_the_machine)
{
	EXPECT_EQ(UINT64_MAX, VALUE_OF(DW_OP_lit1, DW_OP_neg));
	EXPECT_EQ(UINT32_MAX,
		  VALUE_ON(URS_MACHINE_I386, DW_OP_lit1, DW_OP_neg));
	EXPECT_EQ(1, VALUE_ON(URS_MACHINE_I386, DW_OP_lit1, DW_OP_neg,
			      DW_OP_lit0, DW_OP_lt));
	EXPECT_EQ(-4ULL, VALUE_OF(DW_OP_const1s, 0xf8, DW_OP_lit1, DW_OP_shra));
	EXPECT_EQ(BIT_ULL(63),
		  VALUE_OF(DW_OP_lit1, DW_OP_const1u, 63, DW_OP_shl,
			   DW_OP_const1s, 0xff, DW_OP_div));
}

TEST(stack_operations_and_branches)
{
	EXPECT_EQ(2, VALUE_OF(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot));
	EXPECT_EQ(3, VALUE_OF(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot,
			      DW_OP_pick, 2));
	EXPECT_EQ(5, VALUE_OF(DW_OP_lit5, DW_OP_lit1, DW_OP_bra, 1, 0,
			      DW_OP_lit6));
	EXPECT_EQ(6, VALUE_OF(DW_OP_lit5, DW_OP_lit0, DW_OP_bra, 1, 0,
			      DW_OP_lit6));
}

TEST(damage_and_endless_loops_are_refused)
{
	const enum urs_end bad = URS_END_BAD_UNWIND_INFO;

	EXPECT_EQ(bad, END_OF(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff));
	EXPECT_EQ(bad, END_OF(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff));
	EXPECT_EQ(bad, END_OF(DW_OP_lit1, DW_OP_skip, 1, 0));
	EXPECT_EQ(bad, END_OF(DW_OP_lit1, DW_OP_lit0, DW_OP_div));
	EXPECT_EQ(bad, END_OF(DW_OP_lit1, DW_OP_plus));
	EXPECT_EQ(bad, END_OF(DW_OP_const4u, 1, 2));
	EXPECT_EQ(bad, END_OF(DW_OP_lit1, DW_OP_lit1, DW_OP_call_frame_cfa));
}

TEST_HARNESS_MAIN
