// SPDX-License-Identifier: GPL-2.0
/*
 * Waits whose holders are known. Times are printed in microseconds.
 *
 *	blame holders	For each kind of wait and each holder: "KIND HOLDER LEAST
 *			MOST", the bounds of the time that wait_for_KIND() blocked
 *	blame ping-pong [US]
 *			The bounds of the time that ping() was off the CPU, and
 *			how often. pong() works so long before each answer
 *	blame chain	The time of request(), and of compute() within it
 *	blame ask	Waits in ask() for the answer on standard input
 *	blame answer	Answers on standard input, once the other waits
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define DISTINCT __attribute__((noipa))
#define SHORT_US 60000
#define LONG_US 180000
#define ROUND_TRIPS 2000
#define COMPUTE_US 400000

struct kind {
	const char *name;
	int syscall; /* in which the waiter blocks */
	void (*wait)(void);
	void (*release)(void);
};

/* Also with a holder that is another process. */
struct shared {
	int held;
	long began; /* 0 until the waiter is about to wait */
};

static volatile struct shared *shared;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static const struct kind *kind;
static int ends[2], back[2], signalled;
static pid_t waiter;
static long pong_us;
static volatile long work;

static void must(int succeeded)
{
	if (!succeeded)
		abort();
}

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

static void get_byte(int fd)
{
	char byte;

	must(read(fd, &byte, 1) == 1);
}

static void put_byte(int fd)
{
	must(write(fd, "", 1) == 1);
}

/* The file names no system call until the thread is off its CPU. */
static void wait_until_blocked(pid_t tid, int syscall)
{
	char path[64], text[16] = "";

	snprintf(path, sizeof(path), "/proc/%d/syscall", tid);
	while (!strchr(text, ' ') || strtol(text, NULL, 10) != syscall) {
		int fd = open(path, O_RDONLY);

		must(read(fd, text, sizeof(text) - 1) > 0);
		close(fd);
	}
}

static DISTINCT void wait_for_mutex(void)
{
	pthread_mutex_lock(&lock);
	work += pthread_mutex_unlock(&lock);
}

static void unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static DISTINCT void wait_for_condition(void)
{
	pthread_mutex_lock(&lock);
	while (!signalled)
		pthread_cond_wait(&condition, &lock);
	signalled = 0;
	work += pthread_mutex_unlock(&lock);
}

static void signal_condition(void)
{
	pthread_mutex_lock(&lock);
	signalled = 1;
	pthread_mutex_unlock(&lock);
	pthread_cond_signal(&condition);
}

