/* SPDX-License-Identifier: GPL-2.0 */
/* An allocator for HEAP sessions that returns whatever the test tells it to. */
#ifndef SELFTESTS_FAKE_HEAP_H
#define SELFTESTS_FAKE_HEAP_H

#include "workload.h"

#define ON_HEAP .event = UREGSAMPLE_EVENT_HEAP, ONE_PID(getpid())

/* Each calls @inside, unless that is NULL, and returns @answer. */
uint64_t fake_realloc(uint64_t size, uint64_t answer, uint64_t old,
		      void (*inside)(void));
/* Probed as well, and ends in a tail call of fake_realloc(). */
uint64_t fake_wrapper(uint64_t size, uint64_t answer, uint64_t old,
		      void (*inside)(void));
/* Allocates @size times @count bytes, whose address is in *@block. */
uint64_t fake_store(uint64_t size, uint64_t answer, uint64_t *block,
		    void (*inside)(void), uint64_t count);
uint64_t fake_remap(uint64_t size, uint64_t answer, uint64_t old,
		    void (*inside)(void), uint64_t old_size);
void fake_free(uint64_t address);
void fake_unmap(uint64_t address, uint64_t size);

static inline void fake_malloc(uint64_t size, uint64_t answer)
{
	fake_realloc(size, answer, 0, NULL);
}

/* The probe on fake_free(). */
struct uregsample_probe fake_free_probe(void);

/* These return 0 or -errno. */
int probes_add(struct session *session, int fd,
	       const struct uregsample_probe *probes, uint32_t count);
int fake_heap_probe(struct session *session);

/* Takes up to @room frees, and returns the answer. */
struct uregsample_heap heap_read(struct session *session,
				 struct uregsample_free *frees, uint32_t room);

#endif /* SELFTESTS_FAKE_HEAP_H */
