/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_ARCH_MACHINES_H
#define URS_UNWIND_ARCH_MACHINES_H

#include "unwind/arch/arch.h"

/* Private to this folder. */

#define URS_REG_RANGE(first, last) (BIT_ULL((last) + 1) - BIT_ULL(first))

extern const struct urs_arch urs_arch_x86_64, urs_arch_i386, urs_arch_arm64;

void urs_x86_decode(const struct urs_arch *arch, const struct urs_bytes *code,
		    u64 address, struct urs_instruction *instruction);
enum urs_preceding urs_x86_preceding(const struct urs_bytes *code, u64 address);

void urs_arm64_decode(const struct urs_arch *arch, const struct urs_bytes *code,
		      u64 address, struct urs_instruction *instruction);
enum urs_preceding urs_arm64_preceding(const struct urs_bytes *code,
				       u64 address);

#endif
