// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: trace_python COMMAND...
 *
 * Prints the stack that a sample would have, through the module's interpreter of
 * recipes: at each SIGURG, and at each instruction from one SIGWINCH to the next.
 * A line has the end reason and then the frames, outermost first, between tabs.
 * A Python frame is FUNCTION|FILE|LINE, and a native one its file's base name.
 * The command's own output goes to standard error.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "object/content.h"
#include "runtimes/advice.h"
#include "runtimes/process.h"
#include "runtimes/python/recipe.h"
#include "runtimes/runtimes.h"
#include "suites/unit/lib/native_recipe.h"
#include "suites/unit/lib/tracee.h"

#define STACK_SIZE MIB
#define RED_ZONE 128

struct tracer {
	struct urs_objects *objects;
	struct urs_unwinder *unwinder;
	struct urs_runtime_unwinder runtimes;
	struct native_recipe *ring;
	u8 *stack;

	/* Of the thread that has last had a signal. */
	struct urs_execution execution;
	struct urs_task_view task;
	struct recipe_target target;
	struct urs_stack_program recipe;
};

static void forget_thread(struct tracer *tracer)
{
	if (tracer->execution.data)
		tracer->execution.data->free(tracer->execution.data);
	tracer->execution = (struct urs_execution){};
	if (tracer->task.space)
		urs_space_unref(tracer->task.space);
}

static void meet_thread(struct tracer *tracer, pid_t tid)
{
	struct urs_space *space = tracee_read_space(tid, tracer->objects);
	struct urs_python_interpreter interpreter;

	forget_thread(tracer);
	native_recipe_target(tid, &tracer->target);
	tracer->task =
		(struct urs_task_view){ .space = space,
					.execution = &tracer->execution };
	for (u32 i = 0; i < space->count && !tracer->recipe.count; i++) {
		struct urs_object *object = space->mappings[i].object;
		struct urs_elf *elf = object ? urs_object_open(object) : NULL;

		if (urs_python_is_in(elf) &&
		    !urs_python_identify(elf, &interpreter))
			urs_python_build_recipe(&interpreter, &tracer->recipe);
		urs_elf_close(elf);
	}
}

static void print_frame(const struct urs_space *space,
			const struct urs_frame *frame)
{
	const struct urs_frame_name *name = frame->name;

	if (frame->kind == URS_FRAME_NAMED)
		printf("\t%s|%s|%u", name->function ?: "", name->file,
		       name->line);
	else if (frame->kind == URS_FRAME_FILE)
		printf("\t%s",
		       urs_text_basename(urs_object_path(
			       space->mappings[frame->mapping].object)));
	else
		printf("\t?");
	if (frame->kind == URS_FRAME_NAMED)
		urs_frame_name_unref(frame->name);
}

static void print_stack(struct tracer *tracer, pid_t tid)
{
	static const struct urs_source_info info;
	struct urs_record record = { .pid = tid, .tid = tid };
	struct urs_user_state *user = &record.sample.user;
	struct urs_backtrace backtrace;

	tracee_read_regs(tid, &user->regs);
	user->windows[user->nr_windows++] = tracee_read_window(
		tid,
		user->regs.value[urs_machines[user->regs.machine].sp] -
			RED_ZONE,
		tracer->stack, STACK_SIZE);
	if (tracer->recipe.count)
		user->walk = native_recipe_run(tracer->ring, tracer->recipe.ops,
					       tracer->recipe.count,
					       &tracer->target);
	urs_runtime_unwind(&tracer->runtimes, tracer->unwinder, &info,
			   &tracer->task, &record, &backtrace);
	printf("%s", urs_end_describe(backtrace.end)->name);
	for (u32 i = backtrace.count; i--;)
		print_frame(tracer->task.space, &backtrace.frames[i]);
	printf("\n");
}

/* Returns the command's wait status. */
static int trace(struct tracer *tracer, pid_t command)
{
	pid_t stepping = 0;

	for (;;) {
		int status, signal;
		pid_t tid = waitpid(-1, &status, __WALL);

		if (tid < 0)
			err(1, "waitpid");
		if (!WIFSTOPPED(status) && tid == command)
			return status;
		if (!WIFSTOPPED(status))
			continue;
		signal = WSTOPSIG(status);
		if (signal == SIGURG || signal == SIGWINCH)
			meet_thread(tracer, tid);
		if (signal == SIGWINCH)
			stepping = stepping ? 0 : tid;
		if (signal == SIGURG || tid == stepping)
			print_stack(tracer, tid);
		if (signal == SIGTRAP || signal == SIGSTOP)
			signal = 0;
		ptrace(tid == stepping ? PTRACE_SINGLESTEP : PTRACE_CONT, tid,
		       NULL, (long)signal);
	}
}

static pid_t start(char **command)
{
	pid_t pid = fork();

	if (!pid) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	if (pid < 0 || waitpid(pid, NULL, 0) < 0 ||
	    ptrace(PTRACE_SETOPTIONS, pid, NULL,
		   (long)(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
			  PTRACE_O_EXITKILL)) ||
	    ptrace(PTRACE_CONT, pid, NULL, NULL))
		err(1, "cannot trace %s", command[0]);
	return pid;
}

int main(int argc, char **argv)
{
	static struct tracer tracer;
	int status;

	if (argc < 2)
		errx(2, "usage: trace_python COMMAND...");
	tracer.objects = urs_objects_new();
	tracer.unwinder = urs_unwinder_new(URS_ENGINE_FAST, urs_runtimes);
	tracer.runtimes.runtimes = urs_process_runtimes;
	tracer.ring = native_recipe_new(STACK_SIZE);
	tracer.stack = urs_alloc(1, STACK_SIZE);
	tracer.recipe.machine = URS_MACHINE_NATIVE;

	status = trace(&tracer, start(argv + 1));
	urs_advice_print("");

	forget_thread(&tracer);
	free(tracer.stack);
	native_recipe_free(tracer.ring);
	urs_runtime_unwinder_free(&tracer.runtimes);
	urs_unwinder_free(tracer.unwinder);
	urs_objects_free(tracer.objects);
	return !!status;
}
