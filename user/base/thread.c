// SPDX-License-Identifier: GPL-2.0
#include "base/thread.h"

#include <sched.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"

int urs_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
		     void *argument)
{
	static const int faults[] = { SIGBUS, SIGSEGV, SIGFPE, SIGILL, SIGSYS };
	sigset_t blocked, before;
	int error;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	error = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error)
		return urs_fail(-error, "cannot start a thread: %s",
				strerror(error));
	pthread_setname_np(*thread, name);
	return 0;
}

void urs_thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock,
			   u64 deadline)
{
	struct timespec until = { (time_t)(deadline / NSEC_PER_SEC),
				  (long)(deadline % NSEC_PER_SEC) };

	pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until);
}

unsigned int urs_thread_cpus(void)
{
	cpu_set_t allowed;

	/* It fails on a machine with more CPUs than the set has room for. */
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return CPU_SETSIZE;
	return CPU_COUNT(&allowed);
}
