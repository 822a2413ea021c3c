// SPDX-License-Identifier: GPL-2.0
#include "stepper.h"

#include <err.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/file.h"
#include "tracee.h"

#define MAX_THREADS 4
#define RED_ZONE 128
/* Room for a big frame; less if the callers are known to be near. */
#define MAX_WINDOWS 2
#define WINDOW_SIZE (256 * KIB)
#define WINDOW_SLACK (4 * KIB)
#define OTHER_STACK (64 * KIB)

/* Calls form a tree that only grows: longjmp() returns from one twice. */
struct call {
	u64 ip; /* where it returns to */
	u64 sp; /* and with what stack pointer */
	u32 parent; /* an index; 0 and 1 are the two roots */
};

enum {
	ROOT,
	UNKNOWN_CALLERS,
	FIRST_CALL
};

struct thread {
	pid_t tid;
	u32 call;
	struct urs_regs regs; /* at its last stop */
	bool enters_handler;
	u32 interruption; /* the call that stands for the last SIGURG */
	u64 interrupted_ip;
};

struct stepper {
	const struct stepper_options *options;
	struct urs_objects *objects;
	struct urs_space *space;
	URS_VEC(struct call) calls;
	struct thread threads[MAX_THREADS];
	bool is_stepping;
	bool has_handler;
	struct stop stop;
	u8 buffers[MAX_WINDOWS][WINDOW_SIZE];
};

enum kind {
	OTHER,
	CALL,
	RETURN,
	SYSCALL
};

static u64 ip_of(const struct urs_regs *regs)
{
	return regs->value[urs_machines[regs->machine].ip];
}

static u64 sp_of(const struct urs_regs *regs)
{
	return regs->value[urs_machines[regs->machine].sp];
}

static u64 distance(u64 a, u64 b)
{
	return urs_max(a, b) - urs_min(a, b);
}

/* The call that a function sees at its first instruction. */
static struct call call_at_entry(pid_t tid, const struct urs_regs *regs)
{
	size_t word = urs_machines[regs->machine].word_size;

	if (regs->machine == URS_MACHINE_ARM64)
		return (struct call){ regs->value[URS_ARM64_LR], sp_of(regs) };
	return (struct call){ tracee_read_word(tid, sp_of(regs), word),
			      sp_of(regs) + word };
}

static enum kind kind_of_arm64(u32 word)
{
	if (word >> 26 == 0x25 || (word & ~0x3e0) == 0xd63f0000)
		return CALL;
	if (word == 0xd61f0200) /* br x16, with which setcontext() ends */
		return RETURN;
	return word == 0xd4000001 ? SYSCALL : OTHER;
}

/* Of the instruction that has led from @thread->regs to @now. */
static enum kind kind_of(const struct thread *thread,
			 const struct urs_regs *now)
{
	u32 code = tracee_read_word(thread->tid, ip_of(&thread->regs), 4);
	struct call call;

	if (now->machine == URS_MACHINE_ARM64)
		return kind_of_arm64(code);
	if ((u16)code == 0x050f || (u16)code == 0x340f || (u16)code == 0x80cd)
		return SYSCALL;
	if ((u8)code == 0xc3)
		return RETURN;
	call = call_at_entry(thread->tid, now);
	if (call.sp == sp_of(&thread->regs) && call.ip != ip_of(now) &&
	    call.ip - ip_of(&thread->regs) - 2 < 8)
		return CALL;
	return OTHER;
}

static void enter(struct stepper *stepper, struct thread *thread,
		  struct call call)
{
	call.parent = thread->call;
	thread->call = stepper->calls.count;
	*urs_vec_push(&stepper->calls) = call;
}

