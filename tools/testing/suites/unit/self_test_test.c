// SPDX-License-Identifier: GPL-2.0
/* The self-test of uregsample check must be able to fail. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <elf.h>

#include "kselftest_harness.h"

#include "cmd/uregsample/check/known_loop.h"
#include "cmd/uregsample/check/workload.h"

#define DEPTH 3
#define IP urs_machines[URS_MACHINE_NATIVE].ip
/* dx on x86-64, and x3 on arm64. */
#define A_KNOWN_REGISTER 3

static struct urs_regs read_registers(pid_t pid)
{
	struct urs_regs regs = { URS_MACHINE_NATIVE,
				 urs_machines[URS_MACHINE_NATIVE].general_regs };
	struct user_regs_struct r = {};

	ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS,
	       &(struct iovec){ &r, sizeof(r) });
#ifdef __aarch64__
	memcpy(regs.value, &r, sizeof(regs.value));
#else
	const u64 values[] = { r.rax, r.rbx, r.rcx, r.rdx, r.rsi,
			       r.rdi, r.rbp, r.rsp, r.rip, [URS_X86_R8] = r.r8,
			       r.r9,  r.r10, r.r11, r.r12, r.r13,
			       r.r14, r.r15 };

	memcpy(regs.value, values, sizeof(values));
#endif
	return regs;
}

FIXTURE(stopped)
{
	struct urs_workload workload;
};

static FIXTURE_SETUP(stopped)
{
	static const struct urs_workload_kind kind = {
		"test", urs_known_loop_calling_the_kernel, DEPTH
	};

	ASSERT_EQ(0, urs_workload_start(&kind, &self->workload));
	ASSERT_EQ(0, ptrace(PTRACE_ATTACH, self->workload.pid, 0, 0));
	waitpid(self->workload.pid, NULL, 0);
}

static FIXTURE_TEARDOWN(stopped)
{
	urs_workload_stop(&self->workload);
}

TEST_F(stopped, every_true_state_passes_and_a_mixed_one_does_not)
{
	pid_t pid = self->workload.pid;
	struct urs_regs first = read_registers(pid);
	unsigned int torn = 0;

	for (int step = 0; step < 200; step++) {
		struct urs_regs regs = read_registers(pid), changed = regs;

		ASSERT_TRUE(urs_known_loop_can_have(&regs));
		changed.value[A_KNOWN_REGISTER] ^= 1ULL << 40;
		EXPECT_FALSE(urs_known_loop_can_have(&changed));
		changed.valid &= ~BIT_ULL(A_KNOWN_REGISTER);
		EXPECT_TRUE(urs_known_loop_can_have(&changed));
		first.value[IP] = regs.value[IP];
		torn += !urs_known_loop_can_have(&first);
		ASSERT_EQ(0, ptrace(PTRACE_SINGLESTEP, pid, 0, 0));
		waitpid(pid, NULL, 0);
	}
	EXPECT_GT(torn, 0);
}

TEST_F(stopped, stacks_are_right_cut_or_wrong)
{
	const struct urs_workload *workload = &self->workload;
	struct urs_regs regs = read_registers(workload->pid);
	struct urs_unwound_sample *sample = urs_alloc(
		1, sizeof(*sample) + (DEPTH + 2) * sizeof(*sample->frames));

	sample->nr_frames = DEPTH + 2;
	for (int i = 0; i <= DEPTH; i++)
		sample->frames[i + 1].ip = workload->return_addresses[i];
	EXPECT_EQ(URS_VERDICT_RIGHT,
		  urs_workload_judge(workload, &regs, sample));
	/* A stack that lacks frames must not call itself complete. */
	sample->nr_frames--;
	EXPECT_EQ(URS_VERDICT_WRONG,
		  urs_workload_judge(workload, &regs, sample));
	sample->end = URS_END_STACK_HOLE;
	EXPECT_EQ(URS_VERDICT_CUT, urs_workload_judge(workload, &regs, sample));
	sample->frames[2].ip++;
	EXPECT_EQ(URS_VERDICT_WRONG,
		  urs_workload_judge(workload, &regs, sample));
	free(sample);
}

TEST_HARNESS_MAIN
