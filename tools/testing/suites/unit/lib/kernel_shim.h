/* SPDX-License-Identifier: GPL-2.0 */
/* What module/base/portable.h takes from the kernel, for user space. */
#ifndef URS_TESTING_KERNEL_SHIM_H
#define URS_TESTING_KERNEL_SHIM_H

#include <string.h>

#include "base/types.h"
#include "rbtree_shim.h"

#define READ_ONCE(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define WRITE_ONCE(variable, value) \
	__atomic_store_n(&(variable), value, __ATOMIC_RELAXED)
/* The pairs are in module/output/ring.h. */
#define smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
/* Likewise. */
#define smp_store_release(pointer, value) \
	__atomic_store_n(pointer, value, __ATOMIC_RELEASE)

#define noinline __attribute__((__noinline__))
#define array_index_nospec(index, size) (index)
#define untagged_addr(address) (address)

#define min_t(type, a, b) ((type)(a) < (type)(b) ? (type)(a) : (type)(b))
#define max_t(type, a, b) ((type)(a) > (type)(b) ? (type)(a) : (type)(b))
#define clamp_t(type, value, low, high) \
	min_t(type, max_t(type, value, low), high)

#endif
