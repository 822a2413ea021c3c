// SPDX-License-Identifier: GPL-2.0
/*
 * PEBS and IBS. Their drivers hand the overflow handler a copy of the NMI's
 * frame with recorded values written over it. Only the real frame fits the
 * stacks, and perf does not pass it on, so we note it as the NMI begins.
 */
#include <linux/kprobes.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <asm/cpufeature.h>
#include <asm/irq_regs.h>
#include <asm/nmi.h>
#include <asm/unwind.h>

#include "arch/arch.h"
#include "arch/x86/x86.h"
#include "base/error.h"

#define NMI_NAME "uregsample"
/* Adaptive PEBS drops the flags, and no format has segments. */
#define PEBS_REGS (URS_X86_ALL & ~(URS_X86_SEGMENTS | URS_X86_REG(FLAGS)))

/* Stale outside an NMI. */
static DEFINE_PER_CPU(struct pt_regs *, nmi_frame);

static int note_nmi_frame(unsigned int type, struct pt_regs *frame)
{
	this_cpu_write(nmi_frame, frame);
	return NMI_DONE;
}
NOKPROBE_SYMBOL(note_nmi_frame);

int urs_arch_init(void)
{
	urs_x86_regs_init();
	return register_nmi_handler(NMI_LOCAL, note_nmi_frame, NMI_FLAG_FIRST,
				    NMI_NAME);
}

void urs_arch_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, NMI_NAME);
}

/* The irq_work vector does not set get_irq_regs(). */
static struct pt_regs *find_frame_on_stack(void)
{
	struct unwind_state state;
	bool partial;

	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		struct pt_regs *frame = unwind_get_entry_regs(&state, &partial);

		if (frame)
			return partial ? NULL : frame;
	}
	return NULL;
}

/* An NMI leaves get_irq_regs() as it was: NULL, or some outer frame. */
struct pt_regs *urs_arch_interrupt_frame(void)
{
	if (in_nmi())
		return this_cpu_read(nmi_frame);
	return get_irq_regs() ?: find_frame_on_stack();
}

static bool has_ibs(void)
{
	return boot_cpu_has(X86_FEATURE_IBS);
}

u64 urs_x86_precise_supported(void)
{
	if (has_ibs())
		return URS_X86_REG(IP);
	return boot_cpu_has(X86_FEATURE_PEBS) ? PEBS_REGS : 0;
}

int urs_arch_precise_prepare(struct perf_event_attr *attr, u64 mask,
			     struct uregsample_error *error)
{
	if (!urs_x86_precise_supported())
		return urs_refuse(error, -EOPNOTSUPP,
				  "precise: this CPU has neither PEBS nor IBS");
	if (mask & ~urs_x86_precise_supported())
		return urs_refuse(error, -EOPNOTSUPP, "precise: %s",
				  has_ibs() ?
					  "IBS records only the ip" :
					  "PEBS records no flags or segments");

	/* Large PEBS gathers many records and bypasses the overflow handler. */
	attr->watermark = 0;
	attr->wakeup_events = 1;
	if (mask & ~URS_X86_REG(IP)) {
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = mask;
	}
	return 0;
}

bool urs_arch_precise_regs(struct perf_event *event, struct pt_regs *frame,
			   struct urs_reg_set *regs)
{
	bool exact = frame->flags & PERF_EFLAGS_EXACT;

	urs_x86_copy_regs(frame, regs);
	regs->mask = event->attr.sample_regs_intr | URS_X86_REG(IP);
	/* Where IBS has no valid ip, its driver leaves that of the NMI. */
	if (has_ibs() && !exact)
		regs->mask = 0;
	return exact;
}
