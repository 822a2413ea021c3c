// SPDX-License-Identifier: GPL-2.0
#include "source/source.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "base/clock.h"

void urs_source_free(struct urs_source *source)
{
	if (source)
		source->ops->free(source);
}

void urs_source_stop(struct urs_source *source)
{
	int saved_errno = errno;

	__atomic_store_n(&source->stopping, true, __ATOMIC_RELEASE);
	eventfd_write(source->stop_fd, 1);
	errno = saved_errno;
}

void urs_source_hurry(struct urs_source *source)
{
	__atomic_store_n(&source->hurry_until, urs_clock_now() + NSEC_PER_SEC,
			 __ATOMIC_RELAXED);
}

void urs_source_lower_max_wait(struct urs_source *source, u64 max_wait)
{
	if (max_wait < __atomic_load_n(&source->max_wait, __ATOMIC_RELAXED))
		__atomic_store_n(&source->max_wait, max_wait, __ATOMIC_RELAXED);
}
