// SPDX-License-Identifier: GPL-2.0
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "output/reader.h"

void urs_reader_init(struct urs_reader *reader, struct urs_output *output,
		     const struct uregsample_info *info)
{
	reader->output = output;
	/* The reader of a merged stream could not tell which ring a delta is of. */
	if (info->config_flags & UREGSAMPLE_CONFIG_SHARE_RINGS)
		reader->access = URS_ACCESS_MMAP;
	reader->info_record.header.size = sizeof(reader->info_record);
	reader->info_record.header.type = UREGSAMPLE_RECORD_INFO;
	reader->info_record.header.time = ktime_get_ns();
	reader->info_record.info = *info;
	reader->info_left = sizeof(reader->info_record);
}

static bool claim_access(struct urs_reader *reader, enum urs_access access)
{
	int old = cmpxchg(&reader->access, URS_ACCESS_UNDECIDED, access);

	return old == URS_ACCESS_UNDECIDED || old == access;
}

/* The ring with the oldest record, or NULL. *@next is the second oldest time. */
static struct urs_ring *find_oldest(const struct urs_reader *reader, u64 *next)
{
	struct urs_ring *oldest = NULL;
	u64 oldest_time = U64_MAX;
	unsigned int i;

	*next = U64_MAX;
	for (i = 0; i < reader->output->count; i++) {
		struct urs_ring *ring = &reader->output->channels[i]->ring;
		u64 tail = urs_ring_tail(ring);
		const struct uregsample_header *header =
			urs_ring_at(ring, tail);

		if (urs_ring_head(ring) == tail)
			continue;
		if (header->time < oldest_time) {
			*next = oldest_time;
			oldest_time = header->time;
			oldest = ring;
		} else if (header->time < *next) {
			*next = header->time;
		}
	}
	return oldest;
}

/* Chooses the next records: about @wanted bytes of one ring, if there are any. */
static bool choose_records(struct urs_reader *reader, size_t wanted)
{
	u64 until, tail, filled;
	size_t size = 0;

	reader->ring = find_oldest(reader, &until);
	if (!reader->ring)
		return false;
	tail = urs_ring_tail(reader->ring);
	filled = urs_ring_head(reader->ring) - tail;
	while (size < filled && size < wanted) {
		const struct uregsample_header *header =
			urs_ring_at(reader->ring, tail + size);

		if (header->time > until)
			break;
		size += header->size;
	}
	reader->ring_left = size;
	return true;
}

/* Copies from one ring. Returns the byte count, 0 if all are empty, or -EFAULT. */
static ssize_t copy_some(struct urs_reader *reader, char __user *buffer,
			 size_t size)
{
	size_t *left = &reader->ring_left;
	const void *from;

	if (reader->info_left) {
		left = &reader->info_left;
		from = (void *)&reader->info_record +
		       sizeof(reader->info_record) - *left;
	} else if (*left || choose_records(reader, size)) {
		from = urs_ring_at(reader->ring, urs_ring_tail(reader->ring));
	} else {
		return 0;
	}
	size = min(size, *left);
	if (copy_to_user(buffer, from, size))
		return -EFAULT;
	if (left == &reader->ring_left)
		urs_ring_consume(reader->ring, size);
	WRITE_ONCE(*left, *left - size);
	return size;
}

static ssize_t copy_available(struct urs_reader *reader, char __user *buffer,
			      size_t size)
{
	ssize_t done = 0, step;

	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;
	do {
		step = copy_some(reader, buffer + done, size - done);
		if (step > 0)
			done += step;
		cond_resched();
	} while (step > 0 && done < size && !signal_pending(current));
	mutex_unlock(&reader->lock);
	return done ?: step;
}

ssize_t urs_reader_read(struct urs_reader *reader, char __user *buffer,
			size_t size, bool may_wait)
{
	if (!claim_access(reader, URS_ACCESS_READ))
		return -EBUSY;
	for (;;) {
		/* Test this before copying, or the last records may be missed. */
		bool stopped = urs_output_is_finished(reader->output);
		ssize_t done = copy_available(reader, buffer, size);

		if (done || stopped)
			return done;
		if (!may_wait)
			return -EAGAIN;
		if (wait_event_interruptible(reader->output->wakeup.waiters,
					     urs_reader_poll(reader)))
			return -ERESTARTSYS;
	}
}

int urs_reader_mmap(struct urs_reader *reader, struct vm_area_struct *vma)
{
	unsigned long span = urs_buffer_span(reader->output->ring_size);
	unsigned long index = vma->vm_pgoff / span;
	unsigned long first = vma->vm_pgoff % span;
	struct urs_buffer *buffer;
	int err;

	if (index >= reader->output->count)
		return -EINVAL;
	index = array_index_nospec(index, reader->output->count);
	buffer = &reader->output->channels[index]->buffer;
	err = urs_buffer_check(buffer, vma, first);
	if (err)
		return err;
	if (!claim_access(reader, URS_ACCESS_MMAP))
		return -EBUSY;
	return urs_buffer_mmap(buffer, vma, first);
}

__poll_t urs_reader_poll(const struct urs_reader *reader)
{
	const __poll_t readable = EPOLLIN | EPOLLRDNORM;
	unsigned int i;

	if (urs_output_is_finished(reader->output))
		return readable | EPOLLHUP;
	if (READ_ONCE(reader->access) != URS_ACCESS_MMAP &&
	    READ_ONCE(reader->info_left))
		return readable;
	for (i = 0; i < reader->output->count; i++) {
		if (urs_channel_is_ready(reader->output->channels[i]))
			return readable;
	}
	return 0;
}
