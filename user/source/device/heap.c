// SPDX-License-Identifier: GPL-2.0
#include "source/device/heap.h"

#include <sys/ioctl.h>

#include "base/error.h"
#include "source/device/session.h"

#define FREES_AT_ONCE 256

int urs_device_add_probes(int fd, int file_fd,
			  const struct uregsample_probe *probes, u32 count)
{
	struct uregsample_probes request = { sizeof(request), file_fd,
					     (uintptr_t)probes, count };

	if (ioctl(fd, UREGSAMPLE_IOC_ADD_PROBES, &request))
		return urs_device_explain_refusal(fd);
	return 0;
}

void urs_device_copy_frees(int fd, struct urs_ring_copy *copy)
{
	struct uregsample_free frees[FREES_AT_ONCE] = {};
	struct uregsample_heap request = { sizeof(request), FREES_AT_ONCE,
					   (uintptr_t)frees, copy->time };

	while (request.count == FREES_AT_ONCE &&
	       !ioctl(fd, UREGSAMPLE_IOC_HEAP, &request)) {
		size_t size = request.count * sizeof(*frees);

		memcpy(urs_vec_extend(&copy->bytes, size), frees, size);
	}
}

int urs_device_heap_totals(int fd, struct urs_heap_totals *totals)
{
	struct uregsample_stats stats = { sizeof(stats) };
	struct uregsample_heap heap = { sizeof(heap) };

	if (ioctl(fd, UREGSAMPLE_IOC_HEAP, &heap) ||
	    ioctl(fd, UREGSAMPLE_IOC_STATS, &stats))
		return urs_fail_errno(UREGSAMPLE_DEVICE);
	*totals = (struct urs_heap_totals){
		.probe_hits = heap.probe_hits,
		.missed_calls = heap.missed_calls,
		.untracked = heap.untracked,
		.busy_ns = stats.busy_ns,
		.target_ns = heap.target_ns,
	};
	return 0;
}
