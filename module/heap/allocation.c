// SPDX-License-Identifier: GPL-2.0
/* Decides on an allocation that has succeeded, and writes its sample. */
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/random.h>

#include "capture/sample.h"
#include "heap/chance.h"
#include "heap/state.h"

/* Shared and huge anonymous mappings have a file that the kernel has made up. */
static bool is_anonymous(const struct vm_area_struct *vma)
{
	const struct inode *inode = vma->vm_file ? file_inode(vma->vm_file) :
						   NULL;

	if (!inode)
		return true;
	if (inode->i_sb->s_magic == HUGETLBFS_MAGIC)
		return !inode->i_nlink;
	return inode->i_sb->s_magic == TMPFS_MAGIC && IS_PRIVATE(inode);
}

/* mremap() does not say what it has moved, so ask the mapping. May sleep. */
static bool maps_anonymous_memory(u64 address)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	bool found;

	if (mmap_read_lock_killable(mm))
		return false;
	vma = find_vma(mm, address);
	found = vma && vma->vm_start <= address && vma_is_accessible(vma) &&
		is_anonymous(vma);
	mmap_read_unlock(mm);
	return found;
}

/*
 * A lowered rate lengthens the period. Passing over samples by their number would
 * lend the weight of a large block that is soon freed to a small one that stays.
 * Interrupts are off.
 */
static void take(struct urs_heap *heap, struct urs_sampler *sampler,
		 const struct urs_call *call, const struct urs_span *span,
		 struct pt_regs *frame, u64 random)
{
	struct urs_snapshot *snapshot = &sampler->snapshot;
	struct uregsample_allocation block = {
		.address = span->start,
		.size = span->end - span->start,
		.period = sampler->sampling->info.period *
			  urs_sample_divisor(sampler),
		.function = call->ip,
		.flags = span->is_mapping ? UREGSAMPLE_ALLOCATION_MAPPING : 0,
	};

	if (!urs_chance_hits(random, block.size, block.period)) {
		sampler->channel->stats.skipped++;
		return;
	}
	raw_spin_lock(&heap->lock);
	block.id = urs_blocks_add(&heap->blocks, span, sampler->channel->time);
	raw_spin_unlock(&heap->lock);
	urs_snapshot_init(snapshot, sampler->sampling, current,
			  UREGSAMPLE_KIND_EVENT);
	urs_snapshot_add_frame(snapshot, sampler->sampling, frame);
	snapshot->allocation = block;
	snapshot->sample.flags |= UREGSAMPLE_SAMPLE_ALLOCATION;
	snapshot->sample.period = urs_chance_weight(block.size, block.period);
	urs_sample_take(sampler, snapshot);
}

void urs_heap_sample(struct urs_heap *heap, const struct urs_call *call,
		     const struct urs_span *span, struct pt_regs *frame)
{
	const struct urs_sampling *sampling = heap->trigger.sampling;
	u64 random = get_random_u64();
	unsigned long flags;
	unsigned int cpu;

	if (!urs_chance_hits(random, span->end - span->start,
			     sampling->info.period) ||
	    (span->is_mapping && !maps_anonymous_memory(span->start)))
		return;
	local_irq_save(flags);
	urs_capture_begin();
	cpu = smp_processor_id();
	if (urs_sampling_wants(sampling, current, cpu))
		take(heap, sampling->samplers[cpu], call, span, frame, random);
	urs_capture_end();
	local_irq_restore(flags);
}
