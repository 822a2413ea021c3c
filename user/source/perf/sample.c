// SPDX-License-Identifier: GPL-2.0
#include "source/perf/sample.h"

#include <errno.h>

#include "model/regs_reader.h"

/* Newer than the oldest headers that we build with. */
#define BRANCH_COUNTERS (1U << 19)
#define SAMPLE_WEIGHT_STRUCT (1U << 24)

struct parser {
	const struct perf_event_attr *attr;
	enum urs_machine machine;
	u16 cpu_mode;
	struct urs_cursor *body;
	struct urs_sample *sample;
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

static void skip_counter_values(struct parser *parser)
{
	u64 format = parser->attr->read_format;
	u64 count = format & PERF_FORMAT_GROUP ? urs_cursor_u64(parser->body) :
						 1;
	int times =
		__builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					       PERF_FORMAT_TOTAL_TIME_RUNNING));
	int words = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID |
						       URS_PERF_FORMAT_LOST));

	urs_cursor_take_array(parser->body, times, sizeof(u64));
	urs_cursor_take_array(parser->body, count, words * sizeof(u64));
}

static void skip_branches(struct parser *parser)
{
	u64 type = parser->attr->branch_sample_type;
	u64 count = urs_cursor_u64(parser->body);

	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		urs_cursor_u64(parser->body);
	urs_cursor_take_array(parser->body, count,
			      (type & BRANCH_COUNTERS ? 4 : 3) * sizeof(u64));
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

static void parse_chain(struct parser *parser)
{
	u64 count = urs_cursor_u64(parser->body);
	const u64 *words =
		urs_cursor_take_array(parser->body, count, sizeof(u64));
	struct urs_chain *chain = NULL;

	for (u64 i = 0; words && i < count; i++) {
		if (words[i] >= (u64)PERF_CONTEXT_MAX) {
			chain = chain_of(parser->sample, words[i]);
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

/* Returns whether the sample has these registers. */
static bool parse_regs(struct parser *parser, u64 mask, struct urs_regs *regs)
{
	u64 abi = urs_cursor_u64(parser->body);

	if (abi)
		urs_regs_read(parser->body, mask,
			      abi == PERF_SAMPLE_REGS_ABI_32 ?
				      urs_machine_compat(parser->machine) :
				      parser->machine,
			      regs);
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

int urs_perf_parse_sample(const struct urs_perf_layout *layout, u16 misc,
			  struct urs_cursor *body, struct urs_record *record)
{
	struct urs_sample *sample = &record->sample;
	struct parser parser = { &layout->attr, layout->machine,
				 misc & PERF_RECORD_MISC_CPUMODE_MASK, body,
				 sample };
	const u64 *ip = NULL;

	*sample = (struct urs_sample){
		.event = layout->event,
		.count = 1,
		.period = layout->attr.freq ? 1 : layout->attr.sample_period,
		.exact = misc & PERF_RECORD_MISC_EXACT_IP,
	};
	skip_words(&parser, PERF_SAMPLE_IDENTIFIER);
	if (has(&parser, PERF_SAMPLE_IP))
		ip = urs_cursor_take(body, sizeof(*ip));
	if (has(&parser, PERF_SAMPLE_TID)) {
		record->pid = urs_cursor_u32(body);
		record->tid = urs_cursor_u32(body);
	}
	skip_words(&parser, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
				    PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
	if (has(&parser, PERF_SAMPLE_CPU))
		record->cpu = (u32)urs_cursor_u64(body);
	if (has(&parser, PERF_SAMPLE_PERIOD))
		sample->period = urs_cursor_u64(body);
	if (has(&parser, PERF_SAMPLE_READ))
		skip_counter_values(&parser);
	if (has(&parser, PERF_SAMPLE_CALLCHAIN))
		parse_chain(&parser);
	chain_from_ip(&parser, ip);
	if (has(&parser, PERF_SAMPLE_RAW))
		urs_cursor_take(body, urs_cursor_u32(body));
	if (has(&parser, PERF_SAMPLE_BRANCH_STACK))
		skip_branches(&parser);
	parse_user_side(&parser);
	parse_tail(&parser);
	return body->failed ? -EBADMSG : 0;
}