static bool leave(struct stepper *stepper, struct thread *thread,
		  const struct urs_regs *now)
{
	const struct call *calls = stepper->calls.items;
	u32 found = thread->call, next = stepper->calls.count;

	/* A small step forward ends no call but the last, such as a syscall. */
	if (ip_of(now) - ip_of(&thread->regs) < 16)
		next = FIRST_CALL;
	while (calls[found].ip != ip_of(now) || calls[found].sp != sp_of(now)) {
		if (next == FIRST_CALL)
			return false;
		found = --next;
	}
	stepper->stop.has_jumped = found != thread->call;
	thread->call = calls[found].parent;
	return true;
}

static void follow(struct stepper *stepper, struct thread *thread,
		   const struct urs_regs *now)
{
	enum kind kind = thread->enters_handler ? OTHER : kind_of(thread, now);
	const struct call *call = &stepper->calls.items[thread->call];

	stepper->stop.follows_syscall = kind == SYSCALL &&
					ip_of(now) - ip_of(&thread->regs) < 16;
	if (kind == SYSCALL) {
		urs_space_unref(stepper->space);
		stepper->space =
			tracee_read_space(thread->tid, stepper->objects);
	}
	if (thread->enters_handler) {
		enter(stepper, thread,
		      (struct call){ ip_of(&thread->regs),
				     sp_of(&thread->regs) });
		enter(stepper, thread, call_at_entry(thread->tid, now));
	} else if (kind == CALL) {
		enter(stepper, thread, call_at_entry(thread->tid, now));
	} else if (!leave(stepper, thread, now) && kind == RETURN &&
		   thread->call >= FIRST_CALL &&
		   distance(call->sp, sp_of(now)) > OTHER_STACK) {
		/* A coroutine starts. */
		thread->call = ROOT;
		stepper->stop.has_jumped = true;
		enter(stepper, thread, call_at_entry(thread->tid, now));
	}
}

static void add_window(struct stepper *stepper, pid_t tid, u64 sp, u64 top)
{
	struct urs_user_state *state = &stepper->stop.state;
	u32 index = state->nr_windows;

	if (index == MAX_WINDOWS)
		return;
	state->windows[state->nr_windows++] = tracee_read_window(
		tid, sp - RED_ZONE, stepper->buffers[index],
		urs_min(top - sp + WINDOW_SLACK, WINDOW_SIZE));
}

static void visit(struct stepper *stepper, const struct thread *thread)
{
	struct stop *stop = &stepper->stop;
	u64 sp = sp_of(&thread->regs), top = sp;
	u32 index = thread->call;

	stop->space = stepper->space;
	stop->state = (struct urs_user_state){ .regs = thread->regs };
	stop->truth.list.count = 0;
	*urs_vec_push(&stop->truth.list) = ip_of(&thread->regs);
	while (index >= FIRST_CALL) {
		const struct call *call = &stepper->calls.items[index];

		if (distance(call->sp, top) > WINDOW_SIZE - WINDOW_SLACK) {
			add_window(stepper, thread->tid, sp, top);
			sp = call->sp;
			top = sp;
		}
		top = urs_max(top, call->sp);
		*urs_vec_push(&stop->truth.list) = call->ip;
		index = call->parent;
	}
	add_window(stepper, thread->tid, sp, top);
	stop->is_partial = index == UNKNOWN_CALLERS;
	stepper->options->visit(stop, stepper->options->data);
	stop->has_jumped = false;
	stop->follows_syscall = false;
}

static bool catches_sigurg(pid_t tid)
{
	urs_autofree char *path = urs_format("/proc/%d/status", tid);
	urs_autofree char *text = NULL;
	const char *field;

	if (urs_read_file(path, MIB, &text, NULL))
		return false;
	field = strstr(text, "SigCgt:");
	return field && strtoull(field + strlen("SigCgt:"), NULL, 16) &
				BIT_ULL(SIGURG - 1);
}

