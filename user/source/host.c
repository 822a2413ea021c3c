// SPDX-License-Identifier: GPL-2.0
#include "source/host.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <pthread.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"

static s64 time_namespace_offset;

static void read_time_namespace_offset(void)
{
	urs_autofree char *text = NULL;
	char *field;

	if (urs_read_file("/proc/self/timens_offsets", KIB, &text, NULL))
		return;
	field = strstr(text, "monotonic");
	if (!field)
		return;
	time_namespace_offset =
		strtoll(field + strlen("monotonic"), &field, 10) *
		(s64)NSEC_PER_SEC;
	time_namespace_offset += strtoll(field, NULL, 10);
}

u64 urs_host_now(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_time_namespace_offset);
	return urs_clock_now() - time_namespace_offset;
}

s64 urs_host_wall_offset(void)
{
	u64 now = urs_host_now();

	return (s64)(urs_clock_read(CLOCK_REALTIME) - now);
}

void urs_host_describe(struct urs_source_info *info)
{
	info->machine = URS_MACHINE_NATIVE;
	info->wall_offset = urs_host_wall_offset();
	if (gethostname(info->hostname, sizeof(info->hostname) - 1))
		info->hostname[0] = '\0';
}

int urs_host_online_cpus(struct urs_ids *cpus)
{
	urs_autofree char *text = NULL;
	int error = urs_read_file("/sys/devices/system/cpu/online", 64 * KIB,
				  &text, NULL);

	return error ?: urs_parse_ids(text, cpus);
}

int urs_host_check_cpus(const struct urs_ids *cpus)
{
	long count = sysconf(_SC_NPROCESSORS_CONF);

	urs_vec_for_each(cpu, &cpus->list)
		if (*cpu >= count)
			return urs_fail(-EINVAL,
					"there is no CPU %u: the last is %ld",
					*cpu, count - 1);
	return 0;
}

char *urs_host_cgroup_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char buffer[2 * PATH_MAX], *found = NULL;
	struct mntent entry;

	if (!mounts)
		return NULL;
	while (!found && getmntent_r(mounts, &entry, buffer, sizeof(buffer)))
		if (!strcmp(entry.mnt_type, "cgroup2"))
			found = urs_strdup(entry.mnt_dir);
	endmntent(mounts);
	return found;
}

int urs_host_open_cgroup(const char *name, int *fd)
{
	urs_autofree char *mount = urs_host_cgroup_mount();
	urs_autofree char *below = urs_format("%s/%s", mount ?: "", name);
	const char *const paths[] = { below, name };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct statfs filesystem;

		*fd = open(paths[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (*fd < 0)
			continue;
		if (!fstatfs(*fd, &filesystem) &&
		    filesystem.f_type == CGROUP2_SUPER_MAGIC)
			return 0;
		close(*fd);
	}
	*fd = -1;
	return urs_fail(
		-ENOENT,
		"cgroup '%s': no such folder in the cgroup v2 hierarchy", name);
}

void urs_host_list_ids(const char *folder, struct urs_ids *ids)
{
	DIR *listing = opendir(folder);
	struct dirent *entry;

	if (!listing)
		return;
	while ((entry = readdir(listing))) {
		u32 id = strtoul(entry->d_name, NULL, 10);

		if (id)
			*urs_vec_push(&ids->list) = id;
	}
	closedir(listing);
}

/* The task's name comes before these fields, but its newlines are escaped. */
static const char *field(const char *text, const char *name)
{
	const char *found = strstr(text, name);

	return found ? found + strlen(name) : "";
}

bool urs_task_status_read(u32 tid, struct urs_task_status *status)
{
	urs_autofree char *path = urs_format("/proc/%u/status", tid);
	urs_autofree char *text = NULL;

	if (urs_read_file(path, MIB, &text, NULL))
		return false;
	*status = (struct urs_task_status){
		.state = *field(text, "\nState:\t"),
		.pid = strtoul(field(text, "\nTgid:"), NULL, 10),
		.parent = strtoul(field(text, "\nPPid:"), NULL, 10),
		.uid = strtoul(field(text, "\nUid:"), NULL, 10),
	};
	return status->pid;
}

u32 urs_host_process_of(u32 tid)
{
	struct urs_task_status status;

	return urs_task_status_read(tid, &status) ? status.pid : 0;
}

bool urs_host_perf_has_cgroup2(void)
{
	urs_autofree char *groups = NULL;

	return !urs_read_file("/proc/self/cgroup", 64 * KIB, &groups, NULL) &&
	       !strstr(groups, "perf_event:") && !strstr(groups, "perf_event,");
}
