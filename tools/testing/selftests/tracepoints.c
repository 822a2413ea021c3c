// SPDX-License-Identifier: GPL-2.0
/* Tracepoints as events, in every context that they can fire in. */
#include <sys/syscall.h>

#include "lib/fixture.h"
#include "lib/tracing.h"

#define MARK 0x7ace7ace7ace7aceULL

struct tally {
	uint64_t samples, weight, marked, with_chain;
};

static struct tally tally_of(struct session *session, const uint64_t *mark)
{
	const struct sample *sample;
	struct tally tally = {};

	MUST(!session_stop(session));
	while ((sample = session_next_sample(session, 0))) {
		tally.samples++;
		tally.weight += sample->record.period;
		tally.marked += sample_holds(sample, mark, MARK);
		tally.with_chain +=
			sample->record.chain[UREGSAMPLE_CONTEXT_KERNEL] > 2 &&
			!(sample->record.flags & UREGSAMPLE_SAMPLE_CHAIN_CUT);
	}
	MUST(session_balances(session));
	return tally;
}

TEST_F(device, system_calls_are_counted_exactly_by_several_sessions)
{
	uint64_t id = tracepoint_id("syscalls/sys_enter_getppid"), mark = MARK;
	struct session tenth, calls;
	struct tally tally;

	if (!id)
		SKIP(return, "this kernel does not trace system calls");
	pin_to_cpu(0);
	keep(&mark);
	BEGIN(TRACEPOINT(id), ONE_PID(getpid()), SMALL_BUFFERS);
	ASSERT_EQ(0, session_begin(&tenth,
				   CONFIG(TRACEPOINT(id), .period = 10,
					  ONE_PID(getpid()), SMALL_BUFFERS)));
	ASSERT_EQ(0, session_begin(&calls, CONFIG(ON_PROBED, ONE_PID(getpid()),
						  SMALL_BUFFERS)));
	for (int i = 0; i < 100; i++)
		probed(syscall(SYS_getppid));
	tally = tally_of(&self->session, &mark);
	EXPECT_EQ(100, tally.samples);
	EXPECT_EQ(100, tally.weight);
	EXPECT_EQ(100, tally.marked);
	tally = tally_of(&tenth, &mark);
	EXPECT_EQ(10, tally.samples);
	EXPECT_EQ(100, tally.weight);
	EXPECT_EQ(100, tally_of(&calls, &mark).marked);
	session_close(&tenth);
	session_close(&calls);
}

TEST_F(device, tracepoint_in_the_scheduler_has_both_sides)
{
	uint64_t mark = MARK;
	struct tally tally;

	keep(&mark);
	BEGIN(TRACEPOINT(tracepoint_id("sched/sched_switch")),
	      ONE_PID(getpid()), SMALL_BUFFERS);
	for (int i = 0; i < 10; i++)
		sleep_ms(20);
	tally = tally_of(&self->session, &mark);
	EXPECT_GE(tally.samples, 5);
	EXPECT_EQ(tally.samples, tally.marked);
	EXPECT_EQ(tally.samples, tally.with_chain);
}

#ifdef __x86_64__
/* Another thread could free the page tables under a walk from there. */
TEST_F(device, address_space_that_the_cpu_has_left_is_not_read)
{
	const struct sample *sample;
	unsigned int switched = 0;

	pin_to_cpu(0);
	spinner_start(0);
	BEGIN(TRACEPOINT(tracepoint_id("tlb/tlb_flush")), ONE_PID(getpid()),
	      SMALL_BUFFERS);
	for (int i = 0; i < 10; i++)
		sleep_ms(20);
	ASSERT_EQ(0, session_stop(&self->session));
	while ((sample = session_next_sample(&self->session, 0)))
		switched += sample->record.user == UREGSAMPLE_USER_SWITCHED;
	EXPECT_GT(switched, 0);
}
#endif

