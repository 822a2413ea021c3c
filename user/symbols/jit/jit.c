// SPDX-License-Identifier: GPL-2.0
#include "symbols/jit/jit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/vec.h"
#include "object/io/path.h"
#include "source/host.h"
#include "source/tracking/proc_scan.h"
#include "symbols/jit/dump.h"
#include "symbols/jit/map.h"

#define PROCESSES_MAX 64
#define MEMORY_MAX (16 * MIB)
#define BURST (8 * NSEC_PER_SEC)
#define PROC_FILE_MAX MIB
/* Where the rate is limited, a refresh reads no more of a jitdump than this. */
#define DUMP_RECORDS_MAX 16384
/* Files and processes are stamped by coarse clocks. */
#define START_SLACK (2 * NSEC_PER_SEC)

struct process {
	u32 pid;
	struct urs_jit_map *map; /* NULL if it has none */
	struct urs_jit_dump *dump; /* likewise */
	bool stale;
	bool dump_is_current;
	bool warned;
};

struct urs_jit {
	bool recorded;
	u64 rate;
	u64 spent_until; /* when the bytes read so far are due at @rate */
	bool warned_of_rate;
	URS_VEC(struct process) processes; /* most recently used last */
};

/* The process that a map belongs to, as /proc describes it. */
struct owner {
	u32 own_pid; /* in its innermost namespace */
	uid_t user;
	u64 started; /* ns since the epoch */
};

static u64 last_number(const char *status, const char *key, u64 otherwise)
{
	const char *line = strstr(status, key), *end;

	if (!line)
		return otherwise;
	end = strchrnul(line + 1, '\n');
	line = memrchr(line, '\t', end - line);
	return line ? strtoull(line, NULL, 10) : otherwise;
}

static int read_owner(u32 pid, struct owner *owner)
{
	urs_autofree char *path = urs_format("/proc/%u/status", pid);
	urs_autofree char *status = NULL;
	int error = urs_read_file(path, PROC_FILE_MAX, &status, NULL);

	if (error)
		return error;
	owner->own_pid = last_number(status, "\nNStgid:", pid);
	owner->user = last_number(status, "\nUid:", 0);
	owner->started = urs_proc_start_time(pid) + urs_host_wall_offset();
	return 0;
}

/* Anyone can write to /tmp, and the maps of dead processes stay there. */
static bool is_written_by(int fd, const struct owner *owner)
{
	struct stat status;

	if (fstat(fd, &status))
		return false;
	return (!status.st_uid || status.st_uid == owner->user) &&
	       (status.st_mtime + 1) * NSEC_PER_SEC + START_SLACK >=
		       owner->started;
}

/* A symbolic link would let a process make us read any file that root owns. */
static int open_in_root(const struct urs_jit *jit, u32 root_pid, u32 own_pid)
{
	urs_autofree char *path = urs_format("/tmp/perf-%u.map", own_pid);

	return urs_path_open(root_pid, path, jit->recorded ? 0 : O_NOFOLLOW);
}

static int open_map(const struct urs_jit *jit, u32 pid)
{
	struct owner owner;
	int fd;

	if (jit->recorded || read_owner(pid, &owner))
		return open_in_root(jit, 0, pid);
	fd = open_in_root(jit, pid, owner.own_pid);
	/* An agent outside a container names the map by the outer pid. */
	if (fd < 0)
		fd = open_in_root(jit, 0, pid);
	if (fd < 0 || is_written_by(fd, &owner))
		return fd;
	close(fd);
	return -ESTALE;
}

/*
 * One map may use half of the remaining budget, which leaves some for others.
 */
static void read_map(struct urs_jit *jit, struct process *process)
{
	u64 now = urs_clock_now(), per_ms = jit->rate / 1000, used, bytes;

	if (!per_ms) {
		urs_jit_map_update(process->map, URS_JIT_BYTES_MAX);
		return;
	}
	jit->spent_until = urs_max(jit->spent_until, now);
	used = urs_min(jit->spent_until - now, BURST);
	bytes = urs_jit_map_update(process->map,
				   (BURST - used) / NSEC_PER_MSEC * per_ms / 2);
	jit->spent_until += bytes * NSEC_PER_MSEC / per_ms;
	if (jit->warned_of_rate || !urs_jit_map_is_behind(process->map))
		return;
	urs_warn(
		"JIT code has no names until its map is read, at %llu MiB a second: that of process %u is behind",
		jit->rate / MIB, process->pid);
	jit->warned_of_rate = true;
}

