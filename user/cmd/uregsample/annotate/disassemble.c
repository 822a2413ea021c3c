// SPDX-License-Identifier: GPL-2.0
/*
 * Capstone decodes arm64. x86 goes to Zydis, because Capstone 4 does not know
 * the AVX-512 of glibc's string functions, and on x86 one unknown instruction
 * makes the next ones wrong.
 */
#include "cmd/uregsample/annotate/disassemble.h"

#include <Zydis/Zydis.h>
#include <capstone/capstone.h>
#include <errno.h>

#include "base/error.h"

#define ARM64_INSTRUCTION_SIZE 4

static void init_x86_formatter(ZydisFormatter *formatter)
{
	static const ZydisFormatterProperty turned_off[] = {
		ZYDIS_FORMATTER_PROP_HEX_UPPERCASE,
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};

	ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	for (size_t i = 0; i < ARRAY_SIZE(turned_off); i++)
		ZydisFormatterSetProperty(formatter, turned_off[i], 0);
}

/* Returns the length of the instruction. */
static size_t decode_x86(const ZydisDecoder *decoder,
			 const ZydisFormatter *formatter, const u8 *bytes,
			 size_t size, struct urs_instruction *instruction)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZyanU64 target = 0;

	if (ZYAN_FAILED(ZydisDecoderDecodeFull(decoder, bytes, size, &decoded,
					       operands))) {
		snprintf(instruction->text, sizeof(instruction->text),
			 ".byte 0x%02x", *bytes);
		return 1;
	}
	ZydisFormatterFormatInstruction(formatter, &decoded, operands,
					decoded.operand_count_visible,
					instruction->text,
					sizeof(instruction->text),
					instruction->address, NULL);
	if (decoded.raw.imm[0].is_relative)
		ZydisCalcAbsoluteAddress(&decoded, operands,
					 instruction->address, &target);
	instruction->target = target;
	return decoded.length;
}

static void disassemble_x86(bool is_64_bit, const u8 *bytes, size_t size,
			    u64 address, struct urs_instructions *instructions)
{
	ZydisFormatter formatter;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 :
				     ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 :
				     ZYDIS_STACK_WIDTH_32);
	init_x86_formatter(&formatter);
	for (size_t at = 0; at < size;) {
		struct urs_instruction *instruction =
			urs_vec_push(&instructions->list);

		*instruction = (struct urs_instruction){ address + at };
		at += decode_x86(&decoder, &formatter, bytes + at, size - at,
				 instruction);
	}
}

static void decode_arm64(csh capstone, cs_insn *decoded, const u8 *bytes,
			 struct urs_instruction *instruction)
{
	size_t size = ARM64_INSTRUCTION_SIZE;
	uint64_t address = instruction->address;
	const u8 *next = bytes;

	if (!cs_disasm_iter(capstone, &next, &size, &address, decoded)) {
		snprintf(instruction->text, sizeof(instruction->text),
			 ".inst 0x%02x%02x%02x%02x", bytes[3], bytes[2],
			 bytes[1], bytes[0]);
		return;
	}
	snprintf(instruction->text, sizeof(instruction->text), "%s%s%.90s",
		 decoded->mnemonic, *decoded->op_str ? " " : "",
		 decoded->op_str);
	if (decoded->id == ARM64_INS_B || decoded->id == ARM64_INS_BL)
		instruction->target = decoded->detail->arm64.operands[0].imm;
}

static int disassemble_arm64(const u8 *bytes, size_t size, u64 address,
			     struct urs_instructions *instructions)
{
	csh capstone;
	cs_err status =
		cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &capstone);
	cs_insn *decoded;

	if (status)
		return urs_fail(-ENOTSUP, "Capstone: %s", cs_strerror(status));
	cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
	decoded = urs_need(cs_malloc(capstone));
	for (size_t at = 0; at + ARM64_INSTRUCTION_SIZE <= size;
	     at += ARM64_INSTRUCTION_SIZE) {
		struct urs_instruction *instruction =
			urs_vec_push(&instructions->list);

		*instruction = (struct urs_instruction){ address + at };
		decode_arm64(capstone, decoded, bytes + at, instruction);
	}
	cs_free(decoded, 1);
	cs_close(&capstone);
	return 0;
}

int urs_disassemble(enum urs_machine machine, const u8 *bytes, size_t size,
		    u64 address, struct urs_instructions *instructions)
{
	if (machine == URS_MACHINE_ARM64)
		return disassemble_arm64(bytes, size, address, instructions);
	if (machine == URS_MACHINE_ARM)
		return urs_fail(-ENOTSUP,
				"32-bit Arm code is not disassembled");
	disassemble_x86(machine == URS_MACHINE_X86_64, bytes, size, address,
			instructions);
	return 0;
}