#define WAIT_FOR_BYTE(name)                        \
	static DISTINCT void wait_for_##name(void) \
	{                                          \
		get_byte(ends[0]);                 \
		work += sizeof(#name);             \
	}

WAIT_FOR_BYTE(pipe)
WAIT_FOR_BYTE(unix)
WAIT_FOR_BYTE(tcp)
WAIT_FOR_BYTE(process)

static void send_byte(void)
{
	put_byte(ends[1]);
}

static void hold(const char *holder, long us)
{
	long blocked, released;

	if (kind->release == unlock)
		pthread_mutex_lock(&lock);
	shared->held = 1;
	while (!shared->began)
		sched_yield();
	wait_until_blocked(waiter, kind->syscall);
	blocked = now_us();
	usleep(us);
	released = now_us();
	kind->release();
	dprintf(STDOUT_FILENO, "%s %s %ld %ld\n", kind->name, holder,
		released - blocked, now_us() - shared->began);
}

static DISTINCT void *short_holder(void *unused)
{
	hold("short_holder", SHORT_US);
	return NULL;
}

static DISTINCT void *long_holder(void *unused)
{
	hold("long_holder", LONG_US);
	return NULL;
}

static void wait_for(void *(*holder)(void *))
{
	int is_process = kind->wait == wait_for_process;
	pthread_t thread;

	shared->held = 0;
	shared->began = 0;
	if (!is_process) {
		must(!pthread_create(&thread, NULL, holder, NULL));
	} else if (!fork()) {
		holder(NULL);
		_exit(0);
	}
	while (!shared->held)
		sched_yield();
	shared->began = now_us();
	kind->wait();
	must(is_process ? wait(NULL) > 0 : !pthread_join(thread, NULL));
}

static void connect_by_tcp(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	must(!bind(listener, (struct sockaddr *)&address, size) &&
	     !getsockname(listener, (struct sockaddr *)&address, &size) &&
	     !listen(listener, 1));
	ends[1] = socket(AF_INET, SOCK_STREAM, 0);
	must(!connect(ends[1], (struct sockaddr *)&address, size));
	ends[0] = accept(listener, NULL, NULL);
}

static void run_holders(void)
{
	static const struct kind kinds[] = {
		{ "mutex", SYS_futex, wait_for_mutex, unlock },
		{ "condition", SYS_futex, wait_for_condition,
		  signal_condition },
		{ "pipe", SYS_read, wait_for_pipe, send_byte },
		{ "process", SYS_read, wait_for_process, send_byte },
		{ "unix", SYS_read, wait_for_unix, send_byte },
		{ "tcp", SYS_read, wait_for_tcp, send_byte },
	};

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (kind = kinds; kind < kinds + sizeof(kinds) / sizeof(*kind);
	     kind++) {
		if (kind->wait == wait_for_unix)
			must(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
		if (kind->wait == wait_for_tcp)
			connect_by_tcp();
		wait_for(short_holder);
		wait_for(long_holder);
	}
}

static DISTINCT void *pong(void *unused)
{
	for (int i = 0; i < ROUND_TRIPS; i++) {
		long start;

		get_byte(ends[0]);
		start = now_us();
		while (now_us() < start + pong_us)
			;
		put_byte(back[1]);
	}
	return NULL;
}

static long count_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static DISTINCT void ping(void)
{
	long ran = -read_us(CLOCK_THREAD_CPUTIME_ID), wall = -now_us();
	long waits = -count_switches();

	for (int i = 0; i < ROUND_TRIPS; i++) {
		put_byte(ends[1]);
		get_byte(back[0]);
	}
	waits += count_switches();
	wall += now_us();
	ran += read_us(CLOCK_THREAD_CPUTIME_ID);
	printf("%ld %ld %ld\n", wall - ran, wall, waits);
}

static DISTINCT void compute(void)
{
	long start = read_us(CLOCK_THREAD_CPUTIME_ID);

	while (read_us(CLOCK_THREAD_CPUTIME_ID) - start < COMPUTE_US)
		for (int i = 0; i < 1000000; i++)
			work++;
}

static DISTINCT void *write_result(void *computed)
{
	pthread_setname_np(pthread_self(), "writer");
	get_byte(back[0]);
	wait_until_blocked(waiter, SYS_futex);
	*(long *)computed = -now_us();
	compute();
	*(long *)computed += now_us();
	put_byte(ends[1]);
	return NULL;
}

static DISTINCT void *hold_and_read(void *unused)
{
	pthread_setname_np(pthread_self(), "holder");
	pthread_mutex_lock(&lock);
	put_byte(back[1]);
	__atomic_store_n(&signalled, 1, __ATOMIC_RELEASE);
	get_byte(ends[0]);
	pthread_mutex_unlock(&lock);
	return NULL;
}

static DISTINCT void request(void)
{
	wait_for_mutex();
	work++;
}

static void run_chain(void)
{
	pthread_t writer, holder;
	long computed, start;

	must(!pthread_create(&writer, NULL, write_result, &computed));
	must(!pthread_create(&holder, NULL, hold_and_read, NULL));
	pthread_setname_np(pthread_self(), "request");
	while (!__atomic_load_n(&signalled, __ATOMIC_ACQUIRE))
		usleep(1000);
	start = now_us();
	request();
	printf("%ld %ld\n", now_us() - start, computed);
}

static DISTINCT void ask(void)
{
	must(write(STDIN_FILENO, &waiter, sizeof(waiter)) > 0);
	get_byte(STDIN_FILENO);
	work++;
}

static DISTINCT void answer(void)
{
	must(read(STDIN_FILENO, &waiter, sizeof(waiter)) > 0);
	wait_until_blocked(waiter, SYS_read);
	put_byte(STDIN_FILENO);
	work++;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;

	must(!pipe(ends) && !pipe(back));
	waiter = getpid();
	if (!strcmp(mode, "holders")) {
		run_holders();
	} else if (!strcmp(mode, "ping-pong")) {
		pong_us = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
		must(!pthread_create(&thread, NULL, pong, NULL));
		ping();
	} else if (!strcmp(mode, "chain")) {
		run_chain();
	} else if (!strcmp(mode, "ask")) {
		ask();
	} else if (!strcmp(mode, "answer")) {
		answer();
	} else {
		return 2;
	}
	return 0;
}
