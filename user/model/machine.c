// SPDX-License-Identifier: GPL-2.0
#include "model/machine.h"

const struct urs_machine_info urs_machines[] = {
	[URS_MACHINE_X86_64] = {
		.name = "x86-64",
		.word_size = 8,
		.ip = URS_X86_IP,
		.sp = URS_X86_SP,
		.general_regs = 0xff03ff,
		.reg_names = { "ax", "bx", "cx", "dx", "si", "di", "bp", "sp",
			       "ip", "flags", "cs", "ss", "ds", "es", "fs", "gs",
			       "r8", "r9", "r10", "r11", "r12", "r13", "r14",
			       "r15" },
	},
	[URS_MACHINE_I386] = {
		.name = "i386",
		.word_size = 4,
		.ip = URS_X86_IP,
		.sp = URS_X86_SP,
		.general_regs = 0x3ff,
		.reg_names = { "ax", "bx", "cx", "dx", "si", "di", "bp", "sp",
			       "ip", "flags", "cs", "ss", "ds", "es", "fs",
			       "gs" },
	},
	[URS_MACHINE_ARM64] = {
		.name = "arm64",
		.word_size = 8,
		.ip = URS_ARM64_PC,
		.sp = URS_ARM64_SP,
		.general_regs = 0x1ffffffff,
		.reg_names = { "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7",
			       "x8", "x9", "x10", "x11", "x12", "x13", "x14",
			       "x15", "x16", "x17", "x18", "x19", "x20", "x21",
			       "x22", "x23", "x24", "x25", "x26", "x27", "x28",
			       "x29", "lr", "sp", "ip" },
	},
	[URS_MACHINE_ARM] = {
		.name = "arm",
		.word_size = 4,
		.ip = URS_ARM64_PC,
		.sp = URS_ARM64_SP,
		.general_regs = 0x1c0001fff,
		.reg_names = { "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7",
			       "r8", "r9", "r10", "r11", "r12",
			       [URS_ARM64_LR] = "lr", "sp", "ip" },
	},
};
