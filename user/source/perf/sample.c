// SPDX-License-Identifier: GPL-2.0
#include "source/perf/sample.h"

#include <errno.h>

#include "base/clock.h"
#include "model/regs_reader.h"

/* Newer than the oldest headers that we build with. */
#define BRANCH_COUNTERS (1U << 19)
#define SAMPLE_WEIGHT_STRUCT (1U << 24)
#define CONTEXT_USER_DEFERRED ((u64)-640)
#define REGS_ABI_SIMD (1U << 2)

struct parser {
	const struct perf_event_attr *attr;
	enum urs_machine machine;
	u16 cpu_mode;
	struct urs_cursor *body;
	struct urs_sample *sample;
	struct urs_perf_extras *extras;
};

static bool has(const struct parser *parser, u64 fields)
{
	return parser->attr->sample_type & fields;
}

static void skip_words(struct parser *parser, u64 fields)
{
	urs_cursor_take_array(parser->body,
			      __builtin_popcountll(parser->attr->sample_type &
						   fields),
			      sizeof(u64));
}

/* The times follow the count of a group, but the value of a single counter. */
static void parse_counters(struct parser *parser)
{
	struct urs_perf_extras *extras = parser->extras;
	u64 format = parser->attr->read_format;
	bool is_group = format & PERF_FORMAT_GROUP;
	size_t times =
		__builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					       PERF_FORMAT_TOTAL_TIME_RUNNING));
	size_t words =
		1 + __builtin_popcountll(
			    format & (PERF_FORMAT_ID | URS_PERF_FORMAT_LOST));
	u64 count = is_group ? urs_cursor_u64(parser->body) : 1;
	const u64 *start =
		urs_cursor_take_array(parser->body, times, sizeof(u64));

	urs_cursor_take_array(parser->body, count, words * sizeof(u64));
	if (parser->body->failed || !count || !(format & PERF_FORMAT_ID))
		return;
	extras->nr_counters = count;
	extras->counter_values = is_group ? start + times : start;
	extras->counter_ids = start + times + 1;
	extras->counter_stride = words;
}

static void parse_raw(struct parser *parser)
{
	u32 size = urs_cursor_u32(parser->body);

	parser->extras->raw =
		urs_cursor_over(urs_cursor_take(parser->body, size), size);
	/* The kernel pads the data, so that the next field is aligned. */
	if ((size + sizeof(size)) % sizeof(u64))
		urs_cursor_fail(parser->body);
}

static void parse_branches(struct parser *parser)
{
	u64 type = parser->attr->branch_sample_type;
	u64 count = urs_cursor_u64(parser->body);

	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		urs_cursor_u64(parser->body);
	parser->extras->nr_branches = count;
	parser->extras->branches = urs_cursor_take_array(
		parser->body, count, sizeof(struct perf_branch_entry));
	if (type & BRANCH_COUNTERS)
		urs_cursor_take_array(parser->body, count, sizeof(u64));
}

static struct urs_chain *chain_of(struct urs_sample *sample, u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_HV:
		return &sample->chains[URS_CONTEXT_HYPERVISOR];
	case PERF_CONTEXT_KERNEL:
		return &sample->chains[URS_CONTEXT_KERNEL];
	case PERF_CONTEXT_USER:
		return &sample->chains[URS_CONTEXT_USER];
	default:
		return NULL;
	}
}

void urs_perf_parse_chain(struct urs_cursor *cursor, struct urs_sample *sample,
			  struct urs_perf_extras *extras)
{
	u64 count = urs_cursor_u64(cursor);
	const u64 *words = urs_cursor_take_array(cursor, count, sizeof(u64));
	struct urs_chain *chain = NULL;

