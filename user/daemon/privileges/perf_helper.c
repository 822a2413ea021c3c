// SPDX-License-Identifier: GPL-2.0
#include "daemon/privileges/perf_helper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "source/perf/rings.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define RETRY_FORK_MS 1000

/*
 * Each request has a connection of its own, so that the daemon sees the end of
 * a helper that is killed while it works. A request for a cgroup's event comes
 * with the cgroup's descriptor.
 */
struct request {
	struct perf_event_attr attr;
	int pid;
	int cpu;
};

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static int helper_socket = -1;
static pid_t first_helper;
static _Atomic bool helper_missing;

/* Passes @fd along, unless it is negative. */
static int send_message(int socket, void *bytes, size_t size, int fd)
{
	union rights rights = { .bytes = {} };
	struct iovec body = { bytes, size };
	struct msghdr message = { .msg_iov = &body, .msg_iovlen = 1 };

	if (fd >= 0) {
		rights.header.cmsg_len = CMSG_LEN(sizeof(fd));
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		memcpy(rights.bytes + CMSG_LEN(0), &fd, sizeof(fd));
		message.msg_control = &rights;
		message.msg_controllen = sizeof(rights);
	}
	return sendmsg(socket, &message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

/* Sets *@fd to the descriptor that was passed along, or to -1. */
static int receive_message(int socket, void *bytes, size_t size, int *fd)
{
	union rights rights = { .bytes = {} };
	struct iovec body = { bytes, size };
	struct msghdr message = { .msg_iov = &body,
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = CMSG_LEN(sizeof(*fd)) };
	ssize_t got =
		TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));

	*fd = -1;
	if (rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, rights.bytes + CMSG_LEN(0), sizeof(*fd));
	return got == (ssize_t)size ? 0 : -EPIPE;
}

/* Refuses probes and breakpoints, which with CAP_SYS_ADMIN can change a program. */
static int open_requested(struct request *request, int cgroup_fd)
{
	u32 type = request->attr.type;

	if (type != PERF_TYPE_HARDWARE && type != PERF_TYPE_SOFTWARE &&
	    type != PERF_TYPE_HW_CACHE && type != PERF_TYPE_RAW)
		return -EACCES;
	if (cgroup_fd < 0)
		return urs_perf_event_open(&request->attr, request->pid,
					   request->cpu, 0);
	return urs_perf_event_open(&request->attr, cgroup_fd, request->cpu,
				   PERF_FLAG_PID_CGROUP);
}

static void serve_request(int connection)
{
	urs_autoclose int cgroup_fd = -1, fd = -1;
	struct request request;
	int error;

	if (receive_message(connection, &request, sizeof(request), &cgroup_fd))
		return;
	fd = open_requested(&request, cgroup_fd);
	error = fd < 0 ? fd : 0;
	send_message(connection, &error, sizeof(error), fd);
}

/* Exits once the daemon has ended. */
static void accept_request(void)
{
	urs_autoclose int connection = -1;
	char byte;

	if (receive_message(STDIN_FILENO, &byte, sizeof(byte), &connection))
		_exit(0);
	serve_request(connection);
}

/*
 * Forks the standby, and sets *@peer to a socket that hangs up when it dies.
 * The standby returns from here, with no peer, once the helper has died.
 */
static void fork_standby(int *peer)
{
	struct pollfd daemon = { STDIN_FILENO };
	int sockets[2];
	pid_t child;
	char byte;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets))
		return;
	child = fork();
	close(sockets[!child]);
	if (child > 0) {
		*peer = sockets[1];
		return;
	}
	if (!child) {
		prctl(PR_SET_NAME, "urs-standby");
		if (read(sockets[0], &byte, 1) || poll(&daemon, 1, 0))
			_exit(0);
		prctl(PR_SET_NAME, "urs-perf-helper");
	}
	close(sockets[!!child]);
}

static void __noreturn helper_main(int socket,
				   const struct urs_account *account)
{
	struct pollfd fds[] = { { STDIN_FILENO, POLLIN }, { -1 } };
	int *peer = &fds[1].fd;

	prctl(PR_SET_NAME, "urs-perf-helper");
	if (urs_privileges_drop_to_admin(account)) {
		urs_print_error();
		_exit(URS_EXIT_FAILURE);
	}
	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	signal(SIGCHLD, SIG_IGN);
	for (;;) {
		if (*peer < 0)
			fork_standby(peer);
		if (poll(fds, ARRAY_SIZE(fds),
			 *peer < 0 ? RETRY_FORK_MS : -1) <= 0)
			continue;
		if (fds[0].revents)
			accept_request();
		if (fds[1].revents) {
			close(*peer);
			*peer = -1;
		}
	}
}

/* Returns -EPIPE if no helper answered. */
static int send_request(struct request *request, int cgroup_fd, int *fd)
{
	int sockets[2], error, answer;
	char byte = 0;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return -errno;
	error = send_message(sockets[0], request, sizeof(*request), cgroup_fd) ?:
			send_message(helper_socket, &byte, sizeof(byte),
				     sockets[1]);
	close(sockets[1]);
	error = error ?:
			receive_message(sockets[0], &answer, sizeof(answer),
					fd);
	close(sockets[0]);
	return error ? -EPIPE : answer;
}

static int ask_helper(const struct perf_event_attr *attr, int pid, int cpu,
		      unsigned long flags)
{
	int cgroup_fd = flags & PERF_FLAG_PID_CGROUP ? pid : -1, fd = -1;
	struct request request = { *attr, pid, cpu };
	int error;

	if (!first_helper && urs_read_number(PARANOID, 0) <= 2)
		return -EACCES;
	error = send_request(&request, cgroup_fd, &fd);
	/* The helper may have been killed just now: ask its standby. */
	if (error == -EPIPE)
		error = send_request(&request, cgroup_fd, &fd);
	if (error == -EPIPE)
		helper_missing = true;
	/* The kernel drops the descriptor if our table of them is full. */
	return error ?: fd < 0 ? -EMFILE : fd;
}

int urs_perf_helper_start(const struct urs_account *account)
{
	int sockets[2];

	if (!urs_privileges_has_admin())
		return 0;
	urs_perf_event_set_fallback(ask_helper);
	if (urs_read_number(PARANOID, 0) <= 2)
		return 0;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return urs_fail_errno("socketpair");
	first_helper = fork();
	if (first_helper < 0)
		return urs_fail_errno("fork");
	close(sockets[!first_helper]);
	if (!first_helper)
		helper_main(sockets[0], account);
	helper_socket = sockets[1];
	return 0;
}

int urs_perf_helper_check(void)
{
	static bool reaped;

	/* Later helpers are not our children. */
	if (first_helper && !reaped)
		reaped = waitpid(first_helper, NULL, WNOHANG);
	if (helper_missing)
		return urs_fail(
			-EPIPE,
			"kernel.perf_event_paranoid is above 2, and no helper process is running: start the daemon again");
	return 0;
}

void urs_perf_helper_clear(void)
{
	helper_missing = false;
}
