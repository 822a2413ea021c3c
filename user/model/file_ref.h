/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MODEL_FILE_REF_H
#define URS_MODEL_FILE_REF_H

#include "base/types.h"

/* perf's file name for the kernel. */
#define URS_KERNEL_FILE "[kernel.kallsyms]"

#define URS_BUILD_ID_MAX 20

struct urs_build_id {
	u8 size; /* 0 if there is none */
	u8 bytes[URS_BUILD_ID_MAX];
};

/* Identifies a mapped file. Fields that the source does not know are 0. */
struct urs_file_ref {
	/* As in /proc/PID/maps: may be "[vdso]" or end in " (deleted)". */
	const char *path;
	u64 device; /* as makedev() gives it */
	u64 inode;
	u64 generation;
	struct urs_build_id build_id;
	/* When the file was known to be mapped, in ns since the epoch. */
	u64 seen_at;
	/* A process that maps, or just mapped, the file at [start, end). */
	u32 pid;
	u64 start;
	u64 end;
};

/* The kernel that a recording was made on. All zeroes: the running one. */
struct urs_kernel_ref {
	bool recorded;
	struct urs_build_id build_id;
	char anchor_name[32]; /* a symbol, such as "_text" */
	u64 anchor_address; /* of that symbol; 0 if hidden */
	char release[65]; /* as uname -r gives it */
	u64 seen_at; /* when it was running, in ns since the epoch */
};

#endif