	if (words && count >= 2 && words[count - 2] == CONTEXT_USER_DEFERRED) {
		extras->cookie = words[count - 1];
		count -= 2;
	}
	for (u64 i = 0; words && i < count; i++) {
		if (words[i] >= (u64)PERF_CONTEXT_MAX) {
			chain = chain_of(sample, words[i]);
			if (chain)
				*chain = (struct urs_chain){ &words[i + 1] };
		} else if (chain) {
			chain->count++;
		}
	}
}

/* Makes the ip a chain of one frame, if the sample has none in that mode. */
static void chain_from_ip(struct parser *parser, const u64 *ip)
{
	struct urs_chain *chain = NULL;

	if (parser->cpu_mode == PERF_RECORD_MISC_KERNEL)
		chain = &parser->sample->chains[URS_CONTEXT_KERNEL];
	else if (parser->cpu_mode == PERF_RECORD_MISC_USER)
		chain = &parser->sample->chains[URS_CONTEXT_USER];
	if (ip && chain && !chain->count)
		*chain = (struct urs_chain){ ip, 1 };
}

/* Two counts and two sizes, then the vector and the predicate registers. */
static void skip_simd_regs(struct urs_cursor *body)
{
	u64 sizes[4];

	urs_cursor_read(body, sizes, sizeof(sizes));
	urs_cursor_take_array(body, sizes[0] * sizes[1] + sizes[2] * sizes[3],
			      sizeof(u64));
}

/* Returns whether the sample has these registers. */
static bool parse_regs(struct parser *parser, u64 mask, struct urs_regs *regs)
{
	u64 flags = urs_cursor_u64(parser->body),
	    abi = flags & ~(u64)REGS_ABI_SIMD;

	if (abi > PERF_SAMPLE_REGS_ABI_64)
		urs_cursor_fail(parser->body);
	if (abi)
		urs_regs_read(parser->body, mask,
			      abi == PERF_SAMPLE_REGS_ABI_32 ?
				      urs_machine_compat(parser->machine) :
				      parser->machine,
			      regs);
	if (flags & REGS_ABI_SIMD)
		skip_simd_regs(parser->body);
	return abi;
}

/* From an NMI in kernel mode, x86 reports the registers it distrusts as -1. */
static void forget_unsaved_regs(struct urs_regs *regs)
{
	static const u8 unsaved[] = { URS_X86_BX, URS_X86_R12, URS_X86_R13,
				      URS_X86_R14, URS_X86_R15 };

	if (regs->machine != URS_MACHINE_X86_64)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(unsaved); i++)
		if (regs->value[unsaved[i]] != UINT64_MAX)
			return;
	for (size_t i = 0; i < ARRAY_SIZE(unsaved); i++)
		regs->valid &= ~BIT_ULL(unsaved[i]);
}

static void parse_stack(struct parser *parser)
{
	struct urs_user_state *user = &parser->sample->user;
	u8 sp = urs_machines[user->regs.machine].sp;
	u64 capacity = urs_cursor_u64(parser->body);
	const u8 *bytes = urs_cursor_take(parser->body, capacity);
	u64 size = capacity ? urs_cursor_u64(parser->body) : 0;

	if (size > capacity)
		urs_cursor_fail(parser->body);
	if (!size || !urs_regs_have(&user->regs, sp))
		return;
	user->nr_windows = 1;
	user->windows[0] = (struct urs_window){
		.start = user->regs.value[sp],
		.size = urs_min(size, ~user->regs.value[sp]),
		.bytes = bytes,
		.cut = size == capacity,
		.ends_at_hole = size < capacity,
	};
}

static enum urs_end reason_for_no_user(const struct parser *parser)
{
	const struct urs_sample *sample = parser->sample;

	if (parser->cpu_mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    parser->cpu_mode == PERF_RECORD_MISC_GUEST_USER)
		return URS_END_GUEST;
	if (!has(parser, PERF_SAMPLE_STACK_USER) &&
	    sample->chains[URS_CONTEXT_USER].count)
		return URS_END_FRAME_POINTERS;
	if (!sample->user.regs.valid)
		return URS_END_NO_USER_REGS;
	/* During exec, the stack pointer is still that of the old program. */
	if (!sample->user.nr_windows &&
	    parser->cpu_mode != PERF_RECORD_MISC_USER)
		return URS_END_STACK_HOLE;
	return URS_END_ROOT;
}

