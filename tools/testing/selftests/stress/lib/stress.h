/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the stress programs share. Every C file of the folder above is one, and
 * needs no rule. A timed test ends soon after stress_deadline(). They read
 * these variables:
 *
 *	URS_SEED		of all random choices [1]
 *	URS_STRESS_SECONDS	of each timed test [10]
 *	URS_STRESS_CYCLES	of load, sample and unload [1000]
 *	URS_STRESS_CALLS	random ioctls, reads and mappings [1000000]
 *	URS_SOAK_SECONDS	[3600]
 *	URS_STRESS_TIMEOUT	seconds for each guest, besides a soak [3600]
 */
#ifndef STRESS_H
#define STRESS_H

#include "selftests/lib/workload.h"

/* The guest's own time limit is the one that counts. */
#define STRESS_TEST(name) TEST_F_TIMEOUT(device, name, 1000000)
#define TINY_BUFFERS \
	.stack_size = 2 * KIB, .ring_size = 16 * KIB, .cache_size = 16 * KIB
#define CGROUPS "/sys/fs/cgroup"

unsigned long knob(const char *name, unsigned long otherwise);
uint64_t stress_deadline(void);

/* A seeded sequence; a child calls random_branch() to get one of its own. */
uint64_t random_word(void);
uint64_t random_below(uint64_t limit);
void random_branch(uint64_t branch);

/* The number after @field in a file such as /proc/meminfo. */
long read_kib(const char *path, const char *field);
/* All memory that is neither free, nor a cache, nor a program's. */
long kernel_kib(void);
/* Of that, what kmemleak does not watch: whole pages, such as our rings. */
long kernel_pages_kib(void);
/* False if something still holds one after a while. */
bool removed_cgroups_are_freed(void);

/* Sessions of every kind on this process's tree and on the whole system. */
#define WATCHERS 4
struct watchers {
	struct session sessions[WATCHERS];
};

void watchers_begin(struct watchers *watchers);
/* Reads a little from each, checking every record. */
void watchers_read(struct watchers *watchers);
/* Returns whether each took samples, and its counters add up. */
bool watchers_end(struct watchers *watchers);

/* Calls @body so many times under a session, whose rings may be shared. */
void sample_while(struct uregsample_config config, void (*body)(void),
		  int times);

/*
 * Runs @count children, each of which calls @body again and again, under
 * watchers until the deadline. False if that fails, or a child dies.
 */
bool watch_children(void (*body)(void), int count);

#endif /* STRESS_H */
