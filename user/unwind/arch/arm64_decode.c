// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "unwind/arch/machines.h"

#define INSTRUCTION_SIZE 4
#define NOP 0xd503201f
#define SVC_0 0xd4000001
/* Register 31 is the stack pointer in an address, and zero elsewhere. */
#define ZERO_REGISTER 31

static bool matches(u32 word, u32 mask, u32 value)
{
	return (word & mask) == value;
}

static u32 field(u32 word, int low, int width)
{
	return (word >> low) & ((1U << width) - 1);
}

static s64 signed_field(u32 word, int low, int width)
{
	return (s32)(word << (32 - low - width)) >> (32 - width);
}

static bool is_direct_call(u32 word)
{
	return matches(word, 0xfc000000, 0x94000000);
}

/* blr, also with authentication. */
static bool is_computed_call(u32 word)
{
	return matches(word, 0xfefff000, 0xd63f0000);
}

static enum urs_flow decode_flow(u32 word, u64 address, u64 *target)
{
	if (matches(word, 0x7c000000, 0x14000000)) { /* b, bl */
		*target =
			address + signed_field(word, 0, 26) * INSTRUCTION_SIZE;
		return is_direct_call(word) ? URS_FLOW_CALL : URS_FLOW_JUMP;
	}
	if (matches(word, 0xff000000, 0x54000000) || /* b.cond */
	    matches(word, 0x7e000000, 0x34000000)) { /* cbz, cbnz */
		*target =
			address + signed_field(word, 5, 19) * INSTRUCTION_SIZE;
		return URS_FLOW_BRANCH;
	}
	if (matches(word, 0x7e000000, 0x36000000)) { /* tbz, tbnz */
		*target =
			address + signed_field(word, 5, 14) * INSTRUCTION_SIZE;
		return URS_FLOW_BRANCH;
	}
	if (is_computed_call(word))
		return URS_FLOW_CALL;
	if (matches(word, 0xfffff000, 0xd65f0000)) /* ret, retaa, retab */
		return URS_FLOW_RETURN;
	/* br: PLTs and veneers use x16 and x17. */
	if (matches(word, 0xfefff000, 0xd61f0000))
		return field(word, 6, 4) == 8 ? URS_FLOW_TAIL_CALL :
						URS_FLOW_COMPUTED;
	if (word >> 16 == 0 || matches(word, 0xffe0001f, 0xd4200000))
		return URS_FLOW_STOP; /* udf, brk */
	return URS_FLOW_NEXT;
}

static void clobber(struct urs_instruction *out, u8 reg)
{
	if (reg != ZERO_REGISTER)
		out->clobbered |= BIT_ULL(reg);
}

/* A load or store of one register or a pair. */
struct transfer {
	bool loads;
	bool is_vector;
	bool is_word; /* of 64 bits */
	bool writes_back;
	bool is_post_indexed;
	s64 offset;
	int count;
};

static void add_transfer(struct urs_instruction *out, u32 word,
			 const struct transfer *transfer)
{
	u8 base = field(word, 5, 5);
	s64 offset = transfer->is_post_indexed ? 0 : transfer->offset;

	for (int i = 0; i < transfer->count && !transfer->is_vector; i++) {
		u8 reg = field(word, i * 10, 5);

		if (transfer->is_word && reg != ZERO_REGISTER && reg != base)
			urs_instruction_add(out,
					    transfer->loads ? URS_EFFECT_LOAD :
							      URS_EFFECT_STORE,
					    reg, base, offset + 8LL * i);
		else if (transfer->loads)
			clobber(out, reg);
	}
	if (transfer->writes_back)
		urs_instruction_add(out, URS_EFFECT_SET, base, base,
				    transfer->offset);
}

