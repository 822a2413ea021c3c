// SPDX-License-Identifier: GPL-2.0
#include "source/device/record.h"

#include <elf.h>
#include <errno.h>
#include <linux/perf_event.h>

#include "base/error.h"
#include "base/vec.h"
#include "model/regs_reader.h"
#include "source/device/stack_decoder.h"
#include "source/device/walk_decoder.h"
#include "source/events/spec.h"

_Static_assert(URS_WINDOWS_MAX >= UREGSAMPLE_MAX_WINDOWS,
	       "every window must fit");
_Static_assert(sizeof(struct urs_return_probe) ==
		       sizeof(struct uregsample_return_probe),
	       "return probes are used in place");

#define IDS_OF_A_SLOT BIT_ULL(33)

struct urs_ring_parser {
	enum urs_machine machine;
	u64 first_window_id; /* each slot of each ring has ids of its own */
	u64 pointer_auth_mask;
	u32 event;
	u32 off_cpu_event;
	struct urs_stack_decoder *decoder;
	struct urs_walk_decoder walks;
	URS_VEC(struct urs_range) holes[URS_WINDOWS_MAX];
};

static enum urs_machine machine_of(const struct uregsample_info *info)
{
	return info->machine == EM_AARCH64 ? URS_MACHINE_ARM64 :
					     URS_MACHINE_X86_64;
}

struct urs_ring_parser *urs_ring_parser_new(const struct uregsample_info *info,
					    u32 first_event)
{
	struct urs_ring_parser *parser = urs_new(struct urs_ring_parser);
	static u64 last_window_id;

	parser->first_window_id = __atomic_add_fetch(
		&last_window_id, UREGSAMPLE_MAX_SLOTS * IDS_OF_A_SLOT,
		__ATOMIC_RELAXED);
	parser->machine = machine_of(info);
	parser->pointer_auth_mask = info->pointer_auth_mask;
	parser->event = first_event;
	parser->off_cpu_event =
		first_event + (info->event != UREGSAMPLE_EVENT_NONE);
	parser->decoder = urs_need(urs_stack_decoder_new());
	return parser;
}

void urs_ring_parser_free(struct urs_ring_parser *parser)
{
	if (!parser)
		return;
	urs_stack_decoder_free(parser->decoder);
	urs_walk_decoder_clear(&parser->walks);
	for (int i = 0; i < URS_WINDOWS_MAX; i++)
		urs_vec_free(&parser->holes[i]);
	free(parser);
}

static u32 event_of(const struct urs_ring_parser *parser, u32 kind)
{
	if (kind == UREGSAMPLE_KIND_OFF_CPU || kind == UREGSAMPLE_KIND_WAKER)
		return parser->off_cpu_event;
	return parser->event;
}

static enum urs_end reason_for_no_user(const struct uregsample_sample *raw)
{
	switch (raw->user) {
	case UREGSAMPLE_USER_PRESENT:
		return URS_END_ROOT;
	case UREGSAMPLE_USER_IDLE:
	case UREGSAMPLE_USER_KERNEL_THREAD:
	case UREGSAMPLE_USER_INTERRUPT:
		return URS_END_KERNEL_THREAD;
	case UREGSAMPLE_USER_IO_WORKER:
		return URS_END_IO_WORKER;
	case UREGSAMPLE_USER_EXEC:
		return URS_END_EXEC;
	case UREGSAMPLE_USER_EXIT:
		return URS_END_EXIT;
	default:
		return URS_END_NO_USER_REGS;
	}
}

static void parse_regs(struct urs_cursor *body, bool present,
		       enum urs_machine machine, struct urs_regs *regs)
{
	urs_regs_read(body, present ? urs_cursor_u64(body) : 0, machine, regs);
}

static void parse_all_regs(const struct urs_ring_parser *parser,
			   const struct uregsample_sample *raw,
			   struct urs_cursor *body, struct urs_sample *sample)
{
	enum urs_machine user = raw->abi == UREGSAMPLE_ABI_32 ?
					urs_machine_compat(parser->machine) :
					parser->machine;
	enum urs_machine running =
		raw->flags & UREGSAMPLE_SAMPLE_KERNEL ? parser->machine : user;

	parse_regs(body, raw->flags & UREGSAMPLE_SAMPLE_USER_REGS, user,
		   &sample->user.regs);
	parse_regs(body, raw->flags & UREGSAMPLE_SAMPLE_INTERRUPTED_REGS,
		   running, &sample->interrupted);
	parse_regs(body, raw->flags & UREGSAMPLE_SAMPLE_PRECISE_REGS, running,
		   &sample->precise);
}

