/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_CFI_SFRAME_H
#define URS_UNWIND_CFI_SFRAME_H

#include "base/cursor.h"
#include "unwind/arch/arch.h"

#define URS_PT_GNU_SFRAME 0x6474e554

/*
 * An .sframe section of version 1, 2 or 3: the rules for the CFA, the return
 * address and the frame pointer, and no others. A zeroed struct is an empty one.
 */
struct urs_sframe {
	const struct urs_arch *arch;
	struct urs_bytes section;
	u8 version;
	u8 flags;
	s8 fixed_return_offset; /* from the CFA; 0 if each row has its own */
	u32 nr_functions;
	u64 functions; /* the offsets of these two parts in the section */
	u64 rows;
};

/* Returns 0, -EINVAL if it is damaged, or -ENOTSUP for another version. */
int urs_sframe_init(struct urs_sframe *sframe, const struct urs_arch *arch,
		    const struct urs_bytes *section);

bool urs_sframe_find_row(const struct urs_sframe *sframe, u64 address,
			 struct urs_row *row);

#endif