/* Once for each instruction outside the handler. */
static bool should_interrupt(struct stepper *stepper, struct thread *thread,
			     bool after_syscall)
{
	if (!stepper->options->interrupts)
		return false;
	if (!stepper->has_handler || after_syscall) {
		stepper->has_handler = catches_sigurg(thread->tid);
		return false;
	}
	for (u32 index = thread->call; index >= FIRST_CALL;
	     index = stepper->calls.items[index].parent)
		if (index == thread->interruption)
			return false;
	if (thread->interrupted_ip == ip_of(&thread->regs))
		return false;
	thread->interrupted_ip = ip_of(&thread->regs);
	thread->interruption = stepper->calls.count;
	return true;
}

static struct thread *thread_of(struct stepper *stepper, pid_t tid)
{
	for (int i = 0; i < MAX_THREADS; i++) {
		struct thread *thread = &stepper->threads[i];

		if (!thread->tid)
			thread->tid = tid;
		if (thread->tid == tid)
			return thread;
	}
	errx(1, "too many threads");
}

/* Returns the signal to go on with. */
static int handle_stop(struct stepper *stepper, struct thread *thread,
		       int signal)
{
	bool is_new = !thread->regs.valid, after_syscall;
	struct urs_regs now;

	if (signal == SIGWINCH && !stepper->options->whole) {
		stepper->is_stepping = !stepper->is_stepping;
		thread->call = UNKNOWN_CALLERS;
		is_new = true;
	}
	if (!stepper->is_stepping)
		return signal == SIGTRAP || signal == SIGWINCH ? 0 : signal;
	tracee_read_regs(thread->tid, &now);
	if (is_new) {
		urs_space_unref(stepper->space);
		stepper->space =
			tracee_read_space(thread->tid, stepper->objects);
	} else if (thread->enters_handler ||
		   ip_of(&now) != ip_of(&thread->regs)) {
		follow(stepper, thread, &now);
	}
	thread->regs = now;
	after_syscall = stepper->stop.follows_syscall;
	visit(stepper, thread);
	if (signal == SIGTRAP &&
	    should_interrupt(stepper, thread, after_syscall))
		signal = SIGURG;
	thread->enters_handler = signal == SIGURG || signal == SIGILL ||
				 signal == SIGUSR1 || signal == SIGUSR2;
	return thread->enters_handler ? signal : 0;
}

static pid_t start(char *const *argv, bool binds_now)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;
	ptrace(PTRACE_TRACEME, 0, 0, 0);
	/* No environment, which the dynamic linker would take long to read. */
	execve(argv[0], argv,
	       (char *[]){ binds_now ? "LD_BIND_NOW=1" : NULL, NULL });
	err(127, "%s", argv[0]);
}

static int trace(struct stepper *stepper, pid_t pid)
{
	for (bool is_first = true;; is_first = false) {
		int status, signal = 0;
		pid_t tid = waitpid(-1, &status, __WALL);

		if (tid < 0)
			err(1, "waitpid");
		if (!WIFSTOPPED(status) && tid == pid)
			return status;
		if (!WIFSTOPPED(status))
			continue;
		if (is_first)
			ptrace(PTRACE_SETOPTIONS, pid, 0,
			       PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
		if (status >> 16 != PTRACE_EVENT_CLONE)
			signal = handle_stop(stepper, thread_of(stepper, tid),
					     WSTOPSIG(status));
		ptrace(stepper->is_stepping ? PTRACE_SINGLESTEP : PTRACE_CONT,
		       tid, 0, signal);
	}
}

int stepper_run(const struct stepper_options *options)
{
	urs_autofree struct stepper *stepper = urs_new(struct stepper);
	int status;

	stepper->options = options;
	stepper->objects = urs_objects_new();
	stepper->is_stepping = options->whole;
	memset(urs_vec_extend(&stepper->calls, FIRST_CALL), 0,
	       FIRST_CALL * sizeof(struct call));
	status = trace(stepper, start(options->argv, options->binds_now));

	urs_space_unref(stepper->space);
	urs_objects_free(stepper->objects);
	urs_vec_free(&stepper->calls);
	urs_vec_free(&stepper->stop.truth.list);
	return status;
}