/* A delta whose base is missing gives no windows, and is not an error. */
static int parse_windows(struct urs_ring_parser *parser, u32 count,
			 const struct urs_cursor *body,
			 struct urs_sample *sample)
{
	struct urs_user_state *user = &sample->user;
	struct urs_decoded_window decoded[UREGSAMPLE_MAX_WINDOWS];
	int error = urs_stack_decode(parser->decoder, body->at,
				     urs_cursor_left(body), count, decoded);

	user->walk = (struct urs_recipe_walk){};
	if (!error && count &&
	    (decoded[count - 1].flags & UREGSAMPLE_WINDOW_WALK)) {
		count--;
		error = urs_walk_decode(&parser->walks, decoded[count].bytes,
					decoded[count].size, &user->walk);
	}
	/* The lost windows may have given a name's number to another. */
	if (error)
		urs_walk_decoder_clear(&parser->walks);
	user->nr_windows = error ? 0 : count;
	sample->on_altstack = user->nr_windows &&
			      (decoded[0].flags & UREGSAMPLE_WINDOW_ALTSTACK);
	for (u32 i = 0; i < user->nr_windows; i++) {
		const struct urs_decoded_window *window = &decoded[i];

		parser->holes[i].count = 0;
		for (u32 h = 0; h < window->hole_count; h++) {
			u64 start = window->start + window->holes[h].offset;

			*urs_vec_push(&parser->holes[i]) = (struct urs_range){
				start, start + window->holes[h].size
			};
		}
		user->windows[i] = (struct urs_window){
			.start = window->start,
			.size = window->size,
			.bytes = window->bytes,
			.holes = parser->holes[i].items,
			.nr_holes = window->hole_count,
			.cut = window->flags & UREGSAMPLE_WINDOW_CUT,
			.top_unknown = window->flags &
				       UREGSAMPLE_WINDOW_TOP_UNKNOWN,
			.id = parser->first_window_id +
			      window->slot * IDS_OF_A_SLOT + window->sequence,
			.unchanged_from = window->start + window->kept_from,
		};
	}
	return error == -EBADMSG ? error : 0;
}

/* They follow the windows, which @body starts with. */
static void parse_return_probes(const struct uregsample_sample *raw,
				struct urs_cursor *body,
				struct urs_user_state *user)
{
	u64 count;

	user->nr_return_probes = 0;
	if (!(raw->flags & UREGSAMPLE_SAMPLE_RETURN_PROBES))
		return;
	for (u32 i = 0; i < raw->window_count; i++) {
		struct uregsample_window window;

		urs_cursor_read(body, &window, sizeof(window));
		urs_cursor_take(body, window.encoded_size);
	}
	count = urs_cursor_u64(body);
	user->return_probes = urs_cursor_take_array(
		body, count, sizeof(*user->return_probes));
	if (user->return_probes)
		user->nr_return_probes = count;
}

/* At its return, a function has the frame that it was entered with. */
static void parse_allocation(const struct uregsample_allocation *raw,
			     struct urs_sample *sample)
{
	struct urs_regs *regs = &sample->user.regs;

	sample->allocation = (struct urs_allocation){};
	if (!raw)
		return;
	sample->allocation = (struct urs_allocation){
		raw->id, raw->size, raw->period,
		raw->flags & UREGSAMPLE_ALLOCATION_MAPPING
	};
	regs->value[urs_machines[regs->machine].ip] = raw->function;
}

static void parse_free(struct urs_cursor *body, struct urs_record *record)
{
	struct uregsample_free raw;

	urs_cursor_read(body, &raw, sizeof(raw));
	record->freed = (struct urs_free){ record->time, raw.id, raw.size };
	if (raw.cause == UREGSAMPLE_FREE_EXIT)
		record->freed.cause = URS_FREE_EXIT;
}

static void parse_sample(struct urs_ring_parser *parser,
			 struct urs_cursor *body, struct urs_record *record)
{
	const struct uregsample_sample *raw =
		urs_cursor_take(body, sizeof(*raw));
	const struct uregsample_allocation *allocation = NULL;
	struct urs_sample *sample = &record->sample;

