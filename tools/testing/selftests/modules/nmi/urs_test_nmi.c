// SPDX-License-Identifier: GPL-2.0
/* For tests only: see the header. It shares no code with uregsample.ko. */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#include "urs_test_nmi.h"

#define GAP_US 100

static char *precise = "";
module_param(precise, charp, 0444);
static char *quirk = "";
module_param(quirk, charp, 0444);

static DEFINE_PER_CPU(struct perf_event *, running);
/* Set from sending an NMI until its handler has begun, and has ended. */
static DEFINE_PER_CPU(bool, expected);
static DEFINE_PER_CPU(bool, unfinished);

static void make_precise(struct perf_event *event, struct pt_regs *frame)
{
	frame->ip = NMI_PRECISE_IP;
	frame->cs = __USER_CS;
	if (event->attr.sample_type & PERF_SAMPLE_REGS_INTR &&
	    event->attr.sample_regs_intr)
		frame->bx = NMI_PRECISE_BX;
	if (event->attr.precise_ip > 1)
		frame->flags |= PERF_EFLAGS_EXACT;
}

static void overflow(struct perf_event *event, struct pt_regs *frame)
{
	void __user *address = u64_to_user_ptr((u64)(u32)event->attr.config);
	struct perf_sample_data data;
	struct pt_regs copy;
	u32 word;

	if (event->attr.exclude_kernel && !user_mode(frame))
		return;
	if (event->attr.config & NMI_NAIVE) {
		if (user_mode(frame))
			return;
		copy = *task_pt_regs(current);
		frame = &copy;
	} else if (event->attr.precise_ip) {
		copy = *frame;
		frame = &copy;
		make_precise(event, frame);
	}

	if (copy_from_user_nmi(&word, address, sizeof(word)) || !word)
		word = NMI_NO_WORD;
	if (event->attr.config1)
		word = event->attr.config1 + event->attr.config2;
	perf_sample_data_init(&data, 0, word);
	event->overflow_handler(event, &data, frame);
}

static void finish(struct irq_work *work)
{
	this_cpu_write(unfinished, false);
}

#ifdef IRQ_WORK_INIT_HARD /* Linux 5.11 */
static struct irq_work finish_work = IRQ_WORK_INIT_HARD(finish);
#else
static DEFINE_IRQ_WORK(finish_work, finish);
#endif

static int handle_nmi(unsigned int type, struct pt_regs *frame)
{
	struct perf_event *event = this_cpu_read(running);

	if (!this_cpu_xchg(expected, false))
		return NMI_DONE;
	if (event)
		overflow(event, frame);
	irq_work_queue(&finish_work);
	return NMI_HANDLED;
}

/*
 * Sleeps rather than spins, so that a busy host runs the other CPU. The gap
 * lets that CPU leave the handlers and go on for a random while.
 */
static int send_one(unsigned int cpu)
{
	unsigned int gap = GAP_US + get_random_u32() % GAP_US;

	WRITE_ONCE(per_cpu(unfinished, cpu), true);
	smp_store_mb(per_cpu(expected, cpu), true); /* before the NMI */
	preempt_disable();
	apic->send_IPI(cpu, NMI_VECTOR);
	preempt_enable();
	do {
		usleep_range(gap, gap + 1);
	} while (READ_ONCE(per_cpu(unfinished, cpu)));
	usleep_range(gap, gap + 1);
	return signal_pending(current) ? -EINTR : 0;
}

/* The parameters' lock admits one sender at a time. */
static int send(const char *text, const struct kernel_param *parameter)
{
	unsigned int cpu, count;
	int error = 0;

	if (THIS_MODULE->state != MODULE_STATE_LIVE ||
	    sscanf(text, "%u %u", &cpu, &count) != 2 || cpu >= nr_cpu_ids)
		return -EINVAL;

	cpus_read_lock();
	if (!cpu_online(cpu))
		error = -ENODEV;
	while (!error && count--)
		error = send_one(cpu);
	cpus_read_unlock();
	return error;
}

static const struct kernel_param_ops send_ops = { .set = send };
module_param_cb(send, &send_ops, NULL, 0200);

static int event_init(struct perf_event *event)
{
	if (event->attr.type == PERF_TYPE_HARDWARE &&
	    !strcmp(quirk, "no_interrupt"))
		return 0;
	if (event->attr.type != PERF_TYPE_RAW ||
	    (event->cpu != 1 && !strcmp(quirk, "one_cpu")))
		return -ENOENT;
	return !event->attr.exclude_guest && !strcmp(quirk, "host_only") ?
		       -EOPNOTSUPP :
		       0;
}

static void event_start(struct perf_event *event, int flags)
{
	this_cpu_write(running, event);
}

static void event_stop(struct perf_event *event, int flags)
{
	this_cpu_cmpxchg(running, event, NULL);
}

static int event_add(struct perf_event *event, int flags)
{
	if (this_cpu_read(running))
		return -EBUSY;
	if (flags & PERF_EF_START)
		event_start(event, flags);
	return 0;
}

static void event_read(struct perf_event *event)
{
}

static struct pmu pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_invalid_context,
	.event_init = event_init,
	.add = event_add,
	.del = event_stop,
	.start = event_start,
	.stop = event_stop,
	.read = event_read,
};

static void claim_feature(bool claimed)
{
	unsigned long *features = (void *)boot_cpu_data.x86_capability;

	if (!strcmp(precise, "pebs"))
		assign_bit(X86_FEATURE_PEBS, features, claimed);
	else if (!strcmp(precise, "ibs"))
		assign_bit(X86_FEATURE_IBS, features, claimed);
}

static int __init helper_init(void)
{
	int error;

	if (boot_cpu_has(X86_FEATURE_ARCH_PERFMON) ||
	    boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		return -EEXIST;

	error = register_nmi_handler(NMI_LOCAL, handle_nmi, 0, KBUILD_MODNAME);
	if (error)
		return error;
	if (!strcmp(quirk, "no_interrupt"))
		pmu.capabilities |= PERF_PMU_CAP_NO_INTERRUPT;
	if (!strcmp(quirk, "no_exclude"))
		pmu.capabilities |= PERF_PMU_CAP_NO_EXCLUDE;
	error = perf_pmu_register(&pmu, KBUILD_MODNAME, PERF_TYPE_RAW);
	if (error) {
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
		return error;
	}
	claim_feature(true);
	return 0;
}

static void __exit helper_exit(void)
{
	claim_feature(false);
	perf_pmu_unregister(&pmu);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	irq_work_sync(&finish_work);
}

module_init(helper_init);
module_exit(helper_exit);
MODULE_DESCRIPTION("Real NMIs for the tests of uregsample");
MODULE_LICENSE("GPL");
