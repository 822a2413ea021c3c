// SPDX-License-Identifier: GPL-2.0
#include "heap/probe_cost.h"

#include <dlfcn.h>
#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "heap/allocators.h"
#include "source/device/heap.h"
#include "source/device/session.h"

#define PAIRS 2000
#define BLOCK_SIZE 32

/* By these names, neither a compiler nor another allocator comes in between. */
struct c_library {
	void *(*malloc)(size_t size);
	void (*free)(void *block);
};

static double time_pairs(const struct c_library *library)
{
	u64 start = urs_clock_read(CLOCK_THREAD_CPUTIME_ID);

	for (int i = 0; i < PAIRS; i++)
		library->free(library->malloc(BLOCK_SIZE));
	return (double)(urs_clock_read(CLOCK_THREAD_CPUTIME_ID) - start);
}

static int begin_session(const char *path, int *fd)
{
	u32 self = getpid();
	const struct urs_source_config config = {
		.events = { 1, { { URS_EVENT_HEAP } } },
		.period = 4 * GIB,
		.pids.list = { &self, 1 },
		.no_inherit = true,
		.user_only = true,
		.stack_size = KIB,
		.buffer_size = 64 * KIB,
		.no_deltas = true,
	};
	struct urs_allocators allocators = {};
	struct uregsample_info info;
	int error = urs_device_configure(&config, fd, &info);

	if (error)
		return error;
	allocators.session_fd = *fd;
	urs_allocators_add_path(&allocators, path);
	urs_allocators_free(&allocators);
	return 0;
}

int urs_heap_measure_probe_cost(double *cost)
{
	const struct c_library library = { dlsym(RTLD_DEFAULT, "__libc_malloc"),
					   dlsym(RTLD_DEFAULT, "__libc_free") };
	struct urs_heap_totals totals;
	urs_autoclose int fd = -1;
	double plain, probed;
	Dl_info file;
	int error;

	if (!library.free || !dladdr(library.malloc, &file))
		return urs_fail(-ENOENT, "the C library is not glibc");
	plain = time_pairs(&library);
	error = begin_session(file.dli_fname, &fd) ?: urs_device_start(fd);
	if (error)
		return error;
	probed = time_pairs(&library);
	error = urs_device_heap_totals(fd, &totals);
	if (error)
		return error;
	if (!totals.probe_hits)
		return urs_fail(-ENOENT, "%s cannot be probed", file.dli_fname);
	*cost = (probed - plain) / (double)totals.probe_hits;
	return 0;
}
