// SPDX-License-Identifier: GPL-2.0
#include "daemon/privileges/perf_helper.h"

#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/file.h"
#include "source/perf/rings.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

/* A request for a cgroup's event comes with the cgroup's descriptor. */
struct request {
	struct perf_event_attr attr;
	int pid;
	int cpu;
};

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int helper_socket = -1;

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

static int serve_request(int socket)
{
	urs_autoclose int cgroup_fd = -1, fd = -1;
	struct request request;
	int error =
		receive_message(socket, &request, sizeof(request), &cgroup_fd);

	if (error)
		return error;
	fd = open_requested(&request, cgroup_fd);
	error = fd < 0 ? fd : 0;
	return send_message(socket, &error, sizeof(error), fd);
}

static void __noreturn helper_main(int socket,
				   const struct urs_account *account)
{
	prctl(PR_SET_NAME, "urs-perf-helper");
	if (urs_privileges_drop_to_admin(account)) {
		urs_print_error();
		_exit(URS_EXIT_FAILURE);
	}
	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	while (!serve_request(STDIN_FILENO))
		;
	_exit(0);
}

static int ask_helper(const struct perf_event_attr *attr, int pid, int cpu,
		      unsigned long flags)
{
	struct request request = { *attr, pid, cpu };
	int error, fd = -1;

	pthread_mutex_lock(&lock);
	if (send_message(helper_socket, &request, sizeof(request),
			 flags & PERF_FLAG_PID_CGROUP ? pid : -1) ||
	    receive_message(helper_socket, &error, sizeof(error), &fd))
		error = -EPIPE;
	pthread_mutex_unlock(&lock);
	/* The kernel drops the descriptor if our table of them is full. */
	return error ?: fd < 0 ? -EMFILE : fd;
}

int urs_perf_helper_start(const struct urs_account *account)
{
	int sockets[2];
	pid_t child;

	if (urs_read_number(PARANOID, 0) <= 2 || !urs_privileges_has_admin())
		return 0;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return urs_fail_errno("socketpair");
	child = fork();
	if (child < 0)
		return urs_fail_errno("fork");
	close(sockets[!child]);
	if (!child)
		helper_main(sockets[0], account);
	helper_socket = sockets[1];
	urs_perf_event_set_fallback(ask_helper);
	return 0;
}
