// SPDX-License-Identifier: GPL-2.0
#include "maps/swapped_stack.h"

#include <fcntl.h>
#include <sys/sysinfo.h>

#include "base/file.h"
#include "base/map.h"
#include "object/io/timed_call.h"
#include "source/host.h"

#define PAGEMAP_SWAPPED BIT_ULL(62)
#define MAPS_MAX (256 * MIB)
#define DEFAULT_STACK_SIZE MIB
#define SLEEPERS_BUDGET (32 * MIB)

/* It owns all that it uses, since it may be abandoned. */
struct read_call {
	struct urs_timed_call call;
	u32 tid;
	u64 start;
	u64 end;
	u64 budget;
};

static bool swap_is_used(void)
{
	struct sysinfo info;

	return !sysinfo(&info) && info.freeswap < info.totalswap;
}

static int open_proc(u32 tid, const char *name)
{
	urs_autofree char *path = urs_format("/proc/%u/%s", tid, name);

	return open(path, O_RDONLY | O_CLOEXEC);
}

static void read_pages(struct urs_timed_call *timed)
{
	struct read_call *call = container_of(timed, struct read_call, call);
	u64 page = getpagesize(), first = call->start / page;
	size_t count = (call->end + page - 1) / page - first;
	urs_autofree u64 *entries = urs_alloc(count, sizeof(*entries));
	urs_autoclose int pagemap = open_proc(call->tid, "pagemap");
	urs_autoclose int memory = open_proc(call->tid, "mem");
	char byte;

	if (pread(pagemap, entries, count * sizeof(*entries),
		  (off_t)(first * sizeof(*entries))) < 0)
		return;
	for (size_t i = 0; i < count && call->budget >= page; i++)
		if ((entries[i] & PAGEMAP_SWAPPED) &&
		    pread(memory, &byte, 1, (off_t)((first + i) * page)) == 1)
			call->budget -= page;
}

static void discard(struct urs_timed_call *timed)
{
	free(container_of(timed, struct read_call, call));
}

void urs_swapped_stack_read(u32 tid, u64 start, u64 end, u64 *budget)
{
	struct read_call *call;

	if (start >= end || *budget < (u64)getpagesize() || !swap_is_used())
		return;
	call = urs_new(struct read_call);
	*call = (struct read_call){
		{ read_pages, discard }, tid, start, end, *budget
	};
	/* One key for all: what hangs is the swap device. */
	if (urs_timed_call_run(&call->call, URS_TIMED_CALL_LOOKUP)) {
		*budget = 0;
		return;
	}
	*budget = call->budget;
	free(call);
}

/* The file ends with the stack pointer and the ip, or says "running". */
static u64 sleepers_sp(u32 tid)
{
	urs_autofree char *path = urs_format("/proc/%u/syscall", tid);
	urs_autofree char *text = NULL;
	char *blank;

	if (urs_read_file(path, KIB, &text, NULL))
		return 0;
	blank = strrchr(text, ' ');
	if (!blank)
		return 0;
	*blank = '\0';
	blank = strrchr(text, ' ');
	return blank ? strtoull(blank, NULL, 16) : 0;
}

/* The end of the mapping that holds @address, by the text of /proc/PID/maps. */
static u64 mapping_end(const char *maps, u64 address)
{
	for (const char *line = maps; line && line[1];
	     line = strchr(line + 1, '\n')) {
		char *dash;
		u64 start = strtoull(line, &dash, 16);
		u64 end = strtoull(dash + 1, NULL, 16);

		if (address < end)
			return address >= start ? end : 0;
	}
	return 0;
}

static void read_threads(u32 pid, const struct urs_ids *tids, u64 size,
			 u64 *budget)
{
	urs_autofree char *path = urs_format("/proc/%u/maps", pid);
	urs_autofree char *maps = NULL;

	if (urs_read_file(path, MAPS_MAX, &maps, NULL) || !*maps)
		return;
	urs_vec_for_each(tid, &tids->list) {
		u64 sp = sleepers_sp(*tid);

		urs_swapped_stack_read(
			*tid, sp, urs_min(mapping_end(maps, sp), sp + size),
			budget);
	}
}

void urs_swapped_stack_read_sleepers(const struct urs_source_config *config)
{
	u64 size = urs_min(config->stack_size ?: DEFAULT_STACK_SIZE,
			   SLEEPERS_BUDGET);
	u64 budget = SLEEPERS_BUDGET;

	if (!urs_event_list_find(&config->events, URS_EVENT_OFF_CPU) ||
	    !swap_is_used())
		return;
	urs_vec_for_each(tid, &config->tids.list)
		read_threads(*tid, &(struct urs_ids){ { tid, 1 } }, size,
			     &budget);
	urs_vec_for_each(pid, &config->pids.list) {
		urs_autofree char *folder = urs_format("/proc/%u/task", *pid);
		struct urs_ids tids = {};

		urs_host_list_ids(folder, &tids);
		read_threads(*pid, &tids, size, &budget);
		urs_vec_free(&tids.list);
	}
}