	if (!raw)
		return;
	record->pid = raw->pid;
	record->tid = raw->tid;
	sample->user.tid = raw->tid;
	sample->event = event_of(parser, raw->kind);
	memcpy(sample->comm, raw->comm, URS_COMM_SIZE - 1);
	sample->comm[URS_COMM_SIZE - 1] = '\0';
	if (raw->user == UREGSAMPLE_USER_INTERRUPT)
		strcpy(sample->comm, "interrupt");
	sample->is_waker = raw->kind == UREGSAMPLE_KIND_WAKER;
	sample->period = raw->period;
	sample->count = raw->count;
	sample->cgroup = raw->cgroup;
	sample->no_user = reason_for_no_user(raw);
	sample->user.in_syscall = raw->syscall >= 0;
	sample->syscall = raw->syscall;
	sample->compat_syscall = raw->flags & UREGSAMPLE_SAMPLE_COMPAT;
	sample->exact = raw->flags & UREGSAMPLE_SAMPLE_EXACT;
	sample->preempted = raw->flags & UREGSAMPLE_SAMPLE_PREEMPTED;
	sample->guest = raw->flags & UREGSAMPLE_SAMPLE_GUEST;
	sample->kernel_chain_cut = raw->flags & UREGSAMPLE_SAMPLE_CHAIN_CUT;
	sample->scaled = raw->flags & UREGSAMPLE_SAMPLE_SCALED;
	sample->user.pointer_auth_mask =
		raw->abi == UREGSAMPLE_ABI_64 ? parser->pointer_auth_mask : 0;
	if (raw->flags & UREGSAMPLE_SAMPLE_ALLOCATION)
		allocation = urs_cursor_take(body, sizeof(*allocation));
	parse_all_regs(parser, raw, body, sample);
	parse_allocation(allocation, sample);
	for (int i = 0; i < URS_CONTEXT_COUNT; i++)
		sample->chains[i] = (struct urs_chain){
			urs_cursor_take_array(body, raw->chain[i], sizeof(u64)),
			raw->chain[i],
		};
	if (!body->failed &&
	    parse_windows(parser, raw->window_count, body, sample))
		urs_cursor_fail(body);
	parse_return_probes(raw, body, &sample->user);
}

/* Older captures have a shorter form of some records. The rest reads as 0. */
static void read_growing(struct urs_cursor *body, void *raw, size_t first_size,
			 size_t size)
{
	memset(raw, 0, size);
	urs_cursor_read(body, raw,
			urs_max(first_size,
				urs_min(size, urs_cursor_left(body))));
}

static void parse_switch_in(struct urs_cursor *body, struct urs_record *record)
{
	struct uregsample_switch_in raw;

	read_growing(body, &raw, UREGSAMPLE_SWITCH_IN_SIZE_VER0, sizeof(raw));
	record->pid = raw.pid;
	record->tid = raw.tid;
	record->woken = raw.woken;
	record->delay = urs_min(raw.delay, record->time);
	record->blocked_count = record->size < sizeof(raw) ? 1 :
							     raw.blocked_count;
}

static void parse_wakeup(struct urs_cursor *body, struct urs_record *record)
{
	struct uregsample_wakeup raw;

	urs_cursor_read(body, &raw, sizeof(raw));
	record->pid = raw.pid;
	record->tid = raw.tid;
	record->waker_time = raw.waker_time;
}

static void parse_lost(const struct urs_ring_parser *parser,
		       struct urs_cursor *body, struct urs_record *record)
{
	struct uregsample_lost raw;

	read_growing(body, &raw, UREGSAMPLE_LOST_SIZE_VER0, sizeof(raw));
	record->lost_switch_ins = raw.switch_ins;
	record->lost_weights[0] =
		(struct urs_lost_weight){ parser->event, raw.period };
	record->lost_weights[1] =
		(struct urs_lost_weight){ parser->off_cpu_event, raw.wait_ns };
	memset(record->lost, 0, sizeof(record->lost));
	for (int cause = 0; cause < UREGSAMPLE_LOSS_CAUSES; cause++) {
		enum urs_loss loss = URS_LOSS_OTHER;

		if (cause == UREGSAMPLE_LOSS_RING_FULL)
			loss = URS_LOSS_RING_FULL;
		else if (cause == UREGSAMPLE_LOSS_OVERRUN)
			loss = URS_LOSS_BUSY;
		record->lost[loss] += raw.samples[cause];
	}
}

static void parse_rate(const struct urs_ring_parser *parser,
		       struct urs_cursor *body, struct urs_record *record)
{
	struct uregsample_rate raw;

	urs_cursor_read(body, &raw, sizeof(raw));
	record->throttle.event = event_of(parser, raw.kind);
	record->throttle.divisor = raw.divisor;
	if (raw.reason == UREGSAMPLE_RATE_RECOVERED)
		record->throttle.reason = URS_THROTTLE_RECOVERED;
	else if (raw.reason == UREGSAMPLE_RATE_MAX_RATE)
		record->throttle.reason = URS_THROTTLE_MAX_RATE;
	else if (raw.reason == UREGSAMPLE_RATE_RING_FULL)
		record->throttle.reason = URS_THROTTLE_RING_FULL;
	else
		record->throttle.reason = URS_THROTTLE_CPU_BUDGET;
}

int urs_ring_parse(struct urs_ring_parser *parser,
		   const struct uregsample_header *header,
		   struct urs_record *record)
{
	struct urs_cursor body = urs_cursor_over(header, header->size);

