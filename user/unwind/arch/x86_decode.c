// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>
#include <string.h>

#include "unwind/arch/machines.h"

#define CALL_DIRECT 0xe8
#define GROUP_5 0xff /* its ModRM byte chooses among call, jmp and push */
#define PUSH_GOT_SIZE 6

struct decoding {
	const struct urs_arch *arch;
	const struct urs_bytes *code;
	u64 address;
	ZydisDecodedInstruction raw;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct urs_instruction *out;
};

/* The general register that @reg is, or is a part of. */
static u8 enclosing_register(ZydisRegister reg)
{
	static const u8 first_eight[] = {
		URS_X86_AX, URS_X86_CX, URS_X86_DX, URS_X86_BX,
		URS_X86_SP, URS_X86_BP, URS_X86_SI, URS_X86_DI,
	};

	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (reg < ZYDIS_REGISTER_RAX || reg > ZYDIS_REGISTER_R15)
		return URS_NO_REG;
	if (reg >= ZYDIS_REGISTER_R8)
		return URS_X86_R8 + (reg - ZYDIS_REGISTER_R8);
	return first_eight[reg - ZYDIS_REGISTER_RAX];
}

static u8 whole_register(const struct decoding *in, int index)
{
	const ZydisDecodedOperand *operand = &in->operands[index];

	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    operand->size != in->arch->word_size * 8)
		return URS_NO_REG;
	return enclosing_register(operand->reg.value);
}

/* The register of an operand of the form offset(%register). */
static u8 memory_base(const struct decoding *in, int index)
{
	const ZydisDecodedOperand *operand = &in->operands[index];

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    operand->mem.index != ZYDIS_REGISTER_NONE ||
	    operand->mem.segment == ZYDIS_REGISTER_FS ||
	    operand->mem.segment == ZYDIS_REGISTER_GS)
		return URS_NO_REG;
	return enclosing_register(operand->mem.base);
}

static void add(struct decoding *in, enum urs_effect_kind kind, u8 reg, u8 base,
		s64 offset)
{
	urs_instruction_add(in->out, kind, reg, base, offset);
}

static void move_sp(struct decoding *in, s64 bytes)
{
	add(in, URS_EFFECT_SET, URS_X86_SP, URS_X86_SP, bytes);
}

static void push(struct decoding *in, u8 reg)
{
	add(in, URS_EFFECT_STORE, reg, URS_X86_SP, -in->arch->word_size);
	move_sp(in, -in->arch->word_size);
}

static void pop(struct decoding *in, u8 reg)
{
	if (reg != URS_NO_REG)
		add(in, URS_EFFECT_LOAD, reg, URS_X86_SP, 0);
	if (reg != URS_X86_SP)
		move_sp(in, in->arch->word_size);
}

static bool decode_move(struct decoding *in)
{
	u8 to = whole_register(in, 0), from = whole_register(in, 1);

	if (to != URS_NO_REG && from != URS_NO_REG)
		add(in, URS_EFFECT_SET, to, from, 0);
	else if (to != URS_NO_REG && memory_base(in, 1) != URS_NO_REG)
		add(in, URS_EFFECT_LOAD, to, memory_base(in, 1),
		    in->operands[1].mem.disp.value);
	else if (memory_base(in, 0) != URS_NO_REG)
		add(in, URS_EFFECT_STORE, from, memory_base(in, 0),
		    in->operands[0].mem.disp.value);
	return in->out->nr_effects;
}

static bool decode_sum(struct decoding *in)
{
	const ZydisDecodedOperand *source = &in->operands[1];
	ZydisMnemonic mnemonic = in->raw.mnemonic;
	u8 to = whole_register(in, 0);

	if (to == URS_NO_REG)
		return false;
	if (mnemonic == ZYDIS_MNEMONIC_LEA && memory_base(in, 1) != URS_NO_REG)
		add(in, URS_EFFECT_SET, to, memory_base(in, 1),
		    source->mem.disp.value);
	else if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		add(in, URS_EFFECT_SET, to, to,
		    mnemonic == ZYDIS_MNEMONIC_SUB ? -source->imm.value.s :
						     source->imm.value.s);
	return in->out->nr_effects;
}

/* False if the instruction has no effect that the analysis follows. */
static bool decode_effects(struct decoding *in)
{
	switch (in->raw.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFD:
	case ZYDIS_MNEMONIC_PUSHFQ:
		push(in, in->raw.operand_count_visible ? whole_register(in, 0) :
							 URS_NO_REG);
		return true;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFD:
	case ZYDIS_MNEMONIC_POPFQ:
		pop(in, in->raw.operand_count_visible ? whole_register(in, 0) :
							URS_NO_REG);
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		add(in, URS_EFFECT_SET, URS_X86_SP, URS_X86_BP, 0);
		pop(in, URS_X86_BP);
		return true;
	case ZYDIS_MNEMONIC_MOV:
		return decode_move(in);
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_LEA:
		return decode_sum(in);
	case ZYDIS_MNEMONIC_NOP:
		in->out->is_padding = true;
		return true;
	default:
		return false;
	}
}

static void decode_clobbers(struct decoding *in)
{
	for (int i = 0; i < in->raw.operand_count; i++) {
		const ZydisDecodedOperand *operand = &in->operands[i];
		u8 reg;

		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		reg = enclosing_register(operand->reg.value);
		if (reg != URS_NO_REG)
			in->out->clobbered |= BIT_ULL(reg);
	}
}

