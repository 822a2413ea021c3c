/* SPDX-License-Identifier: GPL-2.0 */
/* Things for the tests to sample. A helper that cannot do its job aborts. */
#ifndef SELFTESTS_WORKLOAD_H
#define SELFTESTS_WORKLOAD_H

#include <pthread.h>
#include <sys/types.h>
#include <unistd.h>

#include "base/types.h"
#include "session.h"

#define MS 1000000ULL

/* Aborts with errno's message unless @condition holds. */
#define MUST(condition) must(condition, #condition)
void must(bool condition, const char *text);

/* Makes the compiler keep @memory, with what has been stored there. */
static inline void keep(const void *memory)
{
	asm volatile("" : : "r"(memory) : "memory");
}

uint64_t now_ns(void);
void sleep_ms(unsigned int ms);
/* Uses that much CPU time, mostly in user mode. */
void spin_ms(unsigned int ms);
void pin_to_cpu(int cpu);
void *map_anonymous(size_t size);
/* Puts a page of one of QEMU's devices at @address, if the kernel allows it. */
bool map_device_page(void *address);

/* A process that dies with its parent, and exits when @body returns. */
pid_t child_start(void (*body)(void *), void *argument);
/* The same, stopped until child_release(). */
pid_t child_hold(void (*body)(void *), void *argument);
void child_release(pid_t child);
/* Returns the exit status, or 128 + the signal. */
int child_wait(pid_t child);
/* Returns once the child is off its CPU, in this system call. */
void wait_until_blocked(pid_t child, int syscall);
void child_kill(pid_t child);
/* A child that spins for ever in user mode, on @cpu or, for -1, anywhere. */
pid_t spinner_start(int cpu);

/* Runs @body on another stack, as a coroutine would. */
void run_on_stack(void (*body)(void), void *stack, size_t size);

/*
 * For samples at will: a session with these settings takes one for each call of
 * trigger(), which causes a page fault. next_triggered() passes over the rest.
 */
#define ON_TRIGGER                                              \
	.event = UREGSAMPLE_EVENT_SOFTWARE,                     \
	.event_config = PERF_COUNT_SW_PAGE_FAULTS, .period = 1, \
	.cpu_budget = 1000, ONE_PID(getpid())
void trigger(void);
bool is_triggered(const struct sample *sample);
const struct sample *next_triggered(struct session *session);

/* A session with these settings samples the calls of probed(). */
#define ON_PROBED                                                            \
	.event = UREGSAMPLE_EVENT_FUNCTION, .event_config = probed_offset(), \
	.probe_path = (uintptr_t) "/proc/self/exe"
void probed(long argument);
uint64_t probed_offset(void);
/* The offset of any function of this program in its file. */
uint64_t file_offset_of(const void *function);

#endif /* SELFTESTS_WORKLOAD_H */
