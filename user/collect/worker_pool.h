/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_WORKER_POOL_H
#define URS_COLLECT_WORKER_POOL_H

#include "base/types.h"

/* Threads that run one function in parallel. They start when first needed. */
struct urs_worker_pool;

typedef void urs_worker_pool_job(void *context, u32 worker);

/* The caller of urs_worker_pool_run() is worker 0, and counts towards @size. */
struct urs_worker_pool *urs_worker_pool_new(u32 size, urs_worker_pool_job *job,
					    void *context);
void urs_worker_pool_free(struct urs_worker_pool *pool);

/*
 * Runs the job on up to @count workers, and waits for those that began it. A
 * thread that wakes only after worker 0 has finished does not run it.
 */
void urs_worker_pool_run(struct urs_worker_pool *pool, u32 count);

#endif
