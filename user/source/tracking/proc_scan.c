// SPDX-License-Identifier: GPL-2.0
#include "source/tracking/proc_scan.h"

#include <limits.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/file.h"
#include "source/host.h"
#include "source/perf/record.h"

#define MAPS_MAX (256 * MIB)
#define STAT_START_TIME_FIELD 22

bool urs_proc_comm(u32 pid, u32 tid, char comm[URS_COMM_SIZE])
{
	urs_autofree char *path = urs_format("/proc/%u/task/%u/comm", pid, tid);
	urs_autofree char *text = NULL;
	size_t size;

	if (urs_read_file(path, KIB, &text, &size) || !size)
		return false;
	snprintf(comm, URS_COMM_SIZE, "%.*s", (int)size - 1, text);
	return true;
}

static void scan_thread(u32 pid, u32 tid, u64 time,
			struct urs_change_queue *queue)
{
	struct urs_change change = {
		.type = tid == pid ? URS_CHANGE_EXEC : URS_CHANGE_COMM,
		.pid = pid,
		.tid = tid,
		.time = time,
	};

	if (urs_proc_comm(pid, tid, change.comm))
		urs_change_queue_add(queue, &change);
}

/* /proc writes a newline in a path as \012. */
static void unescape_newlines(char *path)
{
	while ((path = strstr(path, "\\012"))) {
		*path++ = '\n';
		memmove(path, path + 3, strlen(path + 3) + 1);
	}
}

/* "START-END r-xp OFFSET MAJOR:MINOR INODE   PATH" */
bool urs_proc_parse_mapping(char *line, struct urs_file_ref *file, u64 *offset,
			    bool *is_code)
{
	unsigned int major_number;

	file->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	file->end = strtoull(line + 1, &line, 16);
	if (strnlen(line, 5) < 5)
		return false;
	*is_code = line[3] == 'x';
	*offset = strtoull(line + 5, &line, 16);
	major_number = strtoul(line, &line, 16);
	if (*line != ':')
		return false;
	file->device = makedev(major_number, strtoul(line + 1, &line, 16));
	file->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	unescape_newlines(line);
	file->path = urs_perf_is_anonymous(line) ? NULL : line;
	return true;
}

/* Returns whether this thread still has the process's memory. */
static bool scan_maps(u32 pid, u32 tid, u64 time,
		      struct urs_change_queue *queue)
{
	urs_autofree char *maps_path = urs_format("/proc/%u/maps", tid);
	urs_autofree char *exe_path = urs_format("/proc/%u/exe", tid);
	urs_autofree char *text = NULL;
	char executable[PATH_MAX] = "", *rest, *line;
	struct urs_change change = {
		.type = URS_CHANGE_MAP,
		.pid = pid,
		.tid = tid,
		.time = time,
		.map.file = { .pid = tid,
			      .seen_at = urs_clock_read(CLOCK_REALTIME) },
	};

	if (readlink(exe_path, executable, sizeof(executable) - 1) < 0)
		executable[0] = '\0';
	if (urs_read_file(maps_path, MAPS_MAX, &text, NULL) || !*text)
		return false;
	for (rest = text; (line = strsep(&rest, "\n"));) {
		bool is_code;

		if (!urs_proc_parse_mapping(line, &change.map.file,
					    &change.map.offset, &is_code) ||
		    !is_code)
			continue;
		change.map.is_program =
			change.map.file.path &&
			!strcmp(change.map.file.path, executable);
		urs_change_queue_add(queue, &change);
	}
	return true;
}

void urs_proc_scan(u32 pid, u64 time, struct urs_change_queue *queue)
{
	urs_autofree char *folder = urs_format("/proc/%u/task", pid);
	struct urs_ids tids = {};

	urs_host_list_ids(folder, &tids);
	scan_thread(pid, pid, time, queue);
	urs_vec_for_each(tid, &tids.list)
		if (*tid != pid)
			scan_thread(pid, *tid, time, queue);
	/* A main thread that has exited shows no mappings. */
	for (size_t i = 0; i < urs_min(tids.list.count, 3); i++)
		if (scan_maps(pid, tids.list.items[i], time, queue))
			break;
	urs_vec_free(&tids.list);
}

u64 urs_proc_start_time(u32 pid)
{
	urs_autofree char *path = urs_format("/proc/%u/stat", pid);
	urs_autofree char *text = NULL;
	u64 now = urs_host_now(), age;
	const char *field;

	if (urs_read_file(path, 4 * KIB, &text, NULL))
		return 0;
	/* The name, which may hold anything, is field 2. */
	field = strrchr(text, ')');
	for (int i = 2; field && i < STAT_START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return 0;
	age = urs_clock_read(CLOCK_BOOTTIME) -
	      strtoull(field, NULL, 10) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
	return age < now ? now - age : 1;
}
