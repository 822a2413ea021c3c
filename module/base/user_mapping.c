// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/rwsem.h>

#include "base/user_mapping.h"

#ifdef URS_HAVE_LOCKLESS_VMA_SEARCH

static bool may_search(struct urs_mapping_search *search, struct mm_struct *mm)
{
	return true;
}

static struct vm_area_struct *find_mapping(struct mm_struct *mm,
					   unsigned long address)
{
	return mtree_load(&mm->mm_mt, address);
}

#else

/*
 * The unlock may wake a writer, which is safe only where the CPU holds no lock
 * of the scheduler. On PREEMPT_RT an interrupt may not even try the lock.
 */
static bool may_search(struct urs_mapping_search *search, struct mm_struct *mm)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && !search->in_kernel &&
	    !search->is_locked)
		search->is_locked = down_read_trylock(&mm->mmap_lock);
	return search->is_locked;
}

static struct vm_area_struct *find_mapping(struct mm_struct *mm,
					   unsigned long address)
{
	return find_vma(mm, address);
}

#endif

/* The end of the VMA at @address, or 0 if there is none that could be a stack. */
static unsigned long end_of_part(struct mm_struct *mm, unsigned long address,
				 bool must_be_anonymous)
{
	struct vm_area_struct *vma = find_mapping(mm, address);
	unsigned long end;

	if (!vma || READ_ONCE(vma->vm_start) > address ||
	    !(READ_ONCE(vma->vm_flags) & VM_WRITE) ||
	    (must_be_anonymous && READ_ONCE(vma->vm_file)))
		return 0;
	end = READ_ONCE(vma->vm_end);
	return end > address ? end : 0;
}

unsigned long urs_mapping_search_find_end(struct urs_mapping_search *search,
					  unsigned long sp, unsigned long limit)
{
	struct mm_struct *mm = current->mm;
	unsigned long end, next;

	if (!may_search(search, mm))
		return limit;
	rcu_read_lock();
	end = end_of_part(mm, sp, false) ?: limit;
	/* mlock() can split a stack, and one in .bss may begin in the file's VMA. */
	while (end < limit && (next = end_of_part(mm, end, true)))
		end = next;
	rcu_read_unlock();
	return min(end, limit);
}

void urs_mapping_search_end(struct urs_mapping_search *search)
{
	if (search->is_locked)
		up_read(&current->mm->mmap_lock);
}
