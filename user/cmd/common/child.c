// SPDX-License-Identifier: GPL-2.0
#include "cmd/common/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"

#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128
#define WAIT_STEP_US 5000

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

int urs_child_fork(const struct urs_session_options *options,
		   struct urs_child *child)
{
	int sockets[2], error = 0;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return urs_fail_errno("socketpair");
	pid = fork();
	if (!pid) {
		close(sockets[0]);
		run(options, sockets[1]);
	}
	if (pid < 0) {
		error = urs_fail_errno("fork");
		close(sockets[0]);
	} else {
		*child = (struct urs_child){ pid, sockets[0],
					     options->command[0] };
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

bool urs_child_wait(const struct urs_child *child, u64 nanoseconds)
{
	u64 deadline = urs_clock_now() + nanoseconds;

	/* This makes a child that still waits for its exec exit. */
	shutdown(child->control_fd, SHUT_WR);
	for (;;) {
		siginfo_t info = {};

		if (waitid(P_PID, child->pid, &info,
			   WEXITED | WNOHANG | WNOWAIT) ||
		    info.si_pid)
			return true;
		if (urs_clock_now() >= deadline)
			return false;
		usleep(WAIT_STEP_US);
	}
}

int urs_child_reap(struct urs_child *child)
{
	int status = 0;

	close(child->control_fd);
	waitpid(child->pid, &status, WNOHANG);
	child->pid = 0;
	return WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) :
				     WEXITSTATUS(status);
}
