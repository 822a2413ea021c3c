// SPDX-License-Identifier: GPL-2.0
#include "runtimes/hotspot/hotspot.h"

#include <errno.h>

#include "base/text.h"
#include "object/content.h"
#include "object/elf/find_symbol.h"
#include "runtimes/advice.h"
#include "runtimes/hotspot/site.h"
#include "runtimes/hotspot/step.h"
#include "source/host.h"

/* Past the first limit a JVM's cache is emptied; past the second, a large one. */
#define CACHE_BYTES_MAX (32 * MIB)
#define ALL_CACHES_BYTES_MAX (128 * MIB)
#define LARGE_CACHE_BYTES MIB

/* The named frames that stand for one frame of the walk. */
struct replacement {
	size_t index; /* of that frame */
	size_t start; /* in hotspot.named */
};

struct hotspot {
	struct urs_jvm vm;
	int error; /* why it will never be read; or 0 */
	u64 tried_at; /* when it last failed to start */
	size_t counted_bytes; /* its share of @all_caches_bytes */
	struct urs_frame_name *unknown;

	/* Of the current sample. */
	URS_VEC(struct replacement) replacements;
	struct urs_frame_list named;
	struct urs_frame_list rewritten;
};

static size_t all_caches_bytes;

static bool recognises(struct urs_object *object)
{
	const char *name = urs_text_basename(urs_object_path(object));

	return !strcmp(name, "libjvm.so") ||
	       !strcmp(name, "libjvm.so" URS_DELETED);
}

static u64 find_variable(struct urs_elf *elf, u32 table, const char *name,
			 u64 bias)
{
	GElf_Sym symbol;

	return urs_elf_find_symbol(elf, table, name, &symbol) ?
		       symbol.st_value + bias :
		       0;
}

static void find_symbols(struct urs_elf *elf, u64 bias,
			 struct urs_jvm_symbols *symbols)
{
	*symbols = (struct urs_jvm_symbols){
		find_variable(elf, SHT_DYNSYM, "gHotSpotVMStructs", bias),
		find_variable(elf, SHT_DYNSYM, "gHotSpotVMTypes", bias),
		find_variable(elf, SHT_SYMTAB, "_ZN9CodeCache9_gc_epochE", bias) ?:
			find_variable(elf, SHT_SYMTAB,
				      "_ZN14NMethodSweeper11_traversalsE",
				      bias),
		find_variable(elf, SHT_SYMTAB, "_ZN12StubCodeDesc5_listE",
			      bias),
	};
}

void *urs_hotspot_new(enum urs_machine machine,
		      const struct urs_jvm_symbols *symbols,
		      struct urs_live_memory *memory)
{
	struct hotspot *hotspot = urs_new(struct hotspot);

	hotspot->vm.arch = urs_arch_of(machine);
	hotspot->vm.symbols = *symbols;
	hotspot->vm.memory.live = memory;
	hotspot->unknown = urs_frame_name_new(&(struct urs_frame_name){
		.language = URS_LANGUAGE_JAVA, .file = "[java]" });
	return hotspot;
}

static void *attach(const struct urs_runtime_process *process)
{
	const struct urs_mapping *mapping = process->mapping;
	struct urs_elf *elf = urs_object_open(mapping->object);
	struct urs_jvm_symbols symbols = {};
	u64 address;

	if (!elf)
		return NULL;
	if (elf->header.e_ident[EI_CLASS] == ELFCLASS64 &&
	    urs_object_to_address(mapping->object, mapping->offset, &address))
		find_symbols(elf, mapping->start - address, &symbols);
	urs_elf_close(elf);
	if (symbols.structs && symbols.types)
		return urs_hotspot_new(process->info->machine, &symbols,
				       process->memory);
	urs_advise(
		"Java frames need a 64-bit HotSpot JVM: run the program on OpenJDK 17, 21 or 25");
	return NULL;
}

static void count_bytes(struct hotspot *hotspot)
{
	__atomic_add_fetch(&all_caches_bytes,
			   hotspot->vm.bytes - hotspot->counted_bytes,
			   __ATOMIC_RELAXED);
	hotspot->counted_bytes = hotspot->vm.bytes;
}

static void detach(void *state)
{
	struct hotspot *hotspot = state;

	urs_jvm_free_all(&hotspot->vm);
	count_bytes(hotspot);
	urs_jvm_memory_free(&hotspot->vm.memory);
	urs_frame_name_unref(hotspot->unknown);
	urs_vec_free(&hotspot->replacements);
	urs_vec_free(&hotspot->named.list);
	urs_vec_free(&hotspot->rewritten.list);
	free(hotspot);
}

static void begin(void *state, const struct urs_record *record)
{
	struct hotspot *hotspot = state;
	struct urs_jvm *vm = &hotspot->vm;

	hotspot->replacements.count = 0;
	hotspot->named.list.count = 0;
	urs_jvm_free_old(vm);
	if (vm->bytes > CACHE_BYTES_MAX ||
	    (vm->bytes > LARGE_CACHE_BYTES &&
	     __atomic_load_n(&all_caches_bytes, __ATOMIC_RELAXED) >
		     ALL_CACHES_BYTES_MAX))
		urs_jvm_free_all(vm);
	if (vm->bytes != hotspot->counted_bytes)
		count_bytes(hotspot);
	urs_jvm_begin_sample(vm, record->time);
}

