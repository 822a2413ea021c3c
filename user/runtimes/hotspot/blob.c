// SPDX-License-Identifier: GPL-2.0
/* Finds and reads the blobs of the code cache. */
#include "runtimes/hotspot/blob.h"

#include "base/text.h"

#define FREE_SEGMENT 0xff
#define HOPS_MAX 4096
#define BLOB_SIZE_MAX (64 * MIB)
#define FRAME_WORDS_MAX (1U << 20)
#define PCS_SIZE_MAX MIB
#define NAME_SIZE 96

/* The segment map gives each segment's distance to an earlier one of its block. */
static u64 find_blob_address(struct urs_jvm *vm, u64 address)
{
	const struct urs_jvm_heap *heap = urs_jvm_heap_at(vm, address);
	u64 segment;

	if (!heap)
		return 0;
	segment = (address - heap->start) >> heap->segment_shift;
	for (int i = 0; i < HOPS_MAX; i++) {
		u64 hop = urs_jvm_number(&vm->memory,
					 heap->segment_map + segment, 1);

		if (vm->memory.failed || hop == FREE_SEGMENT || hop > segment)
			break;
		if (!hop)
			return heap->start + (segment << heap->segment_shift) +
			       vm->layout.heap_block_size;
		segment -= hop;
	}
	return 0;
}

static enum urs_jvm_blob_kind kind_of(const char *name)
{
	static const struct {
		const char *prefix;
		enum urs_jvm_blob_kind kind;
	} kinds[] = {
		{ "nmethod", URS_JVM_COMPILED },
		{ "native nmethod", URS_JVM_WRAPPER },
		{ "Interpreter", URS_JVM_INTERPRETER },
		{ "I2C/C2I adapters", URS_JVM_ADAPTER },
		{ "MethodHandles adapters", URS_JVM_ADAPTER },
		{ "StubRoutines (continuation", URS_JVM_CONTINUATION },
		{ "StubRoutines", URS_JVM_ROUTINES },
		{ "DeoptimizationBlob", URS_JVM_DEOPTIMIZER },
		{ "UncommonTrapBlob", URS_JVM_DEOPTIMIZER },
		{ "ExceptionBlob", URS_JVM_EXCEPTION },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (urs_text_starts_with(name, kinds[i].prefix))
			return kinds[i].kind;
	return strstr(name, "rethrow") || strstr(name, "_exception") ?
		       URS_JVM_EXCEPTION :
		       URS_JVM_STUB;
}

static u64 word_of(struct urs_jvm *vm, const struct urs_jvm_blob *blob,
		   u64 field)
{
	return urs_jvm_word(&vm->memory, blob->address + field);
}

static u32 int_of(struct urs_jvm *vm, const struct urs_jvm_blob *blob,
		  u64 field)
{
	return urs_jvm_number(&vm->memory, blob->address + field, 4);
}

/* The address that an offset from the blob's start stands for. */
static u64 offset_of(struct urs_jvm *vm, const struct urs_jvm_blob *blob,
		     u64 field)
{
	return blob->address + int_of(vm, blob, field);
}

/* These two return where the PcDescs are. */
static struct urs_range read_nmethod_until_21(struct urs_jvm *vm,
					      struct urs_jvm_blob *blob)
{
	const struct urs_jvm_layout *layout = &vm->layout;

	blob->deopt_handlers[0] = word_of(vm, blob, layout->deopt_handler);
	blob->deopt_handlers[1] = word_of(vm, blob, layout->deopt_mh_handler);
	blob->scopes = word_of(vm, blob, layout->scopes);
	blob->metadata = offset_of(vm, blob, layout->metadata_offset);
	return (struct urs_range){ offset_of(vm, blob, layout->nmethod_pcs),
				   offset_of(vm, blob,
					     layout->pcs_end_offset) };
}

static struct urs_range read_nmethod_from_25(struct urs_jvm *vm,
					     struct urs_jvm_blob *blob)
{
	const struct urs_jvm_layout *layout = &vm->layout;
	u64 data = word_of(vm, blob, layout->immutable_data);

