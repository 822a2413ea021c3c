// SPDX-License-Identifier: GPL-2.0
#include "unwind/libunwind_engine.h"

#include <libunwind.h>

#include "unwind/binary.h"
#include "unwind/find_row.h"
#include "unwind/memory.h"

/* libunwind's cache knows only addresses, so each space needs its own. */
#define NR_CACHES 8
#define CACHE_ENTRIES 16384
/* A damaged expression can loop for ever. */
#define MAX_READS_PER_STEP 1000000
/* libunwind reads the FDE table at this address, which no task can map. */
#define TABLE_ADDRESS 0xfff0000000000000ULL

/* Exported, and the usual way to use the remote interface, but in no header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip,
			unw_dyn_info_t *table, unw_proc_info_t *info,
			int need_unwind_info, void *argument);

struct space_cache {
	unw_addr_space_t handle;
	u64 space_id;
};

struct urs_libunwind {
	struct space_cache caches[NR_CACHES];
	const struct urs_arch *arch;
	const struct urs_user_state *state;

	/* The step in progress. */
	const struct urs_mapping *mapping;
	struct urs_binary *binary; /* or NULL */
	u64 bias;
	u32 reads;
	enum urs_end failure;
};

static int fail(struct urs_libunwind *engine, enum urs_end failure)
{
	engine->failure = failure;
	/* With UNW_ENOINFO, libunwind would silently guess. */
	return -UNW_EINVAL;
}

/* libunwind reads aligned words, which may extend past either end of @bytes. */
static bool read_overlap(const struct urs_bytes *bytes, u64 address,
			 unw_word_t *value)
{
	const u8 *whole = urs_bytes_at(bytes, address, sizeof(*value));
	bool overlaps = whole;

	*value = 0;
	if (whole)
		memcpy(value, whole, sizeof(*value));
	for (size_t i = 0; !whole && i < sizeof(*value); i++) {
		const u8 *byte = urs_bytes_at(bytes, address + i, 1);

		if (byte)
			*value |= (unw_word_t)*byte << (8 * i);
		overlaps = overlaps || byte;
	}
	return overlaps;
}

static bool read_file(const struct urs_libunwind *engine, u64 address,
		      unw_word_t *value)
{
	const struct urs_cfi *cfi = &engine->binary->eh_frame;
	struct urs_bytes table = { (const u8 *)cfi->table,
				   cfi->count * sizeof(*cfi->table),
				   TABLE_ADDRESS };
	struct urs_bytes segment;

	if (address >= TABLE_ADDRESS)
		return read_overlap(&table, address, value);
	address -= engine->bias;
	segment = urs_binary_segment(engine->binary, address);
	if (!segment.size)
		segment = urs_binary_segment(engine->binary,
					     address + sizeof(*value) - 1);
	return read_overlap(&segment, address, value);
}

static int access_memory(unw_addr_space_t space, unw_word_t address,
			 unw_word_t *value, int write, void *argument)
{
	struct urs_libunwind *engine = argument;
	enum urs_end end;
	u64 word;

	if (write || ++engine->reads > MAX_READS_PER_STEP)
		return fail(engine, URS_END_BAD_UNWIND_INFO);
	end = urs_memory_read(engine->state, address, sizeof(word), &word);
	*value = word;
	if (!end || (engine->binary && read_file(engine, address, value)))
		return 0;
	return fail(engine, end);
}

/* libunwind numbers the registers as DWARF does. */
static int access_register(unw_addr_space_t space, unw_regnum_t number,
			   unw_word_t *value, int write, void *argument)
{
	struct urs_libunwind *engine = argument;
	u8 reg = urs_arch_register(engine->arch, number);

	if (write || reg == URS_NO_REG ||
	    !urs_regs_have(&engine->state->regs, reg))
		return fail(engine, URS_END_UNKNOWN_REGISTER);
	*value = engine->state->regs.value[reg];
	return 0;
}

static int find_procedure(unw_addr_space_t space, unw_word_t ip,
			  unw_proc_info_t *info, int need_unwind_info,
			  void *argument)
{
	struct urs_libunwind *engine = argument;
	const struct urs_cfi *cfi = &engine->binary->eh_frame;
	unw_dyn_info_t table = {
		.start_ip = ip,
		.end_ip = ip + 1,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti.segbase = cfi->code_base + engine->bias,
		.u.rti.table_data = TABLE_ADDRESS,
		.u.rti.table_len =
			cfi->count * sizeof(*cfi->table) / sizeof(unw_word_t),
	};
	struct urs_fde fde;
	struct urs_row row;

	/* libunwind trusts its input, so check the FDE with our parser first. */
	if (urs_cfi_find(cfi, ip - engine->bias, &fde) ||
	    urs_cfi_run(cfi, &fde, ip - engine->bias, &row) ||
	    search_unwind_table(space, ip, &table, info, need_unwind_info,
				engine))
		return fail(engine, URS_END_NO_UNWIND_INFO);
	return 0;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info,
			    void *argument)
{
}

static int find_dynamic_info(unw_addr_space_t space, unw_word_t *address,
			     void *argument)
{
	return -UNW_ENOINFO;
}

static int access_vector(unw_addr_space_t space, unw_regnum_t number,
			 unw_fpreg_t *value, int write, void *argument)
{
	return fail(argument, URS_END_UNKNOWN_REGISTER);
}