static void parse_user_side(struct parser *parser)
{
	struct urs_sample *sample = parser->sample;

	if (has(parser, PERF_SAMPLE_REGS_USER) &&
	    parse_regs(parser, parser->attr->sample_regs_user,
		       &sample->user.regs) &&
	    parser->cpu_mode != PERF_RECORD_MISC_USER)
		forget_unsaved_regs(&sample->user.regs);
	if (has(parser, PERF_SAMPLE_STACK_USER))
		parse_stack(parser);
	sample->no_user = reason_for_no_user(parser);
}

static void parse_tail(struct parser *parser)
{
	skip_words(parser, PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT |
				   PERF_SAMPLE_DATA_SRC |
				   PERF_SAMPLE_TRANSACTION);
	if (has(parser, PERF_SAMPLE_REGS_INTR))
		parse_regs(parser, parser->attr->sample_regs_intr,
			   &parser->sample->interrupted);
	skip_words(parser, PERF_SAMPLE_PHYS_ADDR);
	if (has(parser, PERF_SAMPLE_CGROUP))
		parser->sample->cgroup = urs_cursor_u64(parser->body);
}

/* For samples without a period. The kernel gives a clock a fixed one. */
static u64 default_period(const struct perf_event_attr *attr)
{
	if (!attr->freq)
		return attr->sample_period ?: 1;
	if (attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config <= PERF_COUNT_SW_TASK_CLOCK && attr->sample_freq)
		return NSEC_PER_SEC / attr->sample_freq;
	return 1;
}

int urs_perf_parse_sample(const struct urs_perf_layout *layout,
			  const struct perf_event_header *header,
			  struct urs_record *record,
			  struct urs_perf_extras *extras)
{
	struct urs_cursor cursor = urs_perf_body(header), *body = &cursor;
	struct urs_sample *sample = &record->sample;
	struct parser parser = { &layout->attr,
				 layout->machine,
				 header->misc & PERF_RECORD_MISC_CPUMODE_MASK,
				 body,
				 sample,
				 extras };

	*extras = (struct urs_perf_extras){};
	record->type = URS_RECORD_SAMPLE;
	*sample = (struct urs_sample){
		.event = layout->event,
		.count = 1,
		.exact = header->misc & PERF_RECORD_MISC_EXACT_IP,
	};
	skip_words(&parser, PERF_SAMPLE_IDENTIFIER);
	if (has(&parser, PERF_SAMPLE_IP))
		extras->ip = urs_cursor_take(body, sizeof(u64));
	if (has(&parser, PERF_SAMPLE_TID)) {
		record->pid = urs_cursor_u32(body);
		record->tid = urs_cursor_u32(body);
		sample->user.tid = record->tid;
	}
	skip_words(&parser, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
				    PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
	if (has(&parser, PERF_SAMPLE_CPU))
		record->cpu = (u32)urs_cursor_u64(body);
	sample->period = has(&parser, PERF_SAMPLE_PERIOD) ?
				 urs_cursor_u64(body) :
				 default_period(&layout->attr);
	if (has(&parser, PERF_SAMPLE_READ))
		parse_counters(&parser);
	if (has(&parser, PERF_SAMPLE_CALLCHAIN))
		urs_perf_parse_chain(body, sample, extras);
	chain_from_ip(&parser, extras->ip);
	if (has(&parser, PERF_SAMPLE_RAW))
		parse_raw(&parser);
	if (has(&parser, PERF_SAMPLE_BRANCH_STACK))
		parse_branches(&parser);
	parse_user_side(&parser);
	parse_tail(&parser);
	return body->failed ? -EBADMSG : 0;
}
