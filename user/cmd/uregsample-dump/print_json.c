// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample-dump/print.h"

static void print_frame(struct urs_dump_printer *printer,
			const struct urs_printed_frame *frame)
{
	struct urs_json *json = printer->json;

	urs_json_open_object(json, NULL);
	urs_json_hex(json, "ip", frame->ip);
	urs_json_string(json, "symbol", frame->symbol);
	urs_json_string(json, "file", frame->file);
	urs_json_hex(json, "address", frame->address);
	if (frame->source) {
		urs_json_string(json, "source", frame->source);
		urs_json_u64(json, "line", frame->line);
	}
	if (frame->flags & URS_LOCATION_INLINED)
		urs_json_bool(json, "inlined", true);
	if (frame->flags & URS_LOCATION_GUESSED)
		urs_json_bool(json, "guessed", true);
	urs_json_close_object(json);
}

static void print_frames(struct urs_dump_printer *printer, const char *key,
			 const struct urs_unwound_sample *unwound,
			 enum urs_context context)
{
	urs_json_open_array(printer->json, key);
	urs_print_frames(printer, unwound, context, print_frame);
	urs_json_close_array(printer->json);
}

static void print_regs(struct urs_json *json, const char *key,
		       const struct urs_regs *regs)
{
	urs_json_open_object(json, key);
	for (unsigned int reg = 0; reg < URS_REGS_MAX; reg++)
		if (urs_regs_have(regs, reg))
			urs_json_hex(json,
				     urs_machines[regs->machine].reg_names[reg],
				     regs->value[reg]);
	urs_json_close_object(json);
}

static void print_words(struct urs_json *json, const char *key,
			const u64 *words, size_t count)
{
	urs_json_open_array(json, key);
	for (size_t i = 0; i < count; i++)
		urs_json_hex(json, NULL, words[i]);
	urs_json_close_array(json);
}

static void print_flag(struct urs_json *json, const char *key, bool is_set)
{
	if (is_set)
		urs_json_bool(json, key, true);
}

static void print_windows(struct urs_json *json,
			  const struct urs_sample *sample)
{
	const struct urs_user_state *user = &sample->user;

	urs_json_open_array(json, "stack");
	for (u32 i = 0; i < user->nr_windows; i++) {
		urs_json_open_object(json, NULL);
		urs_json_hex(json, "start", user->windows[i].start);
		urs_json_u64(json, "size", user->windows[i].size);
		urs_json_u64(json, "holes", user->windows[i].nr_holes);
		print_flag(json, "cut", user->windows[i].cut);
		print_flag(json, "top_unknown", user->windows[i].top_unknown);
		print_flag(json, "altstack", !i && sample->on_altstack);
		urs_json_close_object(json);
	}
	urs_json_close_array(json);
}

static void print_walk(struct urs_json *json,
		       const struct urs_recipe_walk *walk)
{
	if (!walk->end)
		return;
	urs_json_open_object(json, "walk");
	urs_json_string(json, "end", urs_recipe_end_name(walk->end));
	print_words(json, "words", walk->words, walk->count);
	urs_json_close_object(json);
}

static void print_all_regs(struct urs_json *json,
			   const struct urs_sample *sample)
{
	const struct urs_regs *regs = &sample->user.regs;

	if (regs->valid)
		urs_json_u64(json, "abi",
			     8ULL * urs_machines[regs->machine].word_size);
	else
		urs_json_string(json, "abi", NULL);
	urs_json_bool(json, "compat", sample->compat_syscall);
	if (sample->user.in_syscall)
		urs_json_s64(json, "syscall", sample->syscall);
	else
		urs_json_string(json, "syscall", NULL);
	print_regs(json, "regs", regs);
	if (sample->interrupted.valid)
		print_regs(json, "interrupted_regs", &sample->interrupted);
	if (sample->precise.valid)
		print_regs(json, "precise_regs", &sample->precise);
	print_flag(json, "exact", sample->exact);
	if (sample->user.pointer_auth_mask)
		urs_json_hex(json, "pointer_auth_mask",
			     sample->user.pointer_auth_mask);
}

