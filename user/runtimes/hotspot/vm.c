// SPDX-License-Identifier: GPL-2.0
#include "runtimes/hotspot/vm.h"

#include <errno.h>

#include "source/host.h"

/* The budgets grow with the samples' time, up to a limit. */
#define NS_FOR_A_READ 20000
#define READS_MAX 16384
#define NS_FOR_A_UNIT_OF_WORK 100
#define WORK_MAX (1U << 22)

#define SEGMENT_SHIFT_MAX 16
/* The VM creates its own counters, which jstat shows, in this many bytes. */
#define PERF_MEMORY_BYTES (32 * KIB)
#define UNLOADED_CLASSES "java.cls.unloadedClasses"

/* What precedes the name of such a counter. */
struct perf_entry {
	u32 size;
	u32 name_offset;
	u32 length;
	u8 attributes[4];
	u32 data_offset;
};

static u64 find_unloaded_classes(struct urs_jvm *vm)
{
	u64 start = urs_jvm_word(&vm->memory, vm->layout.perf_memory);
	urs_autofree u8 *bytes = urs_alloc(1, PERF_MEMORY_BYTES);
	struct perf_entry entry;
	const u8 *name;

	urs_jvm_read(&vm->memory, start, bytes, PERF_MEMORY_BYTES);
	name = memmem(bytes + sizeof(entry), PERF_MEMORY_BYTES - sizeof(entry),
		      UNLOADED_CLASSES, sizeof(UNLOADED_CLASSES));
	if (!name)
		return 0;
	memcpy(&entry, name - sizeof(entry), sizeof(entry));
	return start + (name - bytes) - entry.name_offset + entry.data_offset;
}

static bool read_heap(struct urs_jvm *vm, u64 address,
		      struct urs_jvm_heap *heap)
{
	const struct urs_jvm_layout *layout = &vm->layout;
	struct urs_jvm_memory *memory = &vm->memory;
	u64 space = address + layout->heap_memory;

	*heap = (struct urs_jvm_heap){
		.start = urs_jvm_word(memory, space + layout->space_start),
		.end = urs_jvm_word(memory, space + layout->space_end),
		.segment_map = urs_jvm_word(memory,
					    address + layout->heap_segment_map +
						    layout->space_start),
		.segment_shift = urs_jvm_number(
			memory, address + layout->heap_segment_shift, 4),
	};
	return heap->start && heap->segment_shift <= SEGMENT_SHIFT_MAX;
}

static bool has_counters(const struct urs_jvm *vm)
{
	return vm->symbols.code_epoch && vm->unloaded_classes;
}

/* Without counters, each check has to begin a generation. */
static void check_generation(struct urs_jvm *vm)
{
	u64 first_epoch = vm->layout.version < 20 ? 0 : 2;
	u64 now = urs_host_now(), epoch = 0, classes = 0;

	if (!urs_jvm_read_now(&vm->memory,
			      vm->symbols.code_epoch ?: vm->symbols.structs,
			      &epoch) ||
	    (has_counters(vm) &&
	     !urs_jvm_read_now(&vm->memory, vm->unloaded_classes, &classes)))
		return;
	if (!has_counters(vm) || !vm->generation ||
	    epoch + classes != vm->counters) {
		bool is_first = has_counters(vm) && !vm->generation &&
				epoch == first_epoch && !classes;

		vm->counters = epoch + classes;
		vm->generation++;
		vm->generation_start = is_first ? 0 : urs_host_now();
	}
	vm->checked_at = now;
	vm->reads_at_check = vm->memory.reads_left;
	vm->memory.not_before = urs_max(vm->sample_time, vm->generation_start);
}

