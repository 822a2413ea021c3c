/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_THREAD_H
#define URS_BASE_THREAD_H

#include <pthread.h>

/* Starts a thread with every signal blocked, except those of its own faults. */
int urs_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
		     void *argument);

/* The number of CPUs that this process may run on. */
unsigned int urs_thread_cpus(void);

#endif
