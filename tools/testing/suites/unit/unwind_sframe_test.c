// SPDX-License-Identifier: GPL-2.0
/* The versions of SFrame that are newer than Debian 12's assembler. */
#include <errno.h>

#include "kselftest_harness.h"
#include "unwind/cfi/sframe.h"

#define SECTION 0x2000
#define U32(value)                                            \
	(u8)(value), (u8)((value) >> 8), (u8)((value) >> 16), \
		(u8)((value) >> 24)
#define SORTED 1
#define RELATIVE 4
#define HEADER_SIZE 28
#define HEADER(version, flags, return_offset, nr_functions, rows) \
	0xe2, 0xde, version, flags, 3, 0, (u8)(return_offset), 0, \
		U32(nr_functions), U32(0), U32(0), U32(0), U32(rows)
/* A row with one-byte words. */
#define FROM_SP(nr_words) ((nr_words) << 1 | 1)
#define FROM_FP(nr_words) ((nr_words) << 1)

/* clang-format off */
/* x86-64: a PLT at 0x1000, and a function with a frame pointer at 0x1100. */
static const u8 version_2[] = {
	HEADER(2, SORTED, -8, 2, 40),
	U32(0x1000 - SECTION), U32(0x40), U32(0), U32(2), 0x10, 16, 0, 0,
	U32(0x1100 - SECTION), U32(0x20), U32(6), U32(2), 0, 0, 0, 0,
	0, FROM_SP(1), 8,
	11, FROM_SP(1), 16,
	0, FROM_SP(1), 8,
	4, FROM_FP(2), 16, (u8)-16,
};

/* arm64: a function at 0x1000 whose last part is a root, and a flexible one. */
static const u8 version_3[] = {
	HEADER(3, SORTED | RELATIVE, 0, 2, 32),
	U32(0x1000 - SECTION - HEADER_SIZE), U32(-1), U32(0x20), U32(0),
	U32(0x1100 - SECTION - HEADER_SIZE - 16), U32(-1), U32(0x20), U32(15),
	3, 0, 0, 0, 0,
	0, FROM_SP(1), 0,
	4, FROM_SP(3), 48, (u8)-40, (u8)-48,
	16, FROM_SP(0),
	1, 0, 0, 1, 0,
	0, FROM_SP(2), 57, 8,
};
/* clang-format on */

static bool find(enum urs_machine machine, const u8 *bytes, size_t size,
		 u64 address, struct urs_row *row)
{
	struct urs_bytes section = { bytes, size, SECTION };
	struct urs_sframe sframe;

	return !urs_sframe_init(&sframe, urs_arch_of(machine), &section) &&
	       urs_sframe_find_row(&sframe, address, row);
}

#define FIND_2(address, row) \
	find(URS_MACHINE_X86_64, version_2, sizeof(version_2), address, row)
#define FIND_3(address, row) \
	find(URS_MACHINE_ARM64, version_3, sizeof(version_3), address, row)

TEST(rows_of_a_plt_repeat)
{
	struct urs_row row = {};

	for (u64 address = 0x1000; address < 0x1040; address++) {
		ASSERT_TRUE(FIND_2(address, &row));
		EXPECT_EQ(address % 16 < 11 ? 8 : 16, row.cfa.value);
	}
	EXPECT_FALSE(FIND_2(0x1040, &row));
}

TEST(other_saved_registers_become_unknown)
{
	struct urs_row row = {};

	ASSERT_TRUE(FIND_2(0x111f, &row));
	EXPECT_EQ(URS_X86_BP, row.cfa.reg);
	EXPECT_EQ(-8, row.rules[URS_X86_IP].value);
	EXPECT_EQ(-16, row.rules[URS_X86_BP].value);
	EXPECT_TRUE(urs_row_has(&row, URS_X86_BX));
	EXPECT_EQ(URS_RULE_UNDEFINED, row.rules[URS_X86_BX].kind);
}

TEST(version_3_on_arm64)
{
	struct urs_row row = {};

	ASSERT_TRUE(FIND_3(0x1000, &row));
	EXPECT_FALSE(urs_row_has(&row, URS_ARM64_LR));
	ASSERT_TRUE(FIND_3(0x1004, &row));
	EXPECT_EQ(48, row.cfa.value);
	EXPECT_EQ(-40, row.rules[URS_ARM64_LR].value);
	EXPECT_EQ(-48, row.rules[URS_ARM64_FP].value);
	ASSERT_TRUE(FIND_3(0x1010, &row));
	EXPECT_EQ(URS_ROW_ROOT, row.kind);
	EXPECT_FALSE(FIND_3(0x1100, &row));
}

TEST(a_cut_section_and_a_later_version_give_no_rows)
{
	static const u8 later[] = { HEADER(4, 0, 0, 0, 0) };
	struct urs_bytes section = { later, sizeof(later) };
	struct urs_sframe sframe;
	struct urs_row row;

	for (size_t size = 0; size < sizeof(version_2); size++)
		EXPECT_FALSE(find(URS_MACHINE_X86_64, version_2, size, 0x1110,
				  &row));
	EXPECT_EQ(-ENOTSUP,
		  urs_sframe_init(&sframe, urs_arch_of(URS_MACHINE_X86_64),
				  &section));
}

TEST_HARNESS_MAIN