int urs_jvm_start(struct urs_jvm *vm)
{
	const struct urs_jvm_layout *layout = &vm->layout;
	struct urs_jvm_memory *memory = &vm->memory;
	int error = urs_jvm_layout_read(memory, &vm->symbols, &vm->layout);
	u64 array, count, items;

	if (error)
		return error;
	array = urs_jvm_word(memory, layout->code_heaps);
	count = urs_jvm_number(memory, array + layout->array_length, 4);
	items = urs_jvm_word(memory, array + layout->array_data);
	if (!count || count > URS_JVM_HEAPS_MAX)
		return -EFAULT;
	for (u64 i = 0; i < count; i++)
		if (!read_heap(vm, urs_jvm_word(memory, items + i * 8),
			       &vm->heaps[i]) ||
		    memory->failed)
			return -EFAULT;
	vm->nr_heaps = count;
	vm->unloaded_classes = find_unloaded_classes(vm);
	check_generation(vm);
	return 0;
}

static void refill_budgets(struct urs_jvm *vm, u64 time)
{
	struct urs_jvm_memory *memory = &vm->memory;
	u64 reads = (time - urs_min(time, vm->refilled_at)) / NS_FOR_A_READ;
	u64 work = reads * (NS_FOR_A_READ / NS_FOR_A_UNIT_OF_WORK);

	vm->refilled_at += reads * NS_FOR_A_READ;
	memory->reads_left = urs_min(memory->reads_left + reads, READS_MAX);
	memory->work_left = urs_min(memory->work_left + work, WORK_MAX);
}

void urs_jvm_begin_sample(struct urs_jvm *vm, u64 time)
{
	vm->sample_time = time;
	vm->unconfirmed.count = 0;
	refill_budgets(vm, time);
	vm->reads_at_check = vm->memory.reads_left;
	vm->memory.not_before = urs_max(time, vm->generation_start);
	if (vm->nr_heaps && time > vm->checked_at)
		check_generation(vm);
}

bool urs_jvm_end_sample(struct urs_jvm *vm)
{
	u64 generation = vm->generation, checked_at = vm->checked_at, now;

	if (!vm->unconfirmed.count ||
	    vm->memory.reads_left == vm->reads_at_check)
		return true;
	if (has_counters(vm))
		check_generation(vm);
	if (vm->generation == generation && vm->checked_at != checked_at)
		return true;
	now = urs_host_now();
	urs_vec_for_each(since, &vm->unconfirmed)
		**since = urs_max(**since, now);
	return false;
}

const struct urs_jvm_heap *urs_jvm_heap_at(const struct urs_jvm *vm,
					   u64 address)
{
	for (u32 i = 0; i < vm->nr_heaps; i++)
		if (address >= vm->heaps[i].start && address < vm->heaps[i].end)
			return &vm->heaps[i];
	return NULL;
}

void urs_jvm_begin_entry(struct urs_jvm *vm)
{
	vm->memory.failed = false;
	vm->memory.used_old_page = false;
}

void urs_jvm_extend_lifetime(const struct urs_jvm *vm,
			     struct urs_jvm_lifetime *lifetime)
{
	if (vm->memory.used_old_page)
		return;
	lifetime->until = urs_max(lifetime->until, vm->memory.not_before);
	/* What last ran in an earlier generation may be freed in this one. */
	if (vm->sample_time >= vm->generation_start)
		lifetime->generation = vm->generation;
}

void urs_jvm_set_lifetime(struct urs_jvm *vm, struct urs_jvm_lifetime *lifetime)
{
	*lifetime = (struct urs_jvm_lifetime){};
	urs_jvm_extend_lifetime(vm, lifetime);
	lifetime->since = vm->memory.used_old_page ? UINT64_MAX :
						     vm->generation_start;
	*urs_vec_push(&vm->unconfirmed) = &lifetime->since;
}

u32 urs_jvm_unsigned5(const struct urs_jvm *vm, struct urs_cursor *cursor)
{
	/* Newer versions add 1 to each byte, so that none is 0. */
	u32 excluded = vm->layout.version >= 20, sum = 0;

	for (int i = 0; i < 5; i++) {
		u32 byte = urs_cursor_u8(cursor);

		sum += (byte - excluded) << (6 * i);
		if (byte < 192)
			break;
	}
	return sum;
}
