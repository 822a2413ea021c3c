// SPDX-License-Identifier: GPL-2.0
#include "source/device/record.h"

#include <elf.h>
#include <errno.h>
#include <linux/perf_event.h>

#include "base/error.h"
#include "base/vec.h"
#include "model/regs_reader.h"
#include "source/device/stack_decoder.h"
#include "source/event_spec.h"

struct urs_ring_parser {
	enum urs_machine machine;
	u32 off_cpu_event;
	struct urs_stack_decoder *decoder;
	URS_VEC(struct urs_range) holes[URS_WINDOWS_MAX];
};

static enum urs_machine machine_of(const struct uregsample_info *info)
{
	return info->machine == EM_AARCH64 ? URS_MACHINE_ARM64 :
					     URS_MACHINE_X86_64;
}

struct urs_ring_parser *urs_ring_parser_new(const struct uregsample_info *info)
{
	struct urs_ring_parser *parser = urs_new(struct urs_ring_parser);

	parser->machine = machine_of(info);
	parser->off_cpu_event = info->event != UREGSAMPLE_EVENT_NONE;
	parser->decoder = urs_need(urs_stack_decoder_new());
	return parser;
}

void urs_ring_parser_free(struct urs_ring_parser *parser)
{
	if (!parser)
		return;
	urs_stack_decoder_free(parser->decoder);
	for (int i = 0; i < URS_WINDOWS_MAX; i++)
		urs_vec_free(&parser->holes[i]);
	free(parser);
}

static enum urs_end reason_for_no_user(const struct uregsample_sample *raw)
{
	switch (raw->user) {
	case UREGSAMPLE_USER_PRESENT:
		return URS_END_ROOT;
	case UREGSAMPLE_USER_IDLE:
	case UREGSAMPLE_USER_KERNEL_THREAD:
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
			 struct urs_user_state *user)
{
	struct urs_decoded_window decoded[UREGSAMPLE_MAX_WINDOWS];
	int error = urs_stack_decode(parser->decoder, body->at,
				     urs_cursor_left(body), count, decoded);

	user->nr_windows = error ? 0 : count;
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
			.cut = window->flags & (UREGSAMPLE_WINDOW_CUT |
						UREGSAMPLE_WINDOW_TOP_UNKNOWN),
		};
	}
	return error == -EBADMSG ? error : 0;
}

static void parse_sample(struct urs_ring_parser *parser,
			 struct urs_cursor *body, struct urs_record *record)
{
	const struct uregsample_sample *raw =
		urs_cursor_take(body, sizeof(*raw));
	struct urs_sample *sample = &record->sample;

	if (!raw)
		return;
	record->pid = raw->pid;
	record->tid = raw->tid;
	sample->event = raw->kind == UREGSAMPLE_KIND_OFF_CPU ?
				parser->off_cpu_event :
				0;
	memcpy(sample->comm, raw->comm, URS_COMM_SIZE - 1);
	sample->comm[URS_COMM_SIZE - 1] = '\0';
	sample->period = raw->period;
	sample->count = raw->count;
	sample->cgroup = raw->cgroup;
	sample->no_user = reason_for_no_user(raw);
	sample->user.in_syscall = raw->syscall >= 0;
	sample->syscall = raw->syscall;
	sample->compat_syscall = raw->flags & UREGSAMPLE_SAMPLE_COMPAT;
	sample->exact = raw->flags & UREGSAMPLE_SAMPLE_EXACT;
	sample->preempted = raw->flags & UREGSAMPLE_SAMPLE_PREEMPTED;
	parse_all_regs(parser, raw, body, sample);
	for (int i = 0; i < URS_CONTEXT_COUNT; i++)
		sample->chains[i] = (struct urs_chain){
			urs_cursor_take_array(body, raw->chain[i], sizeof(u64)),
			raw->chain[i],
		};
	if (!body->failed &&
	    parse_windows(parser, raw->window_count, body, &sample->user))
		urs_cursor_fail(body);
}

static void parse_switch_in(struct urs_cursor *body, struct urs_record *record)
{
	struct uregsample_switch_in raw;

	urs_cursor_read(body, &raw, sizeof(raw));
	record->pid = raw.pid;
	record->tid = raw.tid;
}

static void parse_lost(struct urs_cursor *body, struct urs_record *record)
{
	struct uregsample_lost raw;

	urs_cursor_read(body, &raw, sizeof(raw));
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

static void parse_rate(struct urs_cursor *body, struct urs_record *record)
{
	struct uregsample_rate raw;

	urs_cursor_read(body, &raw, sizeof(raw));
	record->throttle.divisor = raw.divisor;
	if (raw.reason == UREGSAMPLE_RATE_RECOVERED)
		record->throttle.reason = URS_THROTTLE_RECOVERED;
	else if (raw.reason == UREGSAMPLE_RATE_MAX_RATE)
		record->throttle.reason = URS_THROTTLE_MAX_RATE;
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
	case UREGSAMPLE_RECORD_LOST:
		record->type = URS_RECORD_LOST;
		parse_lost(&body, record);
		break;
	case UREGSAMPLE_RECORD_THROTTLE:
		record->type = URS_RECORD_THROTTLE;
		record->throttle.reason = URS_THROTTLE_KERNEL;
		record->throttle.divisor = 0;
		break;
	case UREGSAMPLE_RECORD_RATE:
		record->type = URS_RECORD_THROTTLE;
		parse_rate(&body, record);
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
	if (session->event == UREGSAMPLE_EVENT_FUNCTION)
		*event = (struct urs_event_info){ "calls", URS_UNIT_CALLS,
						  .kind = URS_EVENT_FUNCTION };
	else
		urs_event_spec_describe(&spec, event);
	event->frequency = session->frequency;
	event->period = session->period;
}

int urs_device_describe(const struct uregsample_info *session,
			struct urs_source_info *info)
{
	if (session->abi_version != UREGSAMPLE_ABI_VERSION)
		return urs_fail(
			-EPROTO,
			"the module speaks ABI %u and this tool ABI %u: install matching versions",
			session->abi_version, UREGSAMPLE_ABI_VERSION);
	if (session->machine != EM_X86_64 && session->machine != EM_AARCH64)
		return urs_fail(-EPROTO, "ELF machine %u is not supported",
				session->machine);
	info->machine = machine_of(session);
	info->nr_events = 0;
	if (session->event != UREGSAMPLE_EVENT_NONE)
		describe_event(session, &info->events[info->nr_events++]);
	if (session->config_flags & UREGSAMPLE_CONFIG_OFF_CPU)
		info->events[info->nr_events++] =
			(struct urs_event_info){ "off-cpu", URS_UNIT_OFF_CPU_NS,
						 .kind = URS_EVENT_OFF_CPU };
	return 0;
}
