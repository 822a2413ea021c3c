// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>

#include "../stacks.h"

#ifdef __x86_64__
#define G_REGISTER "r14"
#else
#define G_REGISTER "x28"
#endif

void callback(void);
void in_c(void);
void reenters(void);
void calls_back(void);
void calls_back_to_c(void);
void starts_thread(void);

#ifdef LIBRARY
static long rounds;
#else
/* This moves Go's own thread-local variable away from the thread pointer. */
static __thread long rounds;
#endif

/* The count replaces the goroutine in its register. */
static FRAME void c_spin(void)
{
	register long left __asm__(G_REGISTER) = 200000;

	do
		__asm__ volatile("" : "+r"(left));
	while (--left);
}

FRAME void in_c(void)
{
	c_spin();
	escape(&rounds);
}

FRAME void calls_back(void)
{
	callback();
	stay();
}

/* The array's size makes this frame depend on the frame pointer. */
FRAME void calls_back_to_c(void)
{
	char array[rounds + 100];

	reenters();
	escape(array);
}

static FRAME void *c_thread(void *unused)
{
	for (int i = 0; i < 20; i++)
		calls_back();
	return NULL;
}

void starts_thread(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, c_thread, NULL))
		pthread_join(thread, NULL);
}