static void print_sample(struct urs_dump_printer *printer,
			 const struct urs_sample *sample,
			 const struct urs_unwound_sample *unwound)
{
	const struct urs_event_info *event =
		&printer->info->events[sample->event];
	struct urs_json *json = printer->json;

	urs_json_string(json, "comm", unwound->comm);
	urs_json_string(json, "event", event->name);
	urs_json_u64(json, "period", sample->period);
	urs_json_u64(json, "count", sample->count);
	if (event->kind == URS_EVENT_OFF_CPU)
		urs_json_bool(json, "preempted", sample->preempted);
	print_flag(json, "waker", sample->is_waker);
	print_flag(json, "scaled", sample->scaled);
	print_flag(json, "guest", sample->guest);
	print_flag(json, "kernel_chain_cut", sample->kernel_chain_cut);
	print_all_regs(json, sample);
	if (unwound->arguments)
		print_words(json, "args", unwound->arguments->value,
			    unwound->arguments->count);
	urs_json_open_object(json, "chain");
	for (int i = 0; i < URS_CONTEXT_COUNT; i++)
		print_words(json, urs_context_name(i),
			    sample->chains[i].addresses,
			    sample->chains[i].count);
	urs_json_close_object(json);
	print_windows(json, sample);
	print_walk(json, &sample->user.walk);
	print_frames(printer, "kernel_frames", unwound, URS_CONTEXT_KERNEL);
	print_frames(printer, "frames", unwound, URS_CONTEXT_USER);
	urs_json_string(json, "end", urs_end_describe(unwound->end)->name);
}

static void print_lost(struct urs_dump_printer *printer,
		       const struct urs_record *record)
{
	struct urs_json *json = printer->json;
	const u64 *lost = record->lost;
	u64 total = 0;

	urs_json_open_object(json, "causes");
	for (int loss = 0; loss < URS_LOSS_COUNT; loss++) {
		if (lost[loss])
			urs_json_u64(json, urs_loss_name(loss), lost[loss]);
		total += lost[loss];
	}
	urs_json_close_object(json);
	urs_json_u64(json, "lost", total);
	urs_json_u64(json, "switch_ins", record->lost_switch_ins);
	urs_json_open_object(json, "weights");
	for (size_t i = 0; i < ARRAY_SIZE(record->lost_weights); i++) {
		const struct urs_lost_weight *each = &record->lost_weights[i];

		if (each->weight)
			urs_json_u64(json,
				     printer->info->events[each->event].name,
				     each->weight);
	}
	urs_json_close_object(json);
}

void urs_print_json(struct urs_dump_printer *printer,
		    const struct urs_record *record,
		    const struct urs_unwound_sample *unwound)
{
	static const char *const types[] = {
		[URS_RECORD_SAMPLE] = "sample",
		[URS_RECORD_SWITCH_IN] = "switch-in",
		[URS_RECORD_LOST] = "lost",
		[URS_RECORD_THROTTLE] = "throttle",
		[URS_RECORD_WAKEUP] = "wakeup",
	};
	struct urs_json *json = printer->json;

	urs_json_open_object(json, NULL);
	urs_json_string(json, "type", types[record->type]);
	urs_json_u64(json, "time", record->time);
	if (record->cpu == URS_NO_CPU)
		urs_json_string(json, "cpu", NULL);
	else
		urs_json_u64(json, "cpu", record->cpu);
	if (record->type == URS_RECORD_LOST) {
		print_lost(printer, record);
	} else if (record->type == URS_RECORD_THROTTLE) {
		urs_json_string(json, "reason",
				urs_throttle_name(record->throttle.reason));
		urs_json_string(
			json, "event",
			printer->info->events[record->throttle.event].name);
		if (record->throttle.divisor)
			urs_json_u64(json, "divisor", record->throttle.divisor);
	} else {
		urs_json_u64(json, "pid", record->pid);
		urs_json_u64(json, "tid", record->tid);
	}
	if (record->type == URS_RECORD_SWITCH_IN && record->woken) {
		urs_json_u64(json, "woken", record->woken);
		if (record->blocked_count != 1)
			urs_json_u64(json, "blocked_count",
				     record->blocked_count);
	}
	if (record->type == URS_RECORD_SWITCH_IN && record->delay)
		urs_json_u64(json, "delay", record->delay);
	if (record->type == URS_RECORD_WAKEUP)
		urs_json_u64(json, "waker_time", record->waker_time);
	if (unwound)
		print_sample(printer, &record->sample, unwound);
	urs_json_close_object(json);
	urs_json_end_line(json);
}
