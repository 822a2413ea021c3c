/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_HOTSPOT_LAYOUT_H
#define URS_RUNTIMES_HOTSPOT_LAYOUT_H

#include "runtimes/hotspot/memory.h"

#define URS_JVM_OLDEST_VERSION 17
#define URS_JVM_NEWEST_VERSION 25

/* Addresses in the process of libjvm.so's variables; 0 for one that it lacks. */
struct urs_jvm_symbols {
	u64 structs; /* gHotSpotVMStructs */
	u64 types; /* gHotSpotVMTypes */
	/* These two are not exported, so a stripped library lacks them. */
	u64 code_epoch; /* grows before code that has run is freed */
	u64 stub_list; /* StubCodeDesc::_list */
};

/*
 * What HotSpot publishes of itself for debuggers: the offsets of fields, the
 * addresses of static ones, and the sizes of types. layout.c has their names.
 */
struct urs_jvm_layout {
	u32 version;
	u64 version_address;
	u64 perf_memory;

	u64 code_heaps;
	u64 array_length, array_data;
	u64 heap_memory, heap_segment_map, heap_segment_shift;
	u64 space_start, space_end;
	u64 heap_block_size;

	u64 blob_name, blob_size, blob_frame_size;
	u64 nmethod_method, nmethod_id, nmethod_original_pc, nmethod_pcs;
	u64 nmethod_stubs, nmethod_exception_handler;
	/* Until JDK 21 an nmethod holds all its tables, and has pointers. */
	u64 code_start, code_end, deopt_handler, deopt_mh_handler;
	u64 scopes, metadata_offset, pcs_end_offset;
	/* In JDK 25 the tables lie outside the code cache, and it has offsets. */
	u64 code_offset, code_end_offset, deopt_offset, deopt_mh_offset;
	u64 immutable_data, scopes_offset;
	u64 mutable_data, relocation_size;

	u64 method_const;
	u64 const_pool, const_flags, const_code_size;
	u64 const_name, const_signature, const_method_size;
	u64 pool_holder, pool_length, pool_source_file, pool_size;
	u64 class_name;
	u64 symbol_length, symbol_text;
};

/*
 * Sets no message. Gives -EFAULT if the tables cannot be read, and -ENOTSUP if
 * they are those of an unknown version.
 */
int urs_jvm_layout_read(struct urs_jvm_memory *memory,
			const struct urs_jvm_symbols *symbols,
			struct urs_jvm_layout *layout);

#endif
