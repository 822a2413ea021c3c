// SPDX-License-Identifier: GPL-2.0
/*
 * The user's registers under real NMIs; Documentation/internals/registers.md has the
 * method. URS_NMIS sets how many must land in the kernel on each path with
 * QEMU's usual blocks; a quarter as many follow one instruction at a time.
 * URS_NMI_PATH picks the paths whose title contains it.
 */
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "selftests/lib/nmi.h"
#include "selftests/lib/regs_tally.h"
#include "selftests/lib/settings.h"

#define DEFAULT_QUOTA 160
#define BATCH 50
#define SWITCH_BATCHES 10
#define TIMEOUT_SECONDS 7200
#define INTERRUPTS_ON 0x200

static const struct path {
	const char *title;
	int bits;
	const char *loop;
} paths[] = {
	{ "syscall", 64, "syscall" },
	{ "int 0x80, 64-bit", 64, "int80" },
	{ "int 0x80, 32-bit", 32, "int80" },
	{ "vDSO, 32-bit", 32, "vdso" },
	{ "64-bit and 32-bit code", 64, "mixed" },
	{ "page fault, 64-bit", 64, "fault" },
	{ "page fault, 32-bit", 32, "fault" },
	{ "interrupt, 64-bit", 64, "user" },
	{ "interrupt, 32-bit", 32, "user" },
	{ "signal, 64-bit", 64, "kill" },
	{ "signal, 32-bit", 32, "kill" },
};

struct result {
	struct regs_tally tally;
	unsigned int interrupts_off; /* of those in the kernel */
	unsigned int bad_chains;
	unsigned int switched;
};

FIXTURE(nmi)
{
	struct known_loop loops[ARRAY_SIZE(paths)];
	struct session session;
	unsigned int quota;
};

FIXTURE_VARIANT(nmi)
{
	bool single_steps;
};

FIXTURE_VARIANT_ADD(nmi, blocks){ .single_steps = false };
FIXTURE_VARIANT_ADD(nmi, single_steps){ .single_steps = true };

static int set_single_steps(bool on)
{
	/* NOLINTNEXTLINE(cert-env33-c): the guest's own script */
	return system(on ? "vm-singlestep on" : "vm-singlestep off");
}

static FIXTURE_SETUP(nmi)
{
	const char *quota = getenv("URS_NMIS");

	if (nmi_skip_reason())
		SKIP_IN_SETUP(nmi_skip_reason());
	if (variant->single_steps && on_debug_kernel() && !quota)
		SKIP_IN_SETUP("single steps are too slow under KASAN");
	self->quota = quota ? strtoul(quota, NULL, 10) : DEFAULT_QUOTA;
	if (variant->single_steps)
		self->quota /= 4;

	ASSERT_EQ(0, nmi_load(""));
}

static FIXTURE_TEARDOWN(nmi)
{
	if (variant->single_steps)
		set_single_steps(false);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		known_loop_stop(&self->loops[i]);
	if (self->session.fd)
		session_close(&self->session);
	nmi_unload();
}

/* Readies the first @count loops, and only then slows the machine down. */
static void begin(struct __test_metadata *_metadata, FIXTURE_DATA(nmi) * self,
		  size_t count, uint64_t mode, bool single_steps)
{
	struct uregsample_config config = {
		NMI_EVENT(MARKER_ADDRESS | mode),
		SMALL_BUFFERS,
		.user_regs = KNOWN_ALL_REGS,
		.interrupted_regs = KNOWN_ALL_REGS,
		.wakeup_ms = 60000,
	};

	for (size_t i = 0; i < count; i++) {
		ASSERT_EQ(0, known_loop_start(&self->loops[i], paths[i].bits,
					      paths[i].loop, NMI_CPU));
		ASSERT_EQ(0, known_loop_pause(&self->loops[i]));
	}
	ASSERT_EQ(0, session_begin(&self->session, config));
	if (single_steps)
		ASSERT_EQ(0, set_single_steps(true));
}

/* At a lowered rate the period is a sum. */
static uint32_t marker_of(const struct sample *sample)
{
	return sample->record.count == 1 ? sample->record.period : 0;
}

static void judge(struct result *result, const struct known_loop *loop,
		  const struct sample *sample)
{
	const uint64_t *interrupted = sample->interrupted.value;

	regs_tally_add(&result->tally, loop, sample, marker_of(sample));
	result->switched += sample->record.user == UREGSAMPLE_USER_SWITCHED;
	if (!(sample->record.flags & UREGSAMPLE_SAMPLE_KERNEL))
		return;
	result->interrupts_off +=
		!(interrupted[PERF_REG_X86_FLAGS] & INTERRUPTS_ON);
	result->bad_chains +=
		!sample->record.chain[UREGSAMPLE_CONTEXT_KERNEL] ||
		sample->chain[0] != interrupted[KNOWN_IP];
}

/* The test module has put task_pt_regs() where the interrupted frame goes. */
static void judge_naive(struct result *result, const struct known_loop *loop,
			const struct sample *sample)
{
	const struct sample_regs *regs = &sample->interrupted;

	result->tally.samples++;
	result->tally.kernel++;
	result->tally.wrong += !known_loop_find(
		loop,
		regs->mask & regs_for_unwinding(regs->mask & KNOWN_REG(R8)),
		regs->value, marker_of(sample));
}

