/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_HOTSPOT_VM_H
#define URS_RUNTIMES_HOTSPOT_VM_H

#include "base/cursor.h"
#include "base/vec.h"
#include "model/user_state.h"
#include "runtimes/hotspot/layout.h"
#include "unwind/arch/arch.h"

#define URS_JVM_HEAPS_MAX 4

/* A part of the code cache. Each segment has a byte in a map. */
struct urs_jvm_heap {
	u64 start;
	u64 end;
	u64 segment_map;
	u32 segment_shift;
};

/* The times at which a method or a blob is known to have been at its address. */
struct urs_jvm_lifetime {
	u64 since;
	u64 until;
	u64 generation; /* also for all of this generation; or 0 */
};

/*
 * What is known of one JVM.
 *
 * It is read after the sample, when code may have been freed or a class
 * unloaded, and the address used again. The JVM counts such events. A
 * generation is a period in which those counters stand still: whatever runs in
 * it stays at its address until it ends.
 */
struct urs_jvm {
	const struct urs_arch *arch;
	struct urs_jvm_symbols symbols;
	struct urs_jvm_memory memory;
	struct urs_jvm_layout layout;
	u32 nr_heaps; /* 0 until the JVM has been read */
	struct urs_jvm_heap heaps[URS_JVM_HEAPS_MAX];

	u64 unloaded_classes; /* the address of that counter; or 0 */
	u64 counters; /* their sum in this generation */
	u64 generation;
	u64 generation_start;
	u64 checked_at; /* the generation lasted at least until this time */
	u64 reads_at_check; /* @memory.reads_left at the last check */
	/* The @since of each entry that was read for the current sample. */
	URS_VEC(u64 *) unconfirmed;

	u64 sample_time;
	u64 refilled_at; /* the latest sample's time, up to which budgets were given */

	struct urs_map methods; /* by address */
	struct urs_map blobs; /* by address */
	struct urs_map sites; /* by ip, and whether it was interrupted */
	/* Entries that were replaced, which the current sample may still use. */
	URS_VEC(struct urs_jvm_method *) old_methods;
	URS_VEC(struct urs_jvm_blob *) old_blobs;
	size_t bytes; /* allocated for all these since they were last emptied */
};

/* Reads the layout and finds the code cache. Fails as urs_jvm_layout_read(). */
int urs_jvm_start(struct urs_jvm *vm);
/* Prepares for a sample that was taken at @time. */
void urs_jvm_begin_sample(struct urs_jvm *vm, u64 time);

/*
 * Returns false if the generation has ended while entries were read for the
 * sample. They are then proved for later samples only.
 */
bool urs_jvm_end_sample(struct urs_jvm *vm);

/* The part of the code cache that has @address, or NULL. */
const struct urs_jvm_heap *urs_jvm_heap_at(const struct urs_jvm *vm,
					   u64 address);

/* Call it before the reads of an entry, */
void urs_jvm_begin_entry(struct urs_jvm *vm);
/* then this if the entry is new, */
void urs_jvm_set_lifetime(struct urs_jvm *vm,
			  struct urs_jvm_lifetime *lifetime);
/* or this if it is unchanged. */
void urs_jvm_extend_lifetime(const struct urs_jvm *vm,
			     struct urs_jvm_lifetime *lifetime);

/* Whether the entry is known not to have been freed before the sample. */
static inline bool urs_jvm_is_current(const struct urs_jvm *vm,
				      const struct urs_jvm_lifetime *lifetime)
{
	return vm->sample_time <= lifetime->until ||
	       (lifetime->generation == vm->generation &&
		vm->sample_time <= vm->checked_at);
}

static inline bool urs_jvm_is_proved(const struct urs_jvm *vm,
				     const struct urs_jvm_lifetime *lifetime)
{
	return lifetime->since <= vm->sample_time &&
	       urs_jvm_is_current(vm, lifetime);
}

/* Reads a number in HotSpot's UNSIGNED5 coding. */
u32 urs_jvm_unsigned5(const struct urs_jvm *vm, struct urs_cursor *cursor);

#endif