static unw_addr_space_t cache_for(struct urs_libunwind *engine, u64 space_id)
{
	static unw_accessors_t accessors = {
		.find_proc_info = find_procedure,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = find_dynamic_info,
		.access_mem = access_memory,
		.access_reg = access_register,
		.access_fpreg = access_vector,
	};
	struct space_cache *cache = &engine->caches[space_id % NR_CACHES];

	if (!cache->handle) {
		cache->handle = urs_need(unw_create_addr_space(&accessors, 0));
		unw_set_caching_policy(cache->handle, UNW_CACHE_GLOBAL);
		unw_set_cache_size(cache->handle, CACHE_ENTRIES, 0);
	} else if (cache->space_id != space_id) {
		unw_flush_cache(cache->handle, 0, 0);
	}
	cache->space_id = space_id;
	return cache->handle;
}

static void enter_frame(struct urs_libunwind *engine,
			const struct urs_space *space,
			const struct urs_frame *frame)
{
	const struct urs_mapping *mapping = &space->mappings[frame->mapping];
	u64 at = urs_frame_address(frame), address;

	engine->reads = 0;
	if (mapping == engine->mapping)
		return;
	engine->mapping = mapping;
	engine->binary = mapping->object ? urs_binary_of(mapping->object) :
					   NULL;
	if (engine->binary && engine->binary->arch == engine->arch &&
	    urs_segments_to_address(&engine->binary->segments,
				    urs_mapping_offset(mapping, at), &address))
		engine->bias = at - address;
	else
		engine->binary = NULL;
}

/* libunwind also stops at a null address, and knows no root that lacks CFI. */
static enum urs_end explain_end(const struct urs_libunwind *engine,
				struct urs_frame *frame, enum urs_end failure)
{
	struct urs_code_address code = { engine->arch, engine->mapping,
					 frame->ip,
					 frame->flags & URS_FRAME_RETURN };
	struct urs_row row;

	urs_find_row(NULL, &code, &row);
	if (row.is_trampoline)
		frame->flags = 0;
	if (row.kind == URS_ROW_ROOT)
		return URS_END_ROOT;
	return row.kind == URS_ROW_MISSING || row.guessed ? row.end : failure;
}

static int step(struct urs_libunwind *engine, unw_cursor_t *cursor,
		bool *was_signal_frame)
{
	bool uses_link = engine->arch->libunwind_uses_link;
	int result;

	/* One port reports a signal frame before the step, the other after. */
	*was_signal_frame = uses_link && unw_is_signal_frame(cursor) > 0;
	engine->failure = URS_END_UNSUPPORTED;
	result = unw_step(cursor);
	if (!uses_link)
		*was_signal_frame = unw_is_signal_frame(cursor) > 0;
	else if (!*was_signal_frame && engine->failure != URS_END_UNSUPPORTED)
		return -UNW_EINVAL;
	return result;
}

static bool add_frame(struct urs_frame_list *frames,
		      const struct urs_space *space, u64 ip, u32 flags)
{
	struct urs_frame frame = urs_frame_in_space(space, ip, flags);
	bool is_mapped = frame.kind != URS_FRAME_UNMAPPED;

	if (is_mapped || !frames->list.count)
		*urs_vec_push(&frames->list) = frame;
	return is_mapped;
}

static enum urs_end walk(struct urs_libunwind *engine, unw_cursor_t *cursor,
			 const struct urs_space *space,
			 struct urs_frame_list *frames)
{
	engine->mapping = NULL;
	while (frames->list.count < URS_UNWIND_MAX_FRAMES) {
		struct urs_frame *frame = urs_vec_last(&frames->list);
		bool interrupted;
		unw_word_t ip, sp = 0, next_sp = 0;
		int result;

		enter_frame(engine, space, frame);
		if (!engine->binary)
			return explain_end(engine, frame, URS_END_UNSUPPORTED);
		unw_get_reg(cursor, UNW_REG_SP, &sp);
		result = step(engine, cursor, &interrupted);
		if (result <= 0 || unw_get_reg(cursor, UNW_REG_IP, &ip))
			return explain_end(engine, frame,
					   result ? engine->failure :
						    URS_END_BAD_FRAME);
		unw_get_reg(cursor, UNW_REG_SP, &next_sp);
		/* As a coroutine ends, the link register points to itself. */
		if (ip == frame->ip && frames->list.count > 1 && next_sp == sp)
			return explain_end(engine, frame, URS_END_BAD_FRAME);
		frame->cfa = next_sp;
		if (interrupted)
			frame->flags = 0;
		if (!add_frame(frames, space, ip,
			       interrupted ? 0 : URS_FRAME_RETURN))
			return explain_end(engine, frame, URS_END_NO_MAPPING);
	}
	return URS_END_TOO_DEEP;
}

enum urs_end urs_libunwind_walk(struct urs_libunwind *engine,
				const struct urs_space *space,
				const struct urs_user_state *state,
				struct urs_frame_list *frames)
{
	const struct urs_regs *regs = &state->regs;
	u8 ip = urs_machines[regs->machine].ip;
	unw_cursor_t cursor;

	frames->list.count = 0;
	if (!urs_regs_have(regs, ip))
		return URS_END_UNKNOWN_REGISTER;
	if (!add_frame(frames, space, regs->value[ip], 0))
		return URS_END_NO_MAPPING;
	if (regs->machine != URS_MACHINE_NATIVE)
		return URS_END_UNSUPPORTED;
	engine->state = state;
	if (unw_init_remote(&cursor, cache_for(engine, space->id), engine))
		return URS_END_UNKNOWN_REGISTER;
	return walk(engine, &cursor, space, frames);
}

struct urs_libunwind *urs_libunwind_new(void)
{
	struct urs_libunwind *engine = urs_new(struct urs_libunwind);

	engine->arch = urs_arch_of(URS_MACHINE_NATIVE);
	return engine;
}

void urs_libunwind_free(struct urs_libunwind *engine)
{
	if (!engine)
		return;
	for (int i = 0; i < NR_CACHES; i++)
		if (engine->caches[i].handle)
			unw_destroy_addr_space(engine->caches[i].handle);
	free(engine);
}
