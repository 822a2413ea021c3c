/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included before every file. The core is written for the newest kernel; this
 * gives older ones the same names. Each shim names the release that ends it.
 */
#ifndef URS_COMPAT_H
#define URS_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 10, 0)
#error "uregsample needs Linux 5.10 or later"
#endif
#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "uregsample runs only on x86-64 and arm64"
#endif
#if !defined(CONFIG_SMP) || !defined(CONFIG_PERF_EVENTS) ||            \
	!defined(CONFIG_TRACEPOINTS) || !defined(CONFIG_STACKTRACE) || \
	!defined(CONFIG_CGROUPS)
#error "uregsample needs a kernel with SMP, PERF_EVENTS, TRACEPOINTS, STACKTRACE and CGROUPS"
#endif

#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

#include "kernel_features.h"

/* 5.11 */
#ifndef IRQ_WORK_INIT_HARD
#ifdef CONFIG_PREEMPT_RT
#error "uregsample needs Linux 5.15 or later for PREEMPT_RT"
#endif
#define IRQ_WORK_INIT_HARD(function) ((struct irq_work){ .func = (function) })
#endif

/* 5.11 */
#if defined(CONFIG_ARM64) && !defined(TASK_SIZE_MAX)
#define TASK_SIZE_MAX (UL(1) << VA_BITS)
#endif

/* 5.14 */
#ifndef task_is_running
#define task_is_running(task) (READ_ONCE((task)->state) == TASK_RUNNING)
#endif

/* 5.18 */
#ifdef URS_HAVE_SCHED_SWITCH_STATE
#define URS_AND_PREV_STATE , unsigned int prev_state
#else
#define URS_AND_PREV_STATE
#endif

/* 5.18 */
#ifndef URS_HAVE_HK_TYPE
#define HK_TYPE_TICK HK_FLAG_TICK
#endif

/* 6.3 */
#ifndef URS_HAVE_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, unsigned long set,
				unsigned long clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

/* 6.4 */
#ifndef PF_USER_WORKER
#define PF_USER_WORKER 0
#endif

/* 6.7 */
#ifndef URS_HAVE_INODE_GET_MTIME
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

/* Exported in 6.12, not in 6.1. Without it a sleeper has no kernel frames. */
#ifndef URS_HAVE_STACK_TRACE_SAVE_TSK
#define stack_trace_save_tsk(task, store, size, skip) 0U
#endif

/* 6.12 */
#ifdef URS_HAVE_UPROBE_FILTER_CONTEXT
#define URS_AND_FILTER_CONTEXT , enum uprobe_filter_ctx context
#else
#define URS_AND_FILTER_CONTEXT
#endif

/* 6.12. The handle is the inode and the offset, which the caller keeps. */
#ifndef URS_HAVE_UPROBE_HANDLE
#define uprobe_register(inode, offset, counter, consumer) \
	((struct uprobe *)ERR_PTR(uprobe_register(inode, offset, consumer)))
#define urs_uprobe_unregister_nosync(uprobe, inode, offset, consumer) \
	uprobe_unregister(inode, offset, consumer)
#define uprobe_unregister_sync() ((void)0)
#else
#define urs_uprobe_unregister_nosync(uprobe, inode, offset, consumer) \
	uprobe_unregister_nosync(uprobe, consumer)
#endif

/* 6.13 */
#ifdef URS_HAVE_UPROBE_HANDLER_DATA
#define URS_AND_HANDLER_DATA , __u64 *data
#else
#define URS_AND_HANDLER_DATA
#endif

/* 6.16 */
#ifdef URS_HAVE_SCHED_EXIT_GROUP_DEAD
#define URS_AND_GROUP_DEAD , bool group_dead
#else
#define URS_AND_GROUP_DEAD
#endif

/* 6.17 */
#ifndef URS_HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

/* 6.18 */
#ifndef URS_HAVE_MM_FLAGS_TEST
#define mm_flags_test(flag, mm) test_bit(flag, &(mm)->flags)
#endif

/*
 * With per-VMA locks, VMAs are freed by RCU. But before 6.6 a writer marks a node
 * of the tree dead before it replaces it, and a search retries in between. That
 * writer may be preempted on this CPU, or be waiting for our ring's lock in an
 * interrupt. No header shows the difference.
 */
#if defined(CONFIG_PER_VMA_LOCK) && \
	LINUX_VERSION_CODE >= KERNEL_VERSION(6, 6, 0)
#define URS_HAVE_LOCKLESS_VMA_SEARCH
#endif

#endif /* URS_COMPAT_H */
