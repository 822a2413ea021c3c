// SPDX-License-Identifier: GPL-2.0
#include "source/perf/rings.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/file.h"
#include "source/host.h"

/* Room for the largest record, twice. */
#define RING_SIZE_MIN (128 * KIB)

struct task {
	int id; /* a tid, a cgroup's descriptor, or -1 for all */
	bool inherit;
	u32 optional_pid; /* its process, if that is an optional one; else 0 */
};

struct opener {
	struct perf_event_attr attr;
	URS_VEC(struct task) tasks;
	struct urs_ids cpus;
	unsigned long flags;
	int epoll_fd;
	bool wake_late;
	struct urs_perf_rings *rings;
};

static urs_perf_event_opener *fallback_opener;

void urs_perf_event_set_fallback(urs_perf_event_opener *fallback)
{
	fallback_opener = fallback;
}

int urs_perf_event_open(struct perf_event_attr *attr, int pid, int cpu,
			unsigned long flags)
{
	int fd;

	attr->size = sizeof(*attr);
	fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1,
			  flags | PERF_FLAG_FD_CLOEXEC);
	if (fd < 0 && errno == EACCES && fallback_opener)
		return fallback_opener(attr, pid, cpu, flags);
	return fd < 0 ? -errno : fd;
}

static int explain_open_error(int error)
{
	const char *advice = "";

	if (error == -EACCES || error == -EPERM)
		advice =
			": run as root; kernel.perf_event_paranoid 2 or less allows one's own processes, and all with CAP_PERFMON";
	else if (error == -ENOENT || error == -EOPNOTSUPP)
		advice =
			": this machine cannot sample that event; see 'uregsample list'";
	else if (error == -EPIPE)
		advice = ": the helper process is gone; restart the daemon";
	return urs_fail(error == -ENOENT ? -EOPNOTSUPP : error,
			"perf_event_open: %s%s", strerror(-error), advice);
}

static int map_ring(struct opener *opener, int fd, u64 size)
{
	size_t page_size = getpagesize();
	void *memory = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE,
			    MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED) {
		urs_set_errno_error(
			"cannot map a perf ring within the limit of 'ulimit -l'");
		return -ENOBUFS;
	}
	*urs_vec_push(&opener->rings->rings) = (struct urs_perf_ring){
		.page = memory,
		.data = (const u8 *)memory + page_size,
		.size = size,
		.first_fd = opener->rings->fds.count - 1,
	};
	return 0;
}

static int open_cpu(struct opener *opener, int cpu, u64 size)
{
	/* Edge-triggered, as the event of a task that is gone stays ready. */
	struct epoll_event ready = { .events = EPOLLIN | EPOLLET };
	int owner = -1;

	urs_vec_for_each(task, &opener->tasks) {
		int fd, error = 0;

		opener->attr.inherit = task->inherit;
		fd = urs_perf_event_open(&opener->attr, task->id, cpu,
					 opener->flags);
		if (fd == -ESRCH || fd == -ENODEV)
			continue;
		if (fd == -EACCES && task->optional_pid) {
			opener->rings->refused_pid = task->optional_pid;
			continue;
		}
		/* Each kind of core of a hybrid CPU has its own PMU. */
		if (fd == -ENOENT && owner < 0) {
			opener->rings->missing_cpus++;
			return 0;
		}
		if (fd < 0)
			return explain_open_error(fd);
		*urs_vec_push(&opener->rings->fds) = fd;
		if (owner < 0) {
			owner = fd;
			error = map_ring(opener, fd, size);
		} else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner)) {
			error = urs_fail_errno("cannot share a perf ring");
		}
		if (error)
			return error;
		urs_vec_last(&opener->rings->rings)->nr_fds++;
		if (epoll_ctl(opener->epoll_fd, EPOLL_CTL_ADD, fd, &ready))
			return urs_fail_errno("epoll_ctl");
	}
	return 0;
}

static int open_cpus(struct opener *opener, u64 size)
{
	opener->attr.watermark = 1;
	opener->attr.wakeup_watermark = opener->wake_late ? size / 2 : size / 8;
	urs_vec_for_each(cpu, &opener->cpus.list) {
		int error = open_cpu(opener, (int)*cpu, size);

		if (error)
			return error;
	}
	if (opener->rings->rings.count)
		return 0;
	if (opener->rings->missing_cpus)
		return explain_open_error(-ENOENT);
	if (opener->rings->refused_pid)
		return explain_open_error(-EACCES);
	return urs_fail(-ESRCH, "the target is gone, or its CPUs are offline");
}