TEST_F(device, tracepoint_that_counts_time_weighs_by_it)
{
	struct tally tally;

	BEGIN(TRACEPOINT(tracepoint_id("sched/sched_stat_runtime")),
	      ONE_PID(getpid()), SMALL_BUFFERS);
	spin_ms(200);
	tally = tally_of(&self->session, NULL);
	EXPECT_GT(tally.weight, 100 * MS);
	EXPECT_GT(tally.weight / tally.samples, 1000);
}

TEST_F(device, function_tracer_is_refused)
{
	uint64_t id = tracepoint_id("ftrace/function");

	if (!id)
		SKIP(return, "this kernel has no function tracer");
	ASSERT_EQ(0, session_open(&self->session));
	EXPECT_EQ(-EINVAL,
		  session_configure(&self->session,
				    CONFIG(TRACEPOINT(id), SMALL_BUFFERS)));
}

/* Each record wakes the reader, through the code that holds the tracepoint. */
static bool survives(uint64_t id, uint64_t *taken)
{
	struct session session;
	bool balanced;

	MUST(!session_begin(
		&session,
		CONFIG(.event = UREGSAMPLE_EVENT_TRACEPOINT, .event_config = id,
		       .flags = UREGSAMPLE_CONFIG_OFF_CPU, .wakeup_bytes = 1,
		       .max_rate = 500, SMALL_BUFFERS)));
	for (int i = 0; i < 5; i++) {
		sleep_ms(2);
		for (int n = 0; n < 100 && session_next(&session, 0); n++)
			;
	}
	balanced = session_balances(&session);
	*taken = session.stats.taken;
	session_close(&session);
	return balanced;
}

TEST_F_TIMEOUT(device, tracepoints_on_the_sample_path_cause_no_loop, 120)
{
	static const char *const names[] = {
		"irq_vectors/irq_work_entry",
		"ipi/ipi_raise",
		"ipi/ipi_exit",
		"ipi/ipi_send_cpu",
		"msr/write_msr",
		"irq/irq_handler_entry",
		"lock/lock_acquire",
		"preemptirq/irq_enable",
		"power/cpu_idle",
		"sched/sched_waking",
		"kmem/mm_page_alloc",
	};
	uint64_t taken;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (tracepoint_id(names[i]))
			EXPECT_TRUE(survives(tracepoint_id(names[i]), &taken))
		TH_LOG("%s", names[i]);
	}
}

/* On x86 a kprobe that is not optimized fires in what counts as an NMI. */
TEST_F_TIMEOUT(device, kprobe_on_the_sample_path_causes_no_loop, 120)
{
	const char *optimization = "/proc/sys/debug/kprobes-optimization";
	uint64_t taken;

	if (!access(optimization, F_OK))
		setting_set(optimization, 0);
	if (!probe_command("kprobe_events", "p:urs/loop irq_exit_rcu+8") &&
	    !probe_command("kprobe_events", "p:urs/loop irq_exit_rcu+5"))
		SKIP(return, "this kernel has no kprobe events");
	EXPECT_TRUE(survives(tracepoint_id("urs/loop"), &taken));
	EXPECT_GT(taken, 0);
	EXPECT_TRUE(probe_command("kprobe_events", "-:urs/loop"));
}

TEST_F(device, pmus_that_take_pointers_are_refused)
{
	static const char *const types[] = {
		"/sys/bus/event_source/devices/kprobe/type",
		"/sys/bus/event_source/devices/uprobe/type",
	};
	static const char *const names[] = { "schedule", "/proc/self/exe" };

	ASSERT_EQ(0, session_open(&self->session));
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (access(types[i], F_OK))
			continue;
		EXPECT_EQ(
			-EOPNOTSUPP,
			session_configure(
				&self->session,
				CONFIG(.event = UREGSAMPLE_EVENT_PMU,
				       .pmu_type = setting_get(types[i]),
				       .event_config1 = (uintptr_t)names[i],
				       .event_config2 = i ? probed_offset() : 0,
				       .period = 2, SMALL_BUFFERS)));
	}
}

TEST_HARNESS_MAIN
