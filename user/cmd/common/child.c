// SPDX-License-Identifier: GPL-2.0
#include "cmd/common/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "source/host.h"
#include "source/process_tree.h"

#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128

static void redirect(const struct urs_session_options *options)
{
	if (options->stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (!options->detach_terminal)
		return;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(open("/dev/null", O_RDWR | O_CLOEXEC), fd);
}

static void __noreturn run(const struct urs_session_options *options,
			   int control_fd)
{
	int error;
	char go;

	redirect(options);
	if (urs_read_all(control_fd, &go, 1) != 1)
		_exit(EXIT_SUCCESS);
	execvp(options->command[0], options->command);
	error = errno;
	urs_write_all(control_fd, &error, sizeof(error));
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

static void list_descendants(struct urs_ids *found)
{
	u32 self = getpid();
	const struct urs_ids roots = { { &self, 1 } };
	siginfo_t info;

	/* Without any child, which is usual, /proc need not be searched. */
	if (!waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
		urs_find_descendants(&roots, found);
}

int urs_child_fork(const struct urs_session_options *options,
		   struct urs_child *child)
{
	int sockets[2], error = 0;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return urs_fail_errno("socketpair");
	list_descendants(&child->unrelated);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid = fork();
	if (!pid) {
		close(sockets[0]);
		run(options, sockets[1]);
	}
	if (pid < 0) {
		error = urs_fail_errno("fork");
		close(sockets[0]);
	} else {
		child->pid = pid;
		child->control_fd = sockets[0];
		child->name = options->command[0];
	}
	close(sockets[1]);
	/* If we inherited SIG_IGN, the exit status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	return error;
}

int urs_child_exec(struct urs_child *child)
{
	int error = 0;

	/* A successful exec closes the child's end of the socket. */
	if (send(child->control_fd, "", 1, MSG_NOSIGNAL) == 1)
		urs_read_all(child->control_fd, &error, sizeof(error));
	if (error == ENOENT && !strchr(child->name, '/'))
		return urs_fail(-error, "%s: command not found", child->name);
	if (error)
		return urs_fail(-error, "%s: %s", child->name, strerror(error));
	return 0;
}

void urs_child_reap(struct urs_child *child)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid != child->pid || child->exited)
			continue;
		child->exited = true;
		child->status = WIFSIGNALED(status) ?
					EXIT_SIGNALLED + WTERMSIG(status) :
					WEXITSTATUS(status);
	}
}

u32 urs_child_find_orphan(const struct urs_child *child)
{
	struct urs_ids descendants = {};
	struct urs_task_status status;
	u32 orphan = 0;

	list_descendants(&descendants);
	urs_vec_for_each(pid, &descendants.list)
		if (!orphan && !urs_ids_contain(&child->unrelated, *pid) &&
		    urs_task_status_read(*pid, &status) &&
		    status.parent == (u32)getpid())
			orphan = *pid;
	urs_vec_free(&descendants.list);
	return orphan;
}

void urs_child_cancel(struct urs_child *child)
{
	shutdown(child->control_fd, SHUT_WR);
}

void urs_child_free(struct urs_child *child)
{
	if (child->pid)
		close(child->control_fd);
	urs_vec_free(&child->unrelated.list);
}
