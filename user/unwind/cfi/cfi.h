/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_CFI_CFI_H
#define URS_UNWIND_CFI_CFI_H

#include "base/cursor.h"
#include "unwind/arch/arch.h"

/* Larger sections are treated as damaged. */
#define URS_CFI_MAX_SIZE (1024 * MIB)
/* How deep DW_CFA_remember_state may nest. */
#define URS_CFI_MAX_STATES 16

/* An entry of the table in .eh_frame_hdr. Tables that we build use it too. */
struct urs_cfi_entry {
	s32 code;
	s32 fde;
} __attribute__((packed));

/* One .eh_frame or .debug_frame. A zeroed struct is an empty section. */
struct urs_cfi {
	const struct urs_arch *arch;
	struct urs_bytes section;
	bool is_eh_frame;
	bool owns_table;
	bool damaged; /* the table may lack entries */
	const struct urs_cfi_entry *table;
	u32 count;
	u64 code_base; /* the address that urs_cfi_entry.code counts from */
	u64 fde_base;
};

/* An FDE, with the fields of its CIE. */
struct urs_fde {
	u64 offset; /* in the section */
	u64 start;
	u64 size;
	u64 code_factor;
	s64 data_factor;
	u64 return_column;
	u8 encoding;
	bool has_augmentation;
	bool is_signal_frame;
	struct urs_cursor initial_program;
	struct urs_cursor program;
};

/*
 * Reads .eh_frame_hdr: the address of .eh_frame, and the table if it has one
 * that can be searched. Returns 0 or -EINVAL.
 */
int urs_cfi_read_header(struct urs_cfi *cfi, const struct urs_bytes *header,
			u64 *eh_frame);
/* Builds the table of a section that has none, for code near @code_base. */
void urs_cfi_build_table(struct urs_cfi *cfi, u64 code_base);
void urs_cfi_free(struct urs_cfi *cfi);

/* Returns 0, -ENOENT, or -EINVAL with @fde->offset set if it is damaged. */
int urs_cfi_find(const struct urs_cfi *cfi, u64 address, struct urs_fde *fde);

/* An address in one of the DW_EH_PE_* encodings. */
u64 urs_cfi_read_pointer(const struct urs_cfi *cfi, struct urs_cursor *cursor,
			 u8 encoding);

/* Runs the FDE's program up to @address. Returns 0 or -EINVAL. */
int urs_cfi_run(const struct urs_cfi *cfi, const struct urs_fde *fde,
		u64 address, struct urs_row *row);

#endif