	blob->deopt_handlers[0] = offset_of(vm, blob, layout->deopt_offset);
	blob->deopt_handlers[1] = offset_of(vm, blob, layout->deopt_mh_offset);
	blob->scopes = data + int_of(vm, blob, layout->scopes_offset);
	blob->metadata = word_of(vm, blob, layout->mutable_data) +
			 int_of(vm, blob, layout->relocation_size);
	return (struct urs_range){ data + int_of(vm, blob, layout->nmethod_pcs),
				   blob->scopes };
}

static bool read_compiled_method(struct urs_jvm *vm, struct urs_jvm_blob *blob)
{
	struct urs_range pcs = vm->layout.version < 25 ?
				       read_nmethod_until_21(vm, blob) :
				       read_nmethod_from_25(vm, blob);
	size_t count = (pcs.end - pcs.start) / sizeof(struct urs_jvm_pc);

	blob->stubs = offset_of(vm, blob, vm->layout.nmethod_stubs);
	blob->exception_handler =
		offset_of(vm, blob, vm->layout.nmethod_exception_handler);
	blob->original_pc_offset =
		int_of(vm, blob, vm->layout.nmethod_original_pc);
	if (pcs.end - pcs.start > PCS_SIZE_MAX)
		return false;
	urs_jvm_read(&vm->memory, pcs.start, urs_vec_extend(&blob->pcs, count),
		     count * sizeof(struct urs_jvm_pc));
	return true;
}

static bool read_contents(struct urs_jvm *vm, struct urs_jvm_blob *blob)
{
	const struct urs_jvm_layout *layout = &vm->layout;
	u32 frame_words = int_of(vm, blob, layout->blob_frame_size);

	blob->frame_size = frame_words <= FRAME_WORDS_MAX ? frame_words * 8 : 0;
	if (layout->version < 25) {
		blob->code.start = word_of(vm, blob, layout->code_start);
		blob->code.end = word_of(vm, blob, layout->code_end);
	} else {
		blob->code.start = offset_of(vm, blob, layout->code_offset);
		blob->code.end = offset_of(vm, blob, layout->code_end_offset);
	}
	if (blob->size > BLOB_SIZE_MAX || blob->code.start < blob->address ||
	    blob->code.end > blob->address + blob->size)
		return false;
	if (blob->kind == URS_JVM_COMPILED && !read_compiled_method(vm, blob))
		return false;
	return !vm->memory.failed;
}

void urs_jvm_blob_free(struct urs_jvm_blob *blob)
{
	urs_frame_name_unref(blob->name);
	urs_map_free(&blob->sites);
	urs_vec_free(&blob->pcs);
	free(blob);
}

static bool is_same(const struct urs_jvm_blob *a, const struct urs_jvm_blob *b)
{
	return a->name_address == b->name_address && a->size == b->size &&
	       a->compile_id == b->compile_id && a->method == b->method;
}

static void replace(struct urs_jvm *vm, struct urs_jvm_blob *old,
		    struct urs_jvm_blob *blob)
{
	if (old)
		*urs_vec_push(&vm->old_blobs) = old;
	urs_map_set_pointer(&vm->blobs, blob->address, blob);
	vm->bytes += sizeof(*blob) + urs_frame_name_size(blob->name) +
		     blob->pcs.capacity * sizeof(struct urs_jvm_pc);
}

static struct urs_jvm_blob *read_blob(struct urs_jvm *vm, u64 address)
{
	struct urs_jvm_blob *old = urs_map_get_pointer(&vm->blobs, address);
	const struct urs_jvm_layout *layout = &vm->layout;
	struct urs_jvm_blob header = { .address = address }, *blob;
	char name[NAME_SIZE];

	header.name_address = word_of(vm, &header, layout->blob_name);
	header.size = int_of(vm, &header, layout->blob_size);
	urs_jvm_read_text(&vm->memory, header.name_address, name, sizeof(name));
	header.kind = kind_of(name);
	if (header.kind == URS_JVM_COMPILED || header.kind == URS_JVM_WRAPPER) {
		header.compile_id = int_of(vm, &header, layout->nmethod_id);
		header.method = word_of(vm, &header, layout->nmethod_method);
	}
	if (vm->memory.failed)
		return NULL;
	if (old && is_same(old, &header)) {
		urs_jvm_extend_lifetime(vm, &old->lifetime);
		return old;
	}
	blob = urs_memdup(&header, sizeof(header));
	if (!read_contents(vm, blob)) {
		urs_jvm_blob_free(blob);
		return NULL;
	}
	blob->name = urs_frame_name_new(
		&(struct urs_frame_name){ .function = name });
	/* Of its other code the JVM frees only stubs for foreign functions. */
	if (blob->compile_id)
		urs_jvm_set_lifetime(vm, &blob->lifetime);
	else if (blob->kind == URS_JVM_STUB)
		urs_jvm_extend_lifetime(vm, &blob->lifetime);
	else
		blob->lifetime.until = UINT64_MAX;
	replace(vm, old, blob);
	return blob;
}

static bool has_code_at(const struct urs_jvm_blob *blob, u64 address)
{
	return blob && address >= blob->code.start && address < blob->code.end;
}

/* After the JVM's exit: the blob that was last seen at @address. */
static struct urs_jvm_blob *find_known_blob(const struct urs_jvm *vm,
					    u64 address)
{
	struct urs_jvm_blob *best = NULL;

	urs_map_for_each(slot, &vm->blobs) {
		struct urs_jvm_blob *blob = slot->pointer;

		if (has_code_at(blob, address) &&
		    (!best || blob->lifetime.until > best->lifetime.until))
			best = blob;
	}
	return best;
}

struct urs_jvm_blob *urs_jvm_blob_at(struct urs_jvm *vm, u64 address)
{
	struct urs_jvm_blob *blob = NULL;
	u64 start;

	urs_jvm_begin_entry(vm);
	start = find_blob_address(vm, address);
	if (start)
		blob = read_blob(vm, start);
	if (has_code_at(blob, address))
		return blob;
	return vm->memory.error ? find_known_blob(vm, address) : NULL;
}

const struct urs_jvm_pc *urs_jvm_blob_next_pc(const struct urs_jvm_blob *blob,
					      u64 ip)
{
	s64 offset = (s64)(ip - blob->code.start);
	size_t low = 0, high = blob->pcs.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (blob->pcs.items[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < blob->pcs.count ? &blob->pcs.items[low] : NULL;
}