static void decode_pair(u32 word, struct urs_instruction *out)
{
	u32 size = field(word, 30, 2), mode = field(word, 23, 2);
	bool is_vector = field(word, 26, 1);
	struct transfer transfer = {
		.loads = field(word, 22, 1),
		.is_vector = is_vector,
		.is_word = size == 2,
		.writes_back = mode & 1,
		.is_post_indexed = mode == 1,
		.offset = signed_field(word, 15, 7) *
			  (4 << (is_vector ? size : size / 2)),
		.count = 2,
	};

	add_transfer(out, word, &transfer);
}

static void decode_single(u32 word, struct urs_instruction *out)
{
	bool is_scaled = field(word, 24, 1);
	bool has_immediate = is_scaled || !field(word, 21, 1);
	u32 mode = is_scaled || !has_immediate ? 0 : field(word, 10, 2);
	struct transfer transfer = {
		.loads = field(word, 22, 2),
		.is_vector = field(word, 26, 1),
		.is_word = field(word, 30, 2) == 3 && !field(word, 23, 1) &&
			   has_immediate,
		.writes_back = mode & 1,
		.is_post_indexed = mode == 1,
		.offset = is_scaled ? field(word, 10, 12) * 8LL :
				      signed_field(word, 12, 9),
		.count = 1,
	};

	add_transfer(out, word, &transfer);
}

static void decode_effects(u32 word, struct urs_instruction *out)
{
	u8 to = field(word, 0, 5);

	if (matches(word, 0xbf800000, 0x91000000)) { /* add, sub: immediate */
		s64 offset = (s64)field(word, 10, 12)
			     << (12 * field(word, 22, 1));

		urs_instruction_add(out, URS_EFFECT_SET, to, field(word, 5, 5),
				    field(word, 30, 1) ? -offset : offset);
	} else if (matches(word, 0xffe0ffe0, 0xaa0003e0) && /* mov */
		   to != ZERO_REGISTER && field(word, 16, 5) != ZERO_REGISTER) {
		urs_instruction_add(out, URS_EFFECT_SET, to, field(word, 16, 5),
				    0);
	} else if (matches(word, 0x3a000000, 0x28000000)) {
		decode_pair(word, out);
	} else if (matches(word, 0x3a000000, 0x38000000)) {
		decode_single(word, out);
	} else if (matches(word, 0x3fe00000,
			   0x0b200000) || /* add, sub: extended */
		   (matches(word, 0x1f800000, 0x12000000) && /* and, orr, eor */
		    field(word, 29, 2) != 3)) {
		out->clobbered = BIT_ULL(to);
	} else if (matches(word, 0x1c000000,
			   0x10000000) || /* other arithmetic */
		   (matches(word, 0x0e000000, 0x0a000000) &&
		    !matches(word, 0x1fe00000,
			     0x1a400000))) { /* but not ccmp */
		clobber(out, to);
	}
}

static bool read_word(const struct urs_bytes *code, u64 address, u32 *word)
{
	const u8 *bytes = urs_bytes_at(code, address, sizeof(*word));

	if (!bytes || address % INSTRUCTION_SIZE)
		return false;
	memcpy(word, bytes, sizeof(*word));
	return true;
}

void urs_arm64_decode(const struct urs_arch *arch, const struct urs_bytes *code,
		      u64 address, struct urs_instruction *instruction)
{
	u32 word;

	if (!read_word(code, address, &word))
		return;
	instruction->size = INSTRUCTION_SIZE;
	instruction->is_padding = word == NOP;
	instruction->flow = decode_flow(word, address, &instruction->target);
	if (instruction->flow == URS_FLOW_NEXT)
		decode_effects(word, instruction);
}

enum urs_preceding urs_arm64_preceding(const struct urs_bytes *code,
				       u64 address)
{
	u32 word;

	if (!read_word(code, address - INSTRUCTION_SIZE, &word))
		return URS_AFTER_OTHER;
	if (is_direct_call(word))
		return URS_AFTER_DIRECT_CALL;
	if (is_computed_call(word))
		return URS_AFTER_COMPUTED_CALL;
	return word == SVC_0 ? URS_AFTER_SYSCALL : URS_AFTER_OTHER;
}
