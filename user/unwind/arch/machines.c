// SPDX-License-Identifier: GPL-2.0
#include "unwind/arch/machines.h"

static const struct urs_arch *const archs[] = {
	[URS_MACHINE_X86_64] = &urs_arch_x86_64,
	[URS_MACHINE_I386] = &urs_arch_i386,
	[URS_MACHINE_ARM64] = &urs_arch_arm64,
};

const struct urs_arch *urs_arch_of(enum urs_machine machine)
{
	return machine < ARRAY_SIZE(archs) ? archs[machine] : NULL;
}

const struct urs_arch *urs_arch_of_elf(u16 elf_machine, u8 word_size)
{
	for (size_t i = 0; i < ARRAY_SIZE(archs); i++)
		if (archs[i]->elf_machine == elf_machine &&
		    archs[i]->word_size == word_size)
			return archs[i];
	return NULL;
}