static void update(struct urs_jit *jit, struct process *process)
{
	int fd = -1;

	if (process->map)
		read_map(jit, process);
	if (!process->map || urs_jit_map_is_deleted(process->map))
		fd = open_map(jit, process->pid);
	if (fd >= 0) {
		urs_jit_map_free(process->map);
		process->map = urs_jit_map_new(fd, jit->recorded);
		read_map(jit, process);
	}
	process->stale = false;
	if (process->warned || !process->map ||
	    !urs_jit_map_is_garbage(process->map))
		return;
	urs_warn("the JIT map of process %u has no line \"START SIZE name\"",
		 process->pid);
	process->warned = true;
}

static void update_dump(const struct urs_jit *jit, struct process *process,
			const char *path)
{
	if (!process->dump) {
		int fd = jit->recorded ?
				 -ENOENT :
				 urs_path_open(process->pid, path, O_NOFOLLOW);

		if (fd < 0)
			fd = urs_path_open(0, path, O_NOFOLLOW);
		if (fd < 0)
			return;
		process->dump = urs_jit_dump_new(fd);
	}
	urs_jit_dump_update(process->dump,
			    jit->rate ? DUMP_RECORDS_MAX : UINT64_MAX);
}

static void free_process(struct process process)
{
	urs_jit_map_free(process.map);
	urs_jit_dump_free(process.dump);
}

struct urs_jit *urs_jit_new(bool recorded, u64 rate)
{
	struct urs_jit *jit = urs_new(struct urs_jit);

	jit->recorded = recorded;
	jit->rate = rate;
	return jit;
}

void urs_jit_free(struct urs_jit *jit)
{
	urs_vec_for_each(process, &jit->processes)
		free_process(*process);
	urs_vec_free(&jit->processes);
	free(jit);
}

/* Removes a process from the list and returns it, or returns a new one. */
static struct process remove_process(struct urs_jit *jit, u32 pid)
{
	struct process process = { .pid = pid, .stale = true };

	for (size_t at = jit->processes.count; at--;) {
		if (jit->processes.items[at].pid == pid) {
			process = jit->processes.items[at];
			urs_vec_remove(&jit->processes, at, 1);
			break;
		}
	}
	return process;
}

void urs_jit_forget(struct urs_jit *jit, u32 pid)
{
	free_process(remove_process(jit, pid));
}

static bool is_too_large(const struct urs_jit *jit)
{
	size_t memory = 0;

	urs_vec_for_each(process, &jit->processes) {
		memory += process->map ? urs_jit_map_memory(process->map) : 0;
		memory += process->dump ? urs_jit_dump_memory(process->dump) :
					  0;
	}
	return jit->processes.count >= PROCESSES_MAX || memory > MEMORY_MAX;
}

/* A jitdump tells more than a map, unless its writer has yet to flush it. */
static bool find_code(const struct process *process,
		      const struct urs_jit_query *query,
		      struct urs_jit_code *code)
{
	bool found = process->dump && query->dump_path &&
		     urs_jit_dump_find(process->dump, query, code);

	if (found && !code->guessed)
		return true;
	return (process->map && urs_jit_map_find(process->map, query, code)) ||
	       found;
}

bool urs_jit_find(struct urs_jit *jit, const struct urs_jit_query *query,
		  struct urs_jit_code *code)
{
	struct process process = remove_process(jit, query->pid);

	if (process.stale) {
		while (is_too_large(jit))
			urs_jit_forget(jit, jit->processes.items[0].pid);
		update(jit, &process);
		process.dump_is_current = false;
	}
	if (query->dump_path && !process.dump_is_current) {
		update_dump(jit, &process, query->dump_path);
		process.dump_is_current = true;
	}
	*urs_vec_push(&jit->processes) = process;
	return find_code(&process, query, code);
}

void urs_jit_refresh(struct urs_jit *jit)
{
	urs_vec_for_each(process, &jit->processes)
		process->stale = true;
}