static void advise(const struct hotspot *hotspot)
{
	switch (hotspot->error) {
	case -ENODATA:
		urs_advise(
			"Java frames cannot be read from a file: record the running JVM with 'uregsample record'");
		break;
	case -EACCES:
		urs_advise(
			"Java frames need the JVM's memory: run as root or with CAP_SYS_PTRACE");
		break;
	case -ESRCH:
		urs_advise(
			"a JVM exited before its Java frames could be read: let it run for longer");
		break;
	default:
		urs_advise(
			"Java frames are not supported on JDK %u: run the program on OpenJDK 17, 21 or 25",
			hotspot->vm.layout.version);
	}
}

/* A JVM that is still starting up is tried again, for later samples only. */
static bool is_started(struct hotspot *hotspot)
{
	struct urs_jvm *vm = &hotspot->vm;
	int error;

	if (vm->nr_heaps || hotspot->error ||
	    vm->sample_time < hotspot->tried_at)
		return vm->nr_heaps;
	error = urs_jvm_start(vm);
	hotspot->tried_at = urs_host_now();
	if (error) {
		hotspot->error = error == -ENOTSUP ? error : vm->memory.error;
		urs_jvm_memory_free(&vm->memory);
	}
	if (hotspot->error)
		advise(hotspot);
	return !error;
}

/*
 * Without the JVM's tables only -XX:+PreserveFramePointer lets the unwinder guess
 * callers. Its search of the stack would find stale ones.
 */
static bool step_unread(struct urs_frame_step *step)
{
	const struct urs_frame_state *frame = step->state;
	u64 fp = frame->regs.value[frame->arch->fp], ip;

	if (urs_regs_have(&frame->regs, frame->arch->fp) &&
	    !urs_memory_read(frame->state, fp + 8, 8, &ip) &&
	    urs_space_find(step->space, ip & step->address_mask))
		return false;
	step->end = URS_END_JVM_UNREADABLE;
	return true;
}

/* Drops what an earlier attempt at the walk has found from this frame on. */
static void forget_from(struct hotspot *hotspot, size_t index)
{
	while (hotspot->replacements.count &&
	       urs_vec_last(&hotspot->replacements)->index >= index) {
		hotspot->named.list.count =
			urs_vec_last(&hotspot->replacements)->start;
		hotspot->replacements.count--;
	}
}

static bool step_frame(void *state, struct urs_frame_step *step)
{
	const struct urs_frame *frame = urs_vec_last(&step->frames->list);
	size_t index = step->frames->list.count - 1;
	struct hotspot *hotspot = state;

	forget_from(hotspot, index);
	if (frame->kind != URS_FRAME_JIT ||
	    step->state->arch != hotspot->vm.arch)
		return false;
	if (!is_started(hotspot))
		return step_unread(step);
	if (!urs_jvm_heap_at(&hotspot->vm, frame->ip))
		return false;
	/* Inlined methods count too. */
	if (hotspot->named.list.count >= URS_UNWIND_MAX_FRAMES) {
		step->end = URS_END_TOO_DEEP;
		return true;
	}
	*urs_vec_push(&hotspot->replacements) =
		(struct replacement){ index, hotspot->named.list.count };
	urs_jvm_step(&hotspot->vm, step, &hotspot->named);
	return true;
}

static void add_named(struct hotspot *hotspot, const struct urs_frame *frame,
		      const struct replacement *replacement, u16 flags)
{
	size_t end = replacement == urs_vec_last(&hotspot->replacements) ?
			     hotspot->named.list.count :
			     replacement[1].start;

	for (size_t i = replacement->start; i < end; i++) {
		const struct urs_frame *named = &hotspot->named.list.items[i];

		*urs_vec_push(&hotspot->rewritten.list) = urs_named_frame(
			named->name ?: hotspot->unknown,
			named->flags | flags |
				(frame->flags & URS_FRAME_GUESSED),
			frame->cfa);
	}
}

/* Another runtime may have changed the list, so frames are found by order. */
static void rewrite(void *state, struct urs_runtime_sample *sample)
{
	struct hotspot *hotspot = state;
	struct urs_frame_list walked = *sample->frames;
	size_t next = 0;
	u16 flags;

	if (!hotspot->replacements.count)
		return;
	flags = urs_jvm_end_sample(&hotspot->vm) ? 0 : URS_FRAME_GUESSED;
	hotspot->rewritten.list.count = 0;
	urs_vec_for_each(frame, &walked.list) {
		if (frame->kind == URS_FRAME_JIT &&
		    next < hotspot->replacements.count &&
		    urs_jvm_heap_at(&hotspot->vm, frame->ip))
			add_named(hotspot, frame,
				  &hotspot->replacements.items[next++], flags);
		else
			*urs_vec_push(&hotspot->rewritten.list) = *frame;
	}
	*sample->frames = hotspot->rewritten;
	hotspot->rewritten = walked;
}

const struct urs_process_runtime urs_hotspot_runtime = {
	.recognises = recognises,
	.attach = attach,
	.detach = detach,
	.begin = begin,
	.step = step_frame,
	.rewrite = rewrite,
};
