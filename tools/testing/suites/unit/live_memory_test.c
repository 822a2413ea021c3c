// SPDX-License-Identifier: GPL-2.0
/* Live memory is that of one execution, and of no later program or process. */
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "maps/live_memory.h"
#include "source/host.h"

static u64 word = 42;

FIXTURE(child)
{
	pid_t pid;
	int socket;
	struct urs_objects *objects;
	struct urs_mapping mapping;
	struct urs_live_memory *memory;
};

/* The child executes another program once it gets a byte. */
static FIXTURE_SETUP(child)
{
	const struct urs_file_ref missing = { .path = "/no/such/file" };
	int ends[2];
	char byte;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	self->pid = fork();
	if (!self->pid) {
		if (read(ends[1], &byte, 1) == 1)
			execlp("sleep", "sleep", "60", NULL);
		_exit(1);
	}
	close(ends[1]);
	self->socket = ends[0];
	self->objects = urs_objects_new();
	self->mapping.object = urs_objects_get(self->objects, &missing);
}

static FIXTURE_TEARDOWN(child)
{
	kill(self->pid, SIGKILL);
	waitpid(self->pid, NULL, 0);
	close(self->socket);
	urs_live_memory_free(self->memory);
	urs_object_unref(self->mapping.object);
	urs_objects_free(self->objects);
}

static void open_memory(FIXTURE_DATA(child) * self, u64 since)
{
	const struct urs_execution execution = { self->pid, since };

	self->memory =
		urs_live_memory_new(&execution, self->pid, &self->mapping);
}

/* Returns the child's copy of @word, or -errno. */
static s64 read_word(struct urs_live_memory *memory)
{
	s64 found;

	return memory->read(memory, (uintptr_t)&word, &found, sizeof(found)) ?:
		       found;
}

TEST_F(child, is_read_until_it_exits)
{
	siginfo_t info;
	u64 found;

	open_memory(self, urs_host_now());
	EXPECT_EQ(42, read_word(self->memory));
	EXPECT_EQ(-EFAULT, self->memory->read(self->memory, 8, &found, 8));
	EXPECT_EQ(42, read_word(self->memory));
	kill(self->pid, SIGKILL);
	waitid(P_PID, self->pid, &info, WEXITED | WNOWAIT);
	EXPECT_EQ(-ESRCH, read_word(self->memory));
}

TEST_F(child, is_not_read_after_an_exec)
{
	char byte = 0;

	open_memory(self, urs_host_now());
	EXPECT_EQ(42, read_word(self->memory));
	ASSERT_EQ(1, write(self->socket, &byte, 1));
	ASSERT_EQ(0, read(self->socket, &byte, 1));
	EXPECT_EQ(-ESRCH, read_word(self->memory));
}

TEST_F(child, is_not_taken_for_an_earlier_owner_of_its_pid)
{
	open_memory(self, 2);
	EXPECT_EQ(-ESRCH, read_word(self->memory));
}

TEST_HARNESS_MAIN
