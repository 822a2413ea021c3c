// SPDX-License-Identifier: GPL-2.0
/* Function entry: exact counts, exact arguments, and only in the target. */
#include <asm/perf_regs.h>
#include <signal.h>
#include <sys/syscall.h>

#include "lib/fixture.h"

#ifdef __aarch64__
#define FIRST_ARGUMENT PERF_REG_ARM64_X0
#else
#define FIRST_ARGUMENT PERF_REG_X86_DI
#endif

static void call(int count)
{
	for (int i = 1; i <= count; i++) {
		if (i % 7 == 0)
			pin_to_cpu(i % 2);
		probed(i);
	}
}

static void call_five_times(void *unused)
{
	call(5);
}

static void expect_every(struct __test_metadata *_metadata,
			 struct session *session, uint64_t period,
			 uint64_t calls)
{
	const struct sample *sample;
	uint64_t call = 0;

	while ((sample = session_next_sample(session, 0))) {
		call += period;
		EXPECT_EQ(call, sample->user.value[FIRST_ARGUMENT]);
		EXPECT_EQ((uintptr_t)probed, sample_ip(sample));
		EXPECT_EQ(period, sample->record.period);
		EXPECT_EQ(1, sample->record.window_count);
	}
	EXPECT_EQ(calls, call);
	EXPECT_TRUE(session_balances(session));
}

TEST_F(device, every_call_is_sampled)
{
	BEGIN(ON_PROBED, ONE_PID(getpid()), SMALL_BUFFERS);
	call(300);
	expect_every(_metadata, &self->session, 1, 300);
}

TEST_F(device, every_nth_is_counted_across_cpus)
{
	BEGIN(ON_PROBED, .period = 10, ONE_PID(getpid()), SMALL_BUFFERS);
	call(305);
	expect_every(_metadata, &self->session, 10, 300);
}

static uint32_t first_instruction(void)
{
	uint32_t instruction;

	memcpy(&instruction, probed, sizeof(instruction));
	asm volatile("" : : : "memory");
	return instruction;
}

TEST_F(device, only_the_target_gets_the_breakpoint)
{
	pid_t child = child_hold(call_five_times, NULL);
	uint32_t original = first_instruction();

	BEGIN(ON_PROBED, ONE_PID(child), SMALL_BUFFERS);
	EXPECT_EQ(original, first_instruction());
	call(3);
	child_release(child);
	EXPECT_EQ(0, child_wait(child));
	expect_every(_metadata, &self->session, 1, 5);
}

TEST_F(device, later_children_are_probed_and_stop_removes_the_probe)
{
	uint32_t original = first_instruction();

	BEGIN(ON_PROBED, ONE_PID(getpid()), SMALL_BUFFERS);
	EXPECT_NE(original, first_instruction());
	EXPECT_EQ(0, child_wait(child_start(call_five_times, NULL)));
	expect_every(_metadata, &self->session, 1, 5);
	EXPECT_EQ(original, first_instruction());
}

static void lose_the_breakpoint(void *original)
{
	probed(0);
	MUST(first_instruction() == *(uint32_t *)original);
}

TEST_F(device, child_of_a_listed_thread_traps_only_once)
{
	uint32_t original = first_instruction();

	BEGIN(ON_PROBED, ONE_TID(gettid()), SMALL_BUFFERS);
	EXPECT_EQ(0, child_wait(child_start(lose_the_breakpoint, &original)));
	call(3);
	expect_every(_metadata, &self->session, 1, 3);
}

/* Closing descriptor @number will send SIGKILL to this process. */
static void set_tripwire(int number)
{
	int ends[2];

	MUST(!pipe(ends));
	MUST(!fcntl(ends[0], F_SETOWN, getpid()));
	MUST(!fcntl(ends[0], F_SETSIG, SIGKILL));
	MUST(!fcntl(ends[0], F_SETFL, O_ASYNC));
	MUST(dup2(ends[1], number) == number && !close(ends[1]));
}

/* Kernels differ in the order in which they release the three files. */
static void die_while_closing(void *unused)
{
	const int middle = 101;
	struct session session;

	MUST(!session_begin(&session, CONFIG(ON_PROBED, ONE_PID(getppid()),
					     SMALL_BUFFERS)));
	set_tripwire(middle - 1);
	MUST(dup2(session.fd, middle) == middle && !close(session.fd));
	set_tripwire(middle + 1);
	syscall(SYS_close_range, middle - 1, middle + 1, 0);
}

TEST_F(device, reader_that_is_killed_as_it_closes_leaves_no_breakpoint)
{
	uint32_t original = first_instruction();

	EXPECT_EQ(128 + SIGKILL,
		  child_wait(child_start(die_while_closing, NULL)));
	EXPECT_EQ(original, first_instruction());
}

#ifdef __x86_64__
#define SYS_UPROBE 336

/* As gcc and clang leave room to patch an entry; then the longest and oldest. */
asm(".pushsection .text; .balign 32; nops:\n"
    ".byte 0x0f, 0x1f, 0x44, 0, 0; ret; .balign 16\n"
    ".byte 0x0f, 0x1f, 0x44, 0, 8; ret; .balign 16\n"
    ".byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0; ret; .balign 16\n"
    ".byte 0x66, 0x66, 0x66, 0x66, 0x90; ret; .popsection");
extern const char nops[4][16];

TEST_F(device, long_nop_is_refused_where_the_kernel_would_patch_it)
{
	bool patches = syscall(SYS_UPROBE) < 0 && errno != ENOSYS;
	uint64_t to_offset = probed_offset() - (uintptr_t)probed;

	/* Older kernels refuse a segment prefix by themselves. */
	for (size_t i = 0; i < (patches ? ARRAY_SIZE(nops) : 2); i++) {
		struct uregsample_config config =
			CONFIG(ON_PROBED, ONE_PID(getpid()), SMALL_BUFFERS);
		struct session session;

		config.event_config = (uintptr_t)nops[i] + to_offset;
		EXPECT_EQ(patches ? -EOPNOTSUPP : 0,
			  session_begin(&session, config));
		session_close(&session);
	}
}
#endif

static void call_for_ever(void *unused)
{
	for (;;)
		probed(1);
}

/* Neither inside the probed instruction, nor at the kernel's copy of it. */
static bool is_real_place(uint64_t ip)
{
	extern const char __executable_start[], etext[];

	return ip >= (uintptr_t)__executable_start && ip < (uintptr_t)etext &&
	       ip != (uintptr_t)probed + 1;
}

TEST_F(device, other_sessions_see_no_half_handled_probe)
{
	pid_t child = child_hold(call_for_ever, NULL);
	const struct sample *sample;
	unsigned int busy = 0;
	struct session probe;

	ASSERT_EQ(0,
		  session_begin(&probe, CONFIG(ON_PROBED, .period = 1000000,
					       ONE_PID(child), SMALL_BUFFERS)));
	child_release(child);
	sleep_ms(200);
	BEGIN(CPU_CLOCK, ONE_PID(child), SMALL_BUFFERS);
	for (int i = 0; i < 500; i++) {
		sample =
			session_next_sample(&self->session, SESSION_TIMEOUT_MS);
		ASSERT_TRUE(sample);
		if (sample->record.user == UREGSAMPLE_USER_FRAME_BUSY)
			busy++;
		else if (sample->record.syscall == -1)
			ASSERT_TRUE(is_real_place(sample_ip(sample)));
	}
	EXPECT_GT(busy, 0);
	child_kill(child);
	session_close(&probe);
}

TEST_HARNESS_MAIN