	record->size = header->size;
	record->cpu = header->cpu;
	record->time = header->time;
	record->pid = 0;
	record->tid = 0;
	switch (header->type) {
	case UREGSAMPLE_RECORD_SAMPLE:
		record->type = URS_RECORD_SAMPLE;
		parse_sample(parser, &body, record);
		break;
	case UREGSAMPLE_RECORD_SWITCH_IN:
		record->type = URS_RECORD_SWITCH_IN;
		parse_switch_in(&body, record);
		break;
	case UREGSAMPLE_RECORD_WAKEUP:
		record->type = URS_RECORD_WAKEUP;
		parse_wakeup(&body, record);
		break;
	case UREGSAMPLE_RECORD_LOST:
		record->type = URS_RECORD_LOST;
		parse_lost(parser, &body, record);
		break;
	case UREGSAMPLE_RECORD_FREE:
		record->type = URS_RECORD_FREE;
		parse_free(&body, record);
		break;
	case UREGSAMPLE_RECORD_THROTTLE:
		record->type = URS_RECORD_THROTTLE;
		record->throttle.reason = URS_THROTTLE_KERNEL;
		record->throttle.event = parser->event;
		record->throttle.divisor = 0;
		break;
	case UREGSAMPLE_RECORD_RATE:
		record->type = URS_RECORD_THROTTLE;
		parse_rate(parser, &body, record);
		break;
	default:
		return 0;
	}
	return body.failed ? -EBADMSG : 1;
}

static void describe_event(const struct uregsample_info *session,
			   struct urs_event_info *event)
{
	struct urs_event_spec spec = { PERF_TYPE_RAW, session->event_config };

	if (session->event == UREGSAMPLE_EVENT_HARDWARE)
		spec.type = PERF_TYPE_HARDWARE;
	else if (session->event == UREGSAMPLE_EVENT_SOFTWARE)
		spec.type = PERF_TYPE_SOFTWARE;
	else if (session->event == UREGSAMPLE_EVENT_CACHE)
		spec.type = PERF_TYPE_HW_CACHE;
	else if (session->event == UREGSAMPLE_EVENT_TRACEPOINT)
		spec.type = PERF_TYPE_TRACEPOINT;
	else if (session->event == UREGSAMPLE_EVENT_PMU)
		spec.type = session->pmu_type;
	if (session->event == UREGSAMPLE_EVENT_FUNCTION)
		*event = (struct urs_event_info){ "calls", URS_UNIT_CALLS,
						  .kind = URS_EVENT_FUNCTION };
	else
		urs_event_spec_describe(&spec, event);
	event->frequency = session->frequency;
	event->period = session->period;
}

int urs_device_check_abi(const struct uregsample_info *session)
{
	if (session->abi_version != UREGSAMPLE_ABI_VERSION)
		return urs_fail(
			-EPROTO,
			"the module speaks ABI %u and this tool ABI %u: install matching versions",
			session->abi_version, UREGSAMPLE_ABI_VERSION);
	if (session->machine != EM_X86_64 && session->machine != EM_AARCH64)
		return urs_fail(-EPROTO, "ELF machine %u is not supported",
				session->machine);
	return 0;
}

int urs_device_describe(const struct uregsample_info *session,
			struct urs_source_info *info)
{
	int error = urs_device_check_abi(session);

	if (error)
		return error;
	if ((session->flags & UREGSAMPLE_INFO_KERNEL_HIDDEN) &&
	    !info->nr_events &&
	    !(session->config_flags & UREGSAMPLE_CONFIG_USER_ONLY))
		urs_warn(
			"kernel frames are left out, as the kernel hides its addresses: record as root, with kernel.kptr_restrict below 2 and no confidentiality lockdown");
	info->machine = machine_of(session);
	info->limits = (struct urs_source_limits){
		.stack_size = session->stack_size,
		.ring_size = session->ring_size,
		.max_frequency = session->max_frequency,
		.max_rate = session->max_rate ?: info->limits.max_rate,
		.cpu_budget = session->cpu_budget ? session->cpu_budget / 10.0 :
						    info->limits.cpu_budget,
	};
	if (session->event == UREGSAMPLE_EVENT_HEAP)
		urs_heap_describe_events(session->period, info);
	else if (session->event != UREGSAMPLE_EVENT_NONE)
		describe_event(session, &info->events[info->nr_events++]);
	if (session->config_flags & UREGSAMPLE_CONFIG_OFF_CPU)
		info->events[info->nr_events++] =
			(struct urs_event_info){ "off-cpu", URS_UNIT_OFF_CPU_NS,
						 .kind = URS_EVENT_OFF_CPU };
	return 0;
}
