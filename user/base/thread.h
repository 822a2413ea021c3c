/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_THREAD_H
#define URS_BASE_THREAD_H

#include <pthread.h>

#include "base/types.h"

/* Starts a thread with every signal blocked, except those of its own faults. */
int urs_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
		     void *argument);

/* Like pthread_cond_wait(), but at most until urs_clock_now() is @deadline. */
void urs_thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock,
			   u64 deadline);

/* The number of CPUs that this process may run on. */
unsigned int urs_thread_cpus(void);

#endif
