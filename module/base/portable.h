/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ring, the delta encoder, the governor, the table of blocks and the interpreter
 * also build in user space, for tests and benchmarks. This is all that they use of
 * the kernel.
 * Their includes are relative, since module/ is not on the search path there.
 */
#ifndef URS_PORTABLE_H
#define URS_PORTABLE_H

#ifdef __KERNEL__
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/rbtree.h>
#include <linux/string.h>
#include <linux/types.h>
#include <linux/uaccess.h>
#include <asm/barrier.h>
#else
#include <suites/unit/lib/kernel_shim.h>
#endif

#include <uregsample.h>

#endif /* URS_PORTABLE_H */
