// SPDX-License-Identifier: GPL-2.0
/*
 * An open /proc/PID/mem stays with the address space that it was opened on, so
 * it never reads a later program or a later owner of the pid.
 */
#include "maps/live_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "object/content.h"
#include "object/io/timed_call.h"
#include "source/host.h"
#include "source/tracking/proc_scan.h"

#define SIGNATURE_SIZE 64
#define DIRECT_PAGES_MAX 32
#define PAGE_IS_PRESENT BIT_ULL(63)

/* All that is needed to open the memory and know that it is the right one. */
struct target {
	u32 pid;
	u32 tid;
	u64 since;
	u64 signature_address;
	size_t signature_size;
	u8 signature[SIGNATURE_SIZE]; /* the start of a mapped file's code */
};

struct process_memory {
	struct urs_live_memory memory;
	struct target target;
	int fd; /* or -1 */
	int pagemap; /* open if reads need not all be timed; or -1 */
	int error; /* that every further read would give */
};

/* It owns all that it uses, since it may be abandoned. */
struct read_call {
	struct urs_timed_call call;
	struct target target;
	int fd;
	int error;
	u64 address;
	size_t size;
	u8 bytes[];
};

static int read_exactly(int fd, u64 address, void *bytes, size_t size)
{
	ssize_t done = pread(fd, bytes, size, (off_t)address);

	if (done == (ssize_t)size)
		return 0;
	return done ? -EFAULT : -ESRCH;
}

static bool is_target(int fd, const struct target *target)
{
	u64 start_time = urs_proc_start_time(target->pid);
	u8 found[SIGNATURE_SIZE];

	return start_time && start_time <= target->since &&
	       !read_exactly(fd, target->signature_address, found,
			     target->signature_size) &&
	       !memcmp(found, target->signature, target->signature_size);
}

static int open_thread(const struct target *target, u32 tid)
{
	urs_autofree char *path =
		urs_format("/proc/%u/task/%u/mem", target->pid, tid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && (errno == EACCES || errno == EPERM))
		return -EACCES;
	if (fd < 0)
		return errno == ENOENT || errno == ESRCH ? -ESRCH : -EFAULT;
	if (is_target(fd, target))
		return fd;
	close(fd);
	return -ESRCH;
}

static void run_read(struct urs_timed_call *timed)
{
	struct read_call *call = container_of(timed, struct read_call, call);

	if (call->fd < 0)
		call->fd = open_thread(&call->target, call->target.pid);
	/* A main thread that has exited has no memory. */
	if (call->fd < 0)
		call->fd = open_thread(&call->target, call->target.tid);
	call->error = call->fd < 0 ? call->fd :
				     read_exactly(call->fd, call->address,
						  call->bytes, call->size);
}

static void discard_read(struct urs_timed_call *timed)
{
	struct read_call *call = container_of(timed, struct read_call, call);

	if (call->fd >= 0)
		close(call->fd);
	free(call);
}

/* Whether it runs as our user or as root, in our PID namespace. */
static bool can_signal_us(u32 pid)
{
	urs_autofree char *path = urs_format("/proc/%u/ns/pid", pid);
	struct urs_task_status status;
	struct stat ours, theirs;

	return urs_task_status_read(pid, &status) &&
	       (status.uid == geteuid() || !status.uid) &&
	       !stat("/proc/self/ns/pid", &ours) && !stat(path, &theirs) &&
	       ours.st_ino == theirs.st_ino;
}

/*
 * A process could drop a page between our look at its pagemap and our read, to
 * make us hang. Only one that could as well stop us by a signal gets the chance.
 */
static int open_pagemap(u32 pid)
{
	urs_autofree char *path = urs_format("/proc/%u/pagemap", pid);

	return can_signal_us(pid) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static bool is_in_memory(int pagemap, u64 address, size_t size)
{
	u64 page_size = getpagesize(), first = address / page_size;
	u64 count = (address % page_size + size + page_size - 1) / page_size;
	u64 entries[DIRECT_PAGES_MAX];

	if (pagemap < 0 || count > DIRECT_PAGES_MAX ||
	    read_exactly(pagemap, first * 8, entries, count * 8))
		return false;
	while (count--)
		if (!(entries[count] & PAGE_IS_PRESENT))
			return false;
	return true;
}

/* A page fault can wait forever for a file's server, hence the timed call. */
static int read_timed(struct process_memory *process, u64 address, void *bytes,
		      size_t size)
{
	bool was_open = process->fd >= 0;
	struct read_call *call;
	int error;

	call = urs_alloc(1, sizeof(*call) + size);
	*call = (struct read_call){ { run_read, discard_read, true },
				    process->target,
				    process->fd,
				    .address = address,
				    .size = size };
	process->fd = -1;
	error = urs_timed_call_run(&call->call,
				   URS_TIMED_CALL_LOOKUP |
					   urs_hash_u64(process->target.pid));
	if (error)
		return error;
	process->fd = call->fd;
	error = call->error;
	if (!was_open && process->fd >= 0 && process->pagemap < 0)
		process->pagemap = open_pagemap(process->target.pid);
	if (!error)
		memcpy(bytes, call->bytes, size);
	free(call);
	return error;
}

static int read_process(struct urs_live_memory *memory, u64 address,
			void *bytes, size_t size)
{
	struct process_memory *process =
		container_of(memory, struct process_memory, memory);
	int error;

	if (process->error)
		return process->error;
	/* A timed call takes a millisecond on a busy machine. */
	if (process->fd >= 0 && is_in_memory(process->pagemap, address, size))
		error = read_exactly(process->fd, address, bytes, size);
	else
		error = read_timed(process, address, bytes, size);
	if (error == -ESRCH || error == -EACCES)
		process->error = error;
	return error;
}

struct urs_live_memory *
urs_live_memory_new(const struct urs_execution *execution, u32 tid,
		    const struct urs_mapping *mapping)
{
	struct process_memory *process = urs_new(struct process_memory);
	const struct urs_image *image = urs_object_image(mapping->object);
	struct target *target = &process->target;

	process->memory.read = read_process;
	process->fd = -1;
	process->pagemap = -1;
	if (!execution) {
		process->error = -ENODATA;
		return &process->memory;
	}
	*target = (struct target){ execution->pid, tid, execution->since,
				   mapping->start };
	if (image && mapping->offset < image->size) {
		target->signature_size =
			urs_min(image->size - mapping->offset, SIGNATURE_SIZE);
		memcpy(target->signature, image->bytes + mapping->offset,
		       target->signature_size);
	}
	return &process->memory;
}

void urs_live_memory_free(struct urs_live_memory *memory)
{
	struct process_memory *process =
		container_of(memory, struct process_memory, memory);

	if (process->fd >= 0)
		close(process->fd);
	if (process->pagemap >= 0)
		close(process->pagemap);
	free(process);
}