/* A run ends when it has had so many samples of each kind. */
struct plan {
	void (*judge)(struct result *result, const struct known_loop *loop,
		      const struct sample *sample);
	unsigned int kernel;
	unsigned int wrong;
};

static struct result run_loop(struct __test_metadata *_metadata,
			      struct session *session, struct known_loop *loop,
			      struct plan plan)
{
	const struct sample *sample;
	struct result result = {};

	ASSERT_EQ(0, known_loop_resume(loop));
	for (unsigned int sent = 0; result.tally.kernel < plan.kernel ||
				    result.tally.wrong < plan.wrong;
	     sent += BATCH) {
		ASSERT_LT(sent, 1000 * plan.kernel);
		ASSERT_EQ(0, nmi_send(BATCH));
		while ((sample = session_next_sample(session, 0))) {
			if (sample->record.pid == (uint32_t)loop->pid)
				plan.judge(&result, loop, sample);
		}
	}
	known_loop_stop(loop);
	return result;
}

/* A loop that stays in user mode enters the kernel only when it is made to. */
static int interrupt_often(bool single_steps)
{
	struct perf_event_attr timer = {
		.size = sizeof(timer),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = single_steps ? 1000000 : 200000,
	};

	return syscall(SYS_perf_event_open, &timer, -1, NMI_CPU, -1, 0);
}

static struct result run_path(struct __test_metadata *_metadata,
			      FIXTURE_DATA(nmi) * self, size_t index,
			      bool single_steps)
{
	struct known_loop *loop = &self->loops[index];
	struct result result;
	int timer;

	if (strcmp(paths[index].loop, "user") != 0)
		return run_loop(_metadata, &self->session, loop,
				(struct plan){ judge, self->quota });

	timer = interrupt_often(single_steps);
	ASSERT_GE(timer, 0);
	result = run_loop(_metadata, &self->session, loop,
			  (struct plan){ judge, self->quota / 10 + 1 });
	close(timer);
	return result;
}

TEST_F_TIMEOUT(nmi, registers_are_true, TIMEOUT_SECONDS)
{
	struct regs_tally total = {};
	const char *only = getenv("URS_NMI_PATH");
	unsigned int interrupts_off = 0;

	begin(_metadata, self, ARRAY_SIZE(paths), 0, variant->single_steps);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct result result;

		if (only && !strstr(paths[i].title, only))
			continue;
		result = run_path(_metadata, self, i, variant->single_steps);
		regs_tally_print(&result.tally, paths[i].title);
		regs_tally_sum(&total, &result.tally);
		interrupts_off += result.interrupts_off;
		EXPECT_EQ(0, result.bad_chains);
		EXPECT_EQ(result.switched, result.tally.absent);
		if (!self->loops[i].signals)
			EXPECT_EQ(0, result.tally.busy);
	}
	regs_tally_print(&total, "total");
	printf("# %u in the kernel had interrupts off\n", interrupts_off);
	fflush(stdout);

	EXPECT_EQ(0, total.wrong);
	EXPECT_EQ(0, total.incomplete);
	/*
	 * A short run varies by chance. The long one holds the sum to 0.1%.
	 * Single steps slow all but the tick, so task switches take a larger
	 * share, above all on PREEMPT_RT, which runs its timers in a thread.
	 */
	EXPECT_LE(total.absent,
		  total.kernel / (variant->single_steps ? 10 : 50));
	EXPECT_GT(interrupts_off, total.kernel / 10);
}

TEST_F_TIMEOUT(nmi, naive_read_is_caught, TIMEOUT_SECONDS)
{
	/* Under KASAN it takes many tries to catch one. */
	struct plan plan = { judge_naive, BATCH + self->quota / 4, .wrong = 1 };
	struct result result;

	begin(_metadata, self, 1, NMI_NAIVE, variant->single_steps);
	result = run_loop(_metadata, &self->session, &self->loops[0], plan);
	printf("# task_pt_regs() in the NMI: %u of %u wrong\n",
	       result.tally.wrong, result.tally.kernel);
	fflush(stdout);
	EXPECT_GT(result.tally.wrong, 0);
}

/* Two tasks yield to each other. Neither may get the other's registers. */
TEST_F_TIMEOUT(nmi, switch_before_the_irq_work, 600)
{
	struct known_loop *loops = self->loops;
	struct regs_tally tally = {};
	const struct sample *sample;
	unsigned int switched = 0;

	ASSERT_EQ(0, known_loop_start(&loops[0], 64, "yield", NMI_CPU));
	ASSERT_EQ(0, known_loop_start(&loops[1], 32, "yield", NMI_CPU));
	begin(_metadata, self, 0, 0, variant->single_steps);
	/* On some CPU models no NMI ever lands in the switch itself. */
	for (int i = 0; i < SWITCH_BATCHES && switched < 10; i++) {
		ASSERT_EQ(0, nmi_send(BATCH));
		while ((sample = session_next_sample(&self->session, 0))) {
			pid_t pid = sample->record.pid;

			if (pid != loops[0].pid && pid != loops[1].pid)
				continue;
			regs_tally_add(&tally, &loops[pid == loops[1].pid],
				       sample, 0);
			switched += sample->record.user ==
				    UREGSAMPLE_USER_SWITCHED;
		}
	}
	EXPECT_GT(tally.kernel, switched);
	EXPECT_EQ(switched, tally.absent);
	EXPECT_EQ(0, tally.wrong);
}

TEST_HARNESS_MAIN
