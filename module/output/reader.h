/* SPDX-License-Identifier: GPL-2.0 */
/* read(), mmap() and poll() on a configured session. */
#ifndef URS_READER_H
#define URS_READER_H

#include <linux/mutex.h>
#include <linux/poll.h>

#include "output/output.h"

/* read() trusts the tails, so it cannot share them with a mapping. */
enum urs_access {
	URS_ACCESS_UNDECIDED,
	URS_ACCESS_READ,
	URS_ACCESS_MMAP,
};

struct urs_reader {
	struct urs_output *output;
	int access; /* enum urs_access; decided once */
	struct mutex lock; /* protects the fields below, and the tails */
	struct uregsample_info_record info_record;
	size_t info_left;
	/* Whole records that read() has begun, and must finish first. */
	struct urs_ring *ring;
	size_t ring_left;
};

void urs_reader_init(struct urs_reader *reader, struct urs_output *output,
		     const struct uregsample_info *info);
ssize_t urs_reader_read(struct urs_reader *reader, char __user *buffer,
			size_t size, bool may_wait);
int urs_reader_mmap(struct urs_reader *reader, struct vm_area_struct *vma);
__poll_t urs_reader_poll(const struct urs_reader *reader);

#endif /* URS_READER_H */
