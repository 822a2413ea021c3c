/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_WORKER_POOL_H
#define URS_COLLECT_WORKER_POOL_H

#include "base/types.h"

/* Threads that do one job side by side. They start when first needed. */
struct urs_worker_pool;

typedef void urs_worker_pool_job(void *context, u32 member);

/* The caller of urs_worker_pool_run() is member 0, and counts towards @size. */
struct urs_worker_pool *urs_worker_pool_new(u32 size, urs_worker_pool_job *job,
					    void *context);
void urs_worker_pool_free(struct urs_worker_pool *crew);

/*
 * Has up to @members of them do the job, and waits for those that began. Those
 * that wake only after member 0 is done stay out of it.
 */
void urs_worker_pool_run(struct urs_worker_pool *crew, u32 members);

#endif
