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

/* It comes with a cgroup's descriptor, or with none. */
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

static bool send_with(int socket, void *bytes, size_t size, int fd)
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
	return sendmsg(socket, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

/* *@fd is -1 if none came. */
static bool receive_with(int socket, void *bytes, size_t size, int *fd)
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
	return got == (ssize_t)size;
}

/* No probe or breakpoint: with this capability they can change a program. */
static int open_as_asked(struct request *request, int cgroup_fd)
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

static bool answer_one(int socket)
{
	urs_autoclose int cgroup_fd = -1, fd = -1;
	struct request request;
	int error;

	if (!receive_with(socket, &request, sizeof(request), &cgroup_fd))
		return false;
	fd = open_as_asked(&request, cgroup_fd);
	error = fd < 0 ? fd : 0;
	return send_with(socket, &error, sizeof(error), fd);
}

static int be_helper(int socket, const struct urs_account *account)
{
	prctl(PR_SET_NAME, "urs-perf-helper");
	if (urs_privileges_drop_to_admin(account)) {
		urs_print_error();
		return URS_EXIT_FAILURE;
	}
	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	while (answer_one(STDIN_FILENO))
		;
	return 0;
}

static int ask_helper(const struct perf_event_attr *attr, int pid, int cpu,
		      unsigned long flags)
{
	struct request request = { *attr, pid, cpu };
	int error, fd = -1;

	pthread_mutex_lock(&lock);
	if (!send_with(helper_socket, &request, sizeof(request),
		       flags & PERF_FLAG_PID_CGROUP ? pid : -1) ||
	    !receive_with(helper_socket, &error, sizeof(error), &fd))
		error = -EPIPE;
	pthread_mutex_unlock(&lock);
	/* The kernel drops a descriptor that there is no room for. */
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
		_exit(be_helper(sockets[0], account));
	helper_socket = sockets[1];
	urs_perf_event_set_deputy(ask_helper);
	return 0;
}
