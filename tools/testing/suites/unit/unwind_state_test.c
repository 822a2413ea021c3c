// SPDX-License-Identifier: GPL-2.0
/* What the unwinder takes from a sample, besides registers and bytes. */
#include "kselftest_harness.h"
#include "unwind/memory.h"
#include "unwind/unwind.h"

#define CODE 0x10000
#define STACK 0x70000

/* arm64 JIT code, whose frame record has a signed return address. */
static struct urs_frame caller_with_mask(u64 pointer_auth_mask)
{
	static const u64 record[] = { 0, BIT_ULL(48) | (CODE + 0x40) };
	struct urs_unwinder *unwinder = urs_unwinder_new(URS_ENGINE_FAST, NULL);
	struct urs_mapping low = { CODE, CODE + 0x1000 };
	struct urs_mapping high = { BIT_ULL(50), BIT_ULL(50) + 0x1000 };
	struct urs_space *space =
		urs_space_map(urs_space_map(urs_space_new(), &low), &high);
	struct urs_user_state state = {
		.regs.machine = URS_MACHINE_ARM64,
		.regs.valid = BIT_ULL(URS_ARM64_FP) | BIT_ULL(URS_ARM64_SP) |
			      BIT_ULL(URS_ARM64_PC),
		.regs.value = { [URS_ARM64_FP] = STACK,
				[URS_ARM64_SP] = STACK,
				[URS_ARM64_PC] = CODE },
		.pointer_auth_mask = pointer_auth_mask,
		.nr_windows = 1,
		.windows[0] = { STACK, sizeof(record), (const u8 *)record },
	};
	struct urs_frame caller = {};
	struct urs_backtrace found;

	urs_unwind(unwinder, space, &state, &found);
	if (found.count > 1)
		caller = found.frames[1];
	urs_space_unref(space);
	urs_unwinder_free(unwinder);
	return caller;
}

TEST(the_sessions_mask_strips_a_signature)
{
	struct urs_frame caller = caller_with_mask(BIT_ULL(55) - BIT_ULL(48));

	EXPECT_EQ(CODE + 0x40, caller.ip);
	EXPECT_EQ(URS_FRAME_JIT, caller.kind);
	EXPECT_EQ(0, caller_with_mask(0).ip);
}

static enum urs_end why_missing(struct urs_window window, s64 offset)
{
	static const u8 bytes[64];
	struct urs_user_state state = { .nr_windows = 1 };
	u64 value;

	window.start = STACK;
	window.size = sizeof(bytes);
	window.bytes = bytes;
	state.windows[0] = window;
	state.regs.value[URS_X86_SP] = STACK;
	return urs_memory_read(&state, STACK + offset, sizeof(value), &value);
}

#define WHY_MISSING(offset, ...) \
	why_missing((struct urs_window){ __VA_ARGS__ }, offset)

TEST(missing_memory_has_the_windows_reason)
{
	EXPECT_EQ(URS_END_OTHER_STACK, WHY_MISSING(64));
	EXPECT_EQ(URS_END_STACK_CUT, WHY_MISSING(64, .cut = true));
	EXPECT_EQ(URS_END_TOP_UNKNOWN, WHY_MISSING(64, .top_unknown = true));
	EXPECT_EQ(URS_END_STACK_CUT,
		  WHY_MISSING(64, .cut = true, .top_unknown = true));
	EXPECT_EQ(URS_END_STACK_HOLE, WHY_MISSING(64, .ends_at_hole = true));
	EXPECT_EQ(URS_END_RED_ZONE, WHY_MISSING(-8, .cut = true));
	EXPECT_EQ(URS_END_OTHER_STACK, WHY_MISSING(-4096, .cut = true));
}

TEST(samples_without_a_user_stack_are_complete)
{
	EXPECT_TRUE(urs_end_is_complete(URS_END_EXEC));
	EXPECT_TRUE(urs_end_is_complete(URS_END_EXIT));
	EXPECT_FALSE(urs_end_is_complete(URS_END_NO_USER_REGS));
}

TEST_HARNESS_MAIN
