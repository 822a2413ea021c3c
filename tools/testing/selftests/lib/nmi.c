// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "nmi.h"

#define NAME "urs_test_nmi"

const char *nmi_skip_reason(void)
{
	if (sysconf(_SC_NPROCESSORS_ONLN) <= NMI_CPU)
		return "NMIs need two CPUs";
	if (!access("/sys/bus/event_source/devices/cpu", F_OK))
		return "a real PMU has the raw events";
	return NULL;
}

int nmi_load(const char *parameters)
{
	char path[PATH_MAX];
	cpu_set_t cpus;
	int error, fd;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		return -errno;

	/* A test that aborted has left it loaded. */
	nmi_unload();
	snprintf(path, sizeof(path), "%s/" NAME ".ko",
		 getenv("URS_MODULES") ?: ".");
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	error = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	return error;
}

void nmi_unload(void)
{
	syscall(SYS_delete_module, NAME, O_NONBLOCK);
}

int nmi_send(unsigned int count)
{
	int fd = open("/sys/module/" NAME "/parameters/send",
		      O_WRONLY | O_CLOEXEC);
	int error;

	if (fd < 0)
		return -errno;
	error = dprintf(fd, "%d %u", NMI_CPU, count) < 0 ? -errno : 0;
	close(fd);
	return error;
}
