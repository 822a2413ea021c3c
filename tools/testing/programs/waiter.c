// SPDX-License-Identifier: GPL-2.0
/*
 * Waits in several ways, and prints the least and the most microseconds that each
 * can have been off the CPU. The wall time is only the most: if the host holds up
 * a virtual CPU, the thread on it is running. The kernel's CPU time also has the
 * time that an idle CPU takes to wake, so the rest is only the least.
 */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define DISTINCT __attribute__((noipa))
#define WAIT_US 400000
#define NAPS 20

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked;
static int channel[2];
static volatile long work, least, stuck_since;

static long read_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static long now_us(void)
{
	return read_us(CLOCK_MONOTONIC);
}

/* Within the named function, so that a preemption at either end is in it too. */
#define MEASURE(wait)                                            \
	do {                                                     \
		long ran = -read_us(CLOCK_THREAD_CPUTIME_ID);    \
		long start = now_us();                           \
                                                                 \
		work += (wait);                                  \
		least += now_us() - start;                       \
		least -= ran + read_us(CLOCK_THREAD_CPUTIME_ID); \
	} while (0)

static DISTINCT void in_sleep(void)
{
	MEASURE(usleep(WAIT_US));
}

static DISTINCT void in_naps(void)
{
	for (int i = 0; i < NAPS; i++)
		MEASURE(usleep(WAIT_US / NAPS / 4));
}

static DISTINCT void in_mutex(void)
{
	MEASURE(pthread_mutex_lock(&lock));
}

static DISTINCT void in_pipe(void)
{
	char byte;

	MEASURE(read(channel[0], &byte, 1));
}

static DISTINCT void *for_ever(void *unused)
{
	stuck_since = now_us();
	work += pause();
	return NULL;
}

static void *hold_up(void *unused)
{
	pthread_mutex_lock(&lock);
	pthread_barrier_wait(&locked);
	usleep(WAIT_US);
	pthread_mutex_unlock(&lock);
	usleep(WAIT_US);
	work += write(channel[1], "", 1);
	return NULL;
}

static DISTINCT void timed(const char *name, void (*wait)(void))
{
	long start = now_us();

	least = 0;
	wait();
	printf("%s %ld %ld\n", name, least, now_us() - start);
}

int main(void)
{
	pthread_t stuck, thread;
	clockid_t clock;
	long most;

	if (pipe(channel))
		return 1;
	pthread_barrier_init(&locked, NULL, 2);
	pthread_create(&stuck, NULL, for_ever, NULL);
	timed("in_sleep", in_sleep);
	timed("in_naps", in_naps);
	pthread_create(&thread, NULL, hold_up, NULL);
	pthread_barrier_wait(&locked);
	timed("in_mutex", in_mutex);
	timed("in_pipe", in_pipe);
	pthread_getcpuclockid(stuck, &clock);
	most = now_us() - stuck_since;
	printf("for_ever %ld %ld\n", most - read_us(clock), most);
	return 0;
}