static void add_processes(struct opener *opener, const struct urs_ids *pids,
			  bool optional, struct urs_ids *tids)
{
	urs_vec_for_each(pid, &pids->list) {
		urs_autofree char *folder = urs_format("/proc/%u/task", *pid);
		size_t first = tids->list.count;

		/* Two ids may be of one process. */
		if (!urs_ids_contain(tids, *pid))
			urs_host_list_ids(folder, tids);
		for (size_t i = first; i < tids->list.count; i++)
			*urs_vec_push(&opener->tasks) =
				(struct task){ (int)tids->list.items[i], true,
					       optional ? *pid : 0 };
	}
}

static void list_tasks(struct opener *opener,
		       const struct urs_perf_scope *scope)
{
	struct urs_ids tids = {};

	add_processes(opener, &scope->pids, false, &tids);
	add_processes(opener, &scope->optional_pids, true, &tids);
	urs_vec_for_each(tid, &scope->tids.list)
		if (!urs_ids_contain(&tids, *tid))
			*urs_vec_push(&opener->tasks) =
				(struct task){ (int)*tid, false };
	urs_vec_free(&tids.list);
}

static int list_cpus(struct opener *opener, const struct urs_ids *wanted)
{
	if (!wanted->list.count)
		return urs_host_online_cpus(&opener->cpus);
	urs_vec_for_each(cpu, &wanted->list)
		*urs_vec_push(&opener->cpus.list) = *cpu;
	return 0;
}

int urs_perf_rings_open(const struct perf_event_attr *attr,
			const struct urs_perf_scope *scope, u64 size,
			int epoll_fd, struct urs_perf_rings *rings)
{
	struct opener opener = { *attr, .epoll_fd = epoll_fd, .rings = rings };
	urs_autoclose int cgroup_fd = -1;
	int error = list_cpus(&opener, &scope->cpus);

	opener.wake_late = scope->wake_late;
	if (!error && scope->cgroup) {
		error = urs_host_open_cgroup(scope->cgroup, &cgroup_fd);
		opener.flags = PERF_FLAG_PID_CGROUP;
	}
	if (urs_perf_scope_has_tasks(scope))
		list_tasks(&opener, scope);
	else
		*urs_vec_push(&opener.tasks) =
			(struct task){ cgroup_fd, false };

	for (size = urs_max(size, RING_SIZE_MIN); !error; size /= 2) {
		error = open_cpus(&opener, size);
		if (!error)
			break;
		urs_perf_rings_close(rings);
		if (error == -ENOBUFS && size > RING_SIZE_MIN)
			error = 0;
	}
	urs_vec_free(&opener.tasks);
	urs_vec_free(&opener.cpus.list);
	return error;
}

void urs_perf_rings_enable(struct urs_perf_rings *rings, bool on)
{
	urs_vec_for_each(fd, &rings->fds)
		ioctl(*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
		      0);
}

void urs_perf_rings_close(struct urs_perf_rings *rings)
{
	urs_vec_for_each(ring, &rings->rings) {
		munmap(ring->page, getpagesize() + ring->size);
		free(ring->unwrapped);
	}
	urs_vec_for_each(fd, &rings->fds)
		close(*fd);
	urs_vec_free(&rings->rings);
	urs_vec_free(&rings->fds);
	*rings = (struct urs_perf_rings){};
}

static u64 read_head(const struct urs_perf_ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

u64 urs_perf_ring_snapshot(struct urs_perf_ring *ring)
{
	ring->head = read_head(ring);
	return ring->head - ring->tail;
}

const struct perf_event_header *urs_perf_ring_peek(struct urs_perf_ring *ring)
{
	u64 offset = ring->tail & (ring->size - 1), first = ring->size - offset;
	const struct perf_event_header *header =
		(const void *)(ring->data + offset);

	if (ring->tail == ring->head)
		return NULL;
	if (header->size <= first)
		return header;
	if (!ring->unwrapped)
		ring->unwrapped = urs_realloc(NULL, UINT16_MAX + 1, 1);
	memcpy(mempcpy(ring->unwrapped, header, first), ring->data,
	       header->size - first);
	return ring->unwrapped;
}

/* Reads the one field that the event's read_format adds to its count, or 0. */
static u64 read_extra(int fd)
{
	u64 words[2];

	return read(fd, words, sizeof(words)) == sizeof(words) ? words[1] : 0;
}

u64 urs_perf_ring_lost(const struct urs_perf_rings *rings,
		       const struct urs_perf_ring *ring)
{
	u64 total = 0;

	for (u32 i = 0; i < ring->nr_fds; i++)
		total += read_extra(rings->fds.items[ring->first_fd + i]);
	return total;
}

u64 urs_perf_ring_time_enabled(const struct urs_perf_rings *rings,
			       const struct urs_perf_ring *ring)
{
	return read_extra(rings->fds.items[ring->first_fd]);
}

void urs_perf_ring_release(struct urs_perf_ring *ring)
{
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}

u64 urs_perf_ring_room(const struct urs_perf_ring *ring)
{
	return ring->size - (read_head(ring) - ring->page->data_tail);
}
