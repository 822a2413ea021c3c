// SPDX-License-Identifier: GPL-2.0
#include "base/clock.h"
#include "base/text.h"
#include "cmd/uregsample-dump/print.h"

#define REGS_IN_A_ROW 3

static void put_text(const char *text)
{
	urs_autofree char *clean = urs_text_printable(text);

	fputs(clean, stdout);
}

static void print_frame(struct urs_dump_printer *printer,
			const struct urs_printed_frame *frame)
{
	printf("    %16llx ", frame->ip);
	put_text(frame->symbol ?: "[unknown]");
	if (frame->flags & URS_LOCATION_INLINED)
		fputs(" [inlined]", stdout);
	else if (frame->symbol && frame->ip)
		printf("+0x%llx", frame->offset);
	fputs(" (", stdout);
	put_text(frame->file);
	if (!frame->symbol && frame->address != frame->ip)
		printf("+0x%llx", frame->address);
	putchar(')');
	if (frame->source) {
		putchar(' ');
		put_text(urs_text_basename(frame->source));
		printf(":%u", frame->line);
	}
	puts(frame->flags & URS_LOCATION_GUESSED ? " [guessed]" : "");
}

static void print_regs(const char *title, const struct urs_regs *regs)
{
	const struct urs_machine_info *machine = &urs_machines[regs->machine];
	unsigned int printed = 0;

	if (!regs->valid)
		return;
	printf("  %s (%s):", title, machine->name);
	for (unsigned int reg = 0; reg < URS_REGS_MAX; reg++)
		if (urs_regs_have(regs, reg))
			printf("%s %5s %0*llx",
			       printed++ % REGS_IN_A_ROW ? "" : "\n ",
			       machine->reg_names[reg], 2 * machine->word_size,
			       regs->value[reg]);
	putchar('\n');
}

static void print_heading(const struct urs_dump_printer *printer,
			  const struct urs_sample *sample,
			  const struct urs_unwound_sample *unwound)
{
	put_text(unwound->comm);
	printf(" %u/%u: %llu ", unwound->pid, unwound->tid, sample->period);
	put_text(printer->info->events[sample->event].name);
	if (sample->user.in_syscall)
		printf(", in %ssystem call %d",
		       sample->compat_syscall ? "32-bit " : "",
		       sample->syscall);
	printf("%s%s%s%s\n", sample->is_waker ? ", waker" : "",
	       sample->preempted ? ", preempted" : "",
	       sample->guest ? ", running a guest" : "",
	       sample->scaled ? ", scaled" : "");
	if (!unwound->arguments)
		return;
	fputs("  arguments:", stdout);
	for (u64 i = 0; i < unwound->arguments->count; i++)
		printf(" 0x%llx", unwound->arguments->value[i]);
	putchar('\n');
}

static void print_sample(struct urs_dump_printer *printer,
			 const struct urs_sample *sample,
			 const struct urs_unwound_sample *unwound)
{
	print_heading(printer, sample, unwound);
	print_regs("user registers", &sample->user.regs);
	print_regs("interrupted registers", &sample->interrupted);
	print_regs(sample->exact ? "exact registers" : "precise registers",
		   &sample->precise);
	fputs("  call chain:", stdout);
	for (int i = 0; i < URS_CONTEXT_COUNT; i++)
		printf("%s %s %u", i ? "," : "", urs_context_name(i),
		       sample->chains[i].count);
	putchar('\n');
	if (sample->user.walk.end)
		printf("  walk: %u words, %s\n", sample->user.walk.count,
		       urs_recipe_end_name(sample->user.walk.end));
	urs_print_frames(printer, unwound, URS_CONTEXT_KERNEL, print_frame);
	if (sample->kernel_chain_cut)
		puts("    (more kernel frames)");
	if (unwound->nr_frames > unwound->nr_kernel_frames)
		puts("  user frames:");
	urs_print_frames(printer, unwound, URS_CONTEXT_USER, print_frame);
	printf("  end: %s\n", urs_end_describe(unwound->end)->text);
}

void urs_print_text(struct urs_dump_printer *printer,
		    const struct urs_record *record,
		    const struct urs_unwound_sample *unwound)
{
	printf("%llu.%09llu ", record->time / NSEC_PER_SEC,
	       record->time % NSEC_PER_SEC);
	if (record->cpu != URS_NO_CPU)
		printf("[%03u] ", record->cpu);
	switch (record->type) {
	case URS_RECORD_SAMPLE:
		print_sample(printer, &record->sample, unwound);
		break;
	case URS_RECORD_SWITCH_IN:
		printf("%u/%u runs again", record->pid, record->tid);
		if (record->woken)
			printf(", %llu ns after its wake-up",
			       record->time - record->woken);
		putchar('\n');
		break;
	case URS_RECORD_WAKEUP:
		printf("%u/%u is woken by this CPU's last waker\n", record->pid,
		       record->tid);
		break;
	case URS_RECORD_LOST:
		fputs("lost:", stdout);
		for (int loss = 0; loss < URS_LOSS_COUNT; loss++)
			if (record->lost[loss])
				printf(" %llu %s", record->lost[loss],
				       urs_loss_name(loss));
		if (record->lost_switch_ins)
			printf(" %llu switch-ins", record->lost_switch_ins);
		putchar('\n');
		break;
	case URS_RECORD_THROTTLE:
		printf("throttle: %s",
		       urs_throttle_name(record->throttle.reason));
		if (record->throttle.divisor)
			printf(", now 1 in %u", record->throttle.divisor);
		putchar('\n');
		break;
	case URS_RECORD_FREE: /* only 'uregsample record' samples the heap */
		break;
	}
	putchar('\n');
}
