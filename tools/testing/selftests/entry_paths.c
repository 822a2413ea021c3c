// SPDX-License-Identifier: GPL-2.0
/* The user's registers on every way into the kernel, by ordinary interrupts. */
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "kselftest_harness.h"
#include "lib/regs_tally.h"
#include "lib/session.h"

#define ENOUGH 100
#define TOO_MANY 20000
/* Of a 64-bit loop that only takes signals. Emulated arm64 gives 2 to 6%. */
#ifdef __aarch64__
#define BUSY_PERCENT 10
#else
#define BUSY_PERCENT 4
#endif

FIXTURE(path)
{
	struct known_loop loop;
	struct session session;
};

FIXTURE_VARIANT(path)
{
	int bits;
	const char *loop;
};

#define PATH(name, width)                         \
	FIXTURE_VARIANT_ADD(path, name##_##width) \
	{                                         \
		.bits = (width), .loop = #name    \
	}

PATH(user, 64);
PATH(user, 32);
PATH(syscall, 64);
PATH(fault, 64);
PATH(fault, 32);
PATH(kill, 64);
PATH(kill, 32);
#ifdef __x86_64__
PATH(int80, 64);
PATH(int80, 32);
PATH(vdso, 32);
PATH(mixed, 64);
#else
PATH(syscall, 32);
#endif

static FIXTURE_SETUP(path)
{
	ASSERT_EQ(0, known_loop_start(&self->loop, variant->bits, variant->loop,
				      0));
}

static FIXTURE_TEARDOWN(path)
{
	known_loop_stop(&self->loop);
}

static void check_path(struct __test_metadata *_metadata,
		       FIXTURE_DATA(path) * self, const char *name,
		       struct uregsample_config config)
{
	bool stays_outside = !strcmp(name, "user");
	struct session *session = &self->session;
	/* Only a 64-bit sigreturn gets its registers from the signal frame. */
	bool is_busy = self->loop.signals && !self->loop.states[0].wide;
	unsigned int enough = self->loop.signals ? 3 * ENOUGH : ENOUGH;
	struct regs_tally tally = {};

	/* The emulated counter seldom overflows within a short system call. */
	if (config.event == UREGSAMPLE_EVENT_HARDWARE && !stays_outside)
		enough /= 10;
	ASSERT_EQ(0, session_begin(session, config));
	while ((stays_outside ? tally.samples : tally.in_syscall) < enough ||
	       (is_busy && !tally.busy)) {
		const struct sample *sample =
			session_next_sample(session, SESSION_TIMEOUT_MS);

		ASSERT_NE(NULL, sample);
		ASSERT_LT(tally.samples, TOO_MANY);
		regs_tally_add(&tally, &self->loop, sample, 0);
	}
	session_close(session);

	regs_tally_print(&tally, name);
	EXPECT_EQ(0, tally.wrong);
	EXPECT_EQ(0, tally.incomplete);
	EXPECT_LE(tally.absent, tally.samples / 50);
	if (!self->loop.signals)
		EXPECT_EQ(0, tally.busy);
	if (!is_busy)
		EXPECT_LE(tally.busy, 5 + tally.samples * BUSY_PERCENT / 100);
}

#define CONFIG(pid, ...)                                                  \
	((struct uregsample_config){                                      \
		ONE_PID(pid), SMALL_BUFFERS, .user_regs = KNOWN_ALL_REGS, \
		.frequency = 2000, .wakeup_ms = 20, __VA_ARGS__ })

TEST_F(path, cpu_clock)
{
	check_path(_metadata, self, variant->loop,
		   CONFIG(self->loop.pid, CPU_CLOCK));
}

#ifdef __aarch64__
/* QEMU's arm64 PMU raises real overflow interrupts. */
TEST_F(path, cycles)
{
	check_path(_metadata, self, variant->loop,
		   CONFIG(self->loop.pid, .event = UREGSAMPLE_EVENT_HARDWARE,
			  .event_config = PERF_COUNT_HW_CPU_CYCLES));
}
#else
/* Or the two CPU models would test the same instruction. */
TEST(vdso_enters_as_the_vendor_does)
{
	static struct known_loop loop;
	unsigned int highest, vendor, unused;
	bool found = false;
	int carried;

	__cpuid(0, highest, vendor, unused, unused);
	carried = vendor == signature_INTEL_ebx ? PERF_REG_X86_SP :
						  PERF_REG_X86_CX;
	ASSERT_EQ(0, known_loop_start(&loop, 32, "vdso", 0));
	known_loop_stop(&loop);
	for (unsigned int i = 0; i < loop.count; i++)
		found |= loop.states[i].value[PERF_REG_X86_BP] ==
			 loop.states[i].value[carried];
	EXPECT_TRUE(found);
}
#endif

TEST_HARNESS_MAIN
