// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/check/workload.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "cmd/uregsample/check/known_loop.h"

#define FRAME_SIZE 64

static size_t shared_size(const struct urs_workload_kind *kind)
{
	return (kind->depth + 1) * sizeof(u64);
}

static __attribute__((noinline)) void
descend(const struct urs_workload *workload, u32 depth)
{
	char frame[FRAME_SIZE];

	workload->return_addresses[depth] =
		(uintptr_t)__builtin_return_address(0);
	if (depth > 1)
		descend(workload, depth - 1);
	else
		workload->kind->loop(workload->return_addresses);
	/* Keeps the frame, and the calls from becoming jumps. */
	__asm__ volatile("" : : "r"(frame) : "memory");
}

static void *run(void *argument)
{
	const struct urs_workload *workload = argument;

	descend(workload, workload->kind->depth);
	return NULL;
}

static void __noreturn run_child(struct urs_workload *workload, pid_t parent)
{
	pthread_t thread;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(URS_EXIT_FAILURE);
	if (!workload->kind->in_thread)
		run(workload);
	else if (!pthread_create(&thread, NULL, run, workload))
		pthread_join(thread, NULL);
	_exit(URS_EXIT_FAILURE);
}

int urs_workload_start(const struct urs_workload_kind *kind,
		       struct urs_workload *workload)
{
	u64 *shared = mmap(NULL, shared_size(kind), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t parent = getpid();

	*workload = (struct urs_workload){ kind };
	if (shared == MAP_FAILED)
		return urs_fail_errno("mmap");
	workload->return_addresses = shared;
	workload->pid = fork();
	if (workload->pid < 0)
		return urs_fail_errno("fork");
	if (!workload->pid)
		run_child(workload, parent);
	while (!__atomic_load_n(shared, __ATOMIC_ACQUIRE)) {
		if (waitpid(workload->pid, NULL, WNOHANG)) {
			workload->pid = 0;
			return urs_fail(-ECHILD,
					"the workload '%s' did not start",
					kind->name);
		}
		usleep(1000);
	}
	return 0;
}

void urs_workload_stop(struct urs_workload *workload)
{
	if (workload->pid > 0) {
		kill(workload->pid, SIGKILL);
		waitpid(workload->pid, NULL, 0);
	}
	if (workload->return_addresses)
		munmap(workload->return_addresses, shared_size(workload->kind));
}

enum urs_verdict urs_workload_judge(const struct urs_workload *workload,
				    const struct urs_regs *regs,
				    const struct urs_unwound_sample *sample)
{
	const struct urs_frame *frames =
		sample->frames + sample->nr_kernel_frames;
	u32 count = sample->nr_frames - sample->nr_kernel_frames;
	u32 known = workload->kind->depth + 1;

	/* The main thread may still be on its way to wait for the other. */
	if (workload->kind->in_thread && sample->tid == sample->pid)
		return urs_end_is_complete(sample->end) ? URS_VERDICT_RIGHT :
							  URS_VERDICT_CUT;
	if (regs->valid && !urs_known_loop_can_have(regs))
		return URS_VERDICT_WRONG;
	for (u32 i = 1; i < count && i <= known; i++)
		if (frames[i].ip != workload->return_addresses[i - 1])
			return URS_VERDICT_WRONG;
	if (!urs_end_is_complete(sample->end))
		return URS_VERDICT_CUT;
	return count > known ? URS_VERDICT_RIGHT : URS_VERDICT_WRONG;
}
