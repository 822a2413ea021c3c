// SPDX-License-Identifier: GPL-2.0
/* The recipe finds a thread state in either kind of slot, with either libc. */
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/file.h"
#include "kselftest_harness.h"
#include "lib/native_recipe.h"
#include "runtimes/python/thread_state.h"

#define THREAD_ID_OFFSET 152
#define TLS_SIZE 24

FIXTURE(thread)
{
	pid_t pid;
	u64 state;
};

FIXTURE_VARIANT(thread)
{
	const char *program;
	const char *slot;
};

#define CASE(name, ...)                   \
	FIXTURE_VARIANT_ADD(thread, name) \
	{                                 \
		__VA_ARGS__               \
	}

/* clang-format off */
CASE(glibc_key, "thread_state", "key");
CASE(glibc_tls, "thread_state", "tls");
CASE(glibc_none, "thread_state", "none");
#ifdef __x86_64__
CASE(musl_key, "thread_state-musl", "key");
CASE(musl_tls, "thread_state-musl", "tls");
CASE(musl_none, "thread_state-musl", "none");
#endif
/* clang-format on */

static FIXTURE_SETUP(thread)
{
	urs_autofree char *path = urs_format("%s/programs/python/%s",
					     getenv("URS_BUILD") ?: "build",
					     variant->program);
	urs_autofree char *offset = urs_format("%d", THREAD_ID_OFFSET);
	int ends[2], status;

	ASSERT_EQ(0, pipe(ends));
	self->pid = fork();
	if (!self->pid) {
		dup2(ends[1], STDOUT_FILENO);
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execl(path, path, variant->slot, offset, NULL);
		_exit(1);
	}
	close(ends[1]);
	waitpid(self->pid, &status, 0);
	ASSERT_EQ(0, ptrace(PTRACE_CONT, self->pid, NULL, NULL));
	waitpid(self->pid, &status, 0);
	ASSERT_TRUE(WIFSTOPPED(status));
	ASSERT_EQ(8, urs_read_all(ends[0], &self->state, sizeof(self->state)));
	close(ends[0]);
}

static FIXTURE_TEARDOWN(thread)
{
	kill(self->pid, SIGKILL);
	waitpid(self->pid, NULL, 0);
}

TEST_F(thread, is_found)
{
	static const struct urs_python_layout layout = {
		.thread_id = THREAD_ID_OFFSET
	};
	static struct urs_stack_program program = { URS_MACHINE_NATIVE };
	const struct urs_python_interpreter interpreter = {
		&layout, strcmp(variant->slot, "tls") ? 0 : TLS_SIZE
	};
	struct native_recipe *ring = native_recipe_new(MIB);
	struct recipe_target target;
	struct urs_label absent = {};
	struct urs_recipe_walk walk;

	urs_python_find_thread_state(&interpreter, &program, &absent);
	urs_op_emit(&program, URS_PYTHON_VAR_THREAD_STATE, 0);
	urs_op_label(&program, &absent);
	native_recipe_target(self->pid, &target);
	walk = native_recipe_run(ring, program.ops, program.count, &target);

	EXPECT_EQ(URS_RECIPE_DONE, walk.end);
	ASSERT_EQ(strcmp(variant->slot, "none") ? 1 : 0, walk.count);
	if (walk.count)
		EXPECT_EQ(self->state, walk.words[0]);
	native_recipe_free(ring);
}

TEST_HARNESS_MAIN