static bool decode_target(struct decoding *in)
{
	if (in->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return false;
	in->out->target =
		(in->address + in->raw.length + in->operands[0].imm.value.s) &
		in->arch->word_mask;
	return true;
}

/* 32-bit code finds its address by calling "mov (%esp), %reg; ret". */
static bool is_pc_thunk(const struct decoding *in)
{
	const u8 *bytes = urs_bytes_at(in->code, in->out->target, 4);

	return in->arch->word_size == 4 && bytes && bytes[0] == 0x8b &&
	       bytes[2] == 0x24 && bytes[3] == 0xc3;
}

static enum urs_flow decode_call(struct decoding *in)
{
	if (!decode_target(in))
		return URS_FLOW_CALL;
	if (is_pc_thunk(in)) {
		u8 modrm = *urs_bytes_at(in->code, in->out->target + 1, 1);

		in->out->clobbered = BIT_ULL(enclosing_register(
			ZYDIS_REGISTER_RAX + ((modrm >> 3) & 7)));
		return URS_FLOW_NEXT;
	}
	if (in->arch->word_size == 4 &&
	    in->out->target == in->address + in->raw.length) {
		push(in, URS_NO_REG);
		return URS_FLOW_NEXT;
	}
	return URS_FLOW_CALL;
}

static enum urs_flow decode_jump(struct decoding *in)
{
	const ZydisDecodedOperand *operand = &in->operands[0];
	const u8 *before;

	if (decode_target(in))
		return URS_FLOW_JUMP;
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    operand->mem.index != ZYDIS_REGISTER_NONE)
		return URS_FLOW_COMPUTED;
	/* The head of a PLT has pushed two words for the dynamic linker. */
	before = urs_bytes_at(in->code, in->address - PUSH_GOT_SIZE, 2);
	if (before && before[0] == GROUP_5 &&
	    (before[1] == 0x35 || before[1] == 0xb3))
		move_sp(in, 2LL * in->arch->word_size);
	/* 32-bit code keeps the GOT's address in ebx. */
	if (memory_base(in, 0) == URS_NO_REG ||
	    operand->mem.base == ZYDIS_REGISTER_EBX)
		return URS_FLOW_TAIL_CALL;
	return URS_FLOW_POINTER_JUMP;
}

static enum urs_flow decode_flow(struct decoding *in)
{
	switch (in->raw.mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return decode_call(in);
	case ZYDIS_MNEMONIC_JMP:
		return decode_jump(in);
	case ZYDIS_MNEMONIC_RET:
		return URS_FLOW_RETURN;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD2:
		return URS_FLOW_STOP;
	default:
		break;
	}
	if (!decode_effects(in))
		decode_clobbers(in);
	if (in->raw.meta.category == ZYDIS_CATEGORY_COND_BR &&
	    decode_target(in))
		return URS_FLOW_BRANCH;
	return URS_FLOW_NEXT;
}

void urs_x86_decode(const struct urs_arch *arch, const struct urs_bytes *code,
		    u64 address, struct urs_instruction *instruction)
{
	struct decoding in = { arch, code, address, .out = instruction };
	const u8 *bytes = urs_bytes_at(code, address, 1);
	bool wide = arch->word_size == 8;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 wide ? ZYDIS_MACHINE_MODE_LONG_64 :
				ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
			 wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (!bytes || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(
			      &decoder, bytes, code->start + code->size - bytes,
			      &in.raw, in.operands)))
		return;
	instruction->size = in.raw.length;
	instruction->flow = decode_flow(&in);
}

/* The size of a computed call whose bytes after the opcode are at @modrm. */
static unsigned int computed_call_size(const u8 *modrm, bool has_sib_byte)
{
	u8 mod = *modrm >> 6, rm = *modrm & 7;
	unsigned int size = 2;

	if (((*modrm >> 3) & 7) != 2)
		return 0;
	if (mod != 3 && rm == 4) {
		if (!has_sib_byte)
			return 0;
		rm = modrm[1] & 7;
		size++;
	}
	if (mod == 1)
		return size + 1;
	return mod == 2 || (!mod && rm == 5) ? size + 4 : size;
}

enum urs_preceding urs_x86_preceding(const struct urs_bytes *code, u64 address)
{
	const u8 *bytes = urs_bytes_at(code, address - 5, 5);

	if (bytes && bytes[0] == CALL_DIRECT) {
		s32 distance;

		memcpy(&distance, bytes + 1, sizeof(distance));
		/* Generous, as a file may have several segments of code. */
		if (urs_bytes_at(code, address + distance, 1) ||
		    (distance > -(1 << 27) && distance < (1 << 27)))
			return URS_AFTER_DIRECT_CALL;
	}
	for (unsigned int size = 2; size <= 7; size++) {
		bytes = urs_bytes_at(code, address - size, size);
		if (bytes && bytes[0] == GROUP_5 &&
		    computed_call_size(bytes + 1, size > 2) == size)
			return URS_AFTER_COMPUTED_CALL;
	}
	bytes = urs_bytes_at(code, address - 2, 2);
	if (bytes &&
	    (!memcmp(bytes, "\x0f\x05", 2) || !memcmp(bytes, "\xcd\x80", 2)))
		return URS_AFTER_SYSCALL;
	return URS_AFTER_OTHER;
}
