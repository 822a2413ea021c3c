/* SPDX-License-Identifier: GPL-2.0 */
/* What module/portable.h takes from the kernel, for user space. */
#ifndef URS_TESTING_KERNEL_SHIM_H
#define URS_TESTING_KERNEL_SHIM_H

#include <string.h>

#include "base/types.h"

#define READ_ONCE(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
/* The pairs are in module/ring.h. */
#define smp_load_acquire(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
/* Likewise. */
#define smp_store_release(place, value) \
	__atomic_store_n(place, value, __ATOMIC_RELEASE)

#define min_t(type, a, b) ((type)(a) < (type)(b) ? (type)(a) : (type)(b))
#define max_t(type, a, b) ((type)(a) > (type)(b) ? (type)(a) : (type)(b))
#define clamp_t(type, value, low, high) \
	min_t(type, max_t(type, value, low), high)

#endif
