// SPDX-License-Identifier: GPL-2.0
#include "workload.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __aarch64__
#define DEVICE_ADDRESS 0 /* the flash */
#else
#define DEVICE_ADDRESS 0xfed00000 /* the HPET */
#endif

void must(bool condition, const char *text)
{
	if (condition)
		return;
	fprintf(stderr, "# failed: %s: %m\n", text);
	abort();
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

uint64_t now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

void sleep_ms(unsigned int ms)
{
	struct timespec left = { ms / 1000, (long)(ms % 1000 * MS) };

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}

static void spin_briefly(void)
{
	for (int i = 0; i < 50000; i++)
		asm volatile("");
}

void spin_ms(unsigned int ms)
{
	uint64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + ms * MS;

	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end)
		spin_briefly();
}

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(!sched_setaffinity(0, sizeof(set), &set));
}

void *map_anonymous(size_t size)
{
	void *area = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(area != MAP_FAILED);
	/* A huge page would fill in the holes. */
	madvise(area, size, MADV_NOHUGEPAGE);
	return area;
}

bool map_device_page(void *address)
{
	int fd = open("/dev/mem", O_RDONLY | O_SYNC | O_CLOEXEC);
	bool mapped;

	if (fd < 0)
		return false;
	mapped = mmap(address, 1, PROT_READ, MAP_SHARED | MAP_FIXED, fd,
		      DEVICE_ADDRESS) == address;
	close(fd);
	return mapped;
}

static pid_t spawn(void (*body)(void *), void *argument, bool held)
{
	pid_t child = fork();

	MUST(child >= 0);
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (held)
		raise(SIGSTOP);
	body(argument);
	_exit(0);
}

pid_t child_start(void (*body)(void *), void *argument)
{
	return spawn(body, argument, false);
}

pid_t child_hold(void (*body)(void *), void *argument)
{
	pid_t child = spawn(body, argument, true);

	MUST(waitpid(child, NULL, WUNTRACED) == child);
	return child;
}

void child_release(pid_t child)
{
	MUST(!kill(child, SIGCONT));
}

/* The file names no system call until the task is off its CPU. */
void wait_until_blocked(pid_t child, int syscall)
{
	char path[64], text[16] = "";

	snprintf(path, sizeof(path), "/proc/%d/syscall", child);
	while (!strchr(text, ' ') || strtol(text, NULL, 10) != syscall) {
		int fd = open(path, O_RDONLY);

		sleep_ms(1);
		MUST(read(fd, text, sizeof(text) - 1) > 0);
		close(fd);
	}
}

int child_wait(pid_t child)
{
	int status = 0;

	MUST(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void child_kill(pid_t child)
{
	kill(child, SIGKILL);
	child_wait(child);
}

static void spin_for_ever(void *cpu)
{
	if (*(int *)cpu >= 0)
		pin_to_cpu(*(int *)cpu);
	raise(SIGSTOP);
	for (;;)
		spin_briefly();
}

pid_t spinner_start(int cpu)
{
	pid_t child = child_start(spin_for_ever, &cpu);

	MUST(waitpid(child, NULL, WUNTRACED) == child);
	child_release(child);
	return child;
}

void run_on_stack(void (*body)(void), void *stack, size_t size)
{
	ucontext_t caller, callee;

	MUST(!getcontext(&callee));
	callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	callee.uc_link = &caller;
	makecontext(&callee, body, 0);
	MUST(!swapcontext(&caller, &callee));
}

/* No longer than 16 bytes. */
static __attribute__((noipa, aligned(64))) void touch(char *page)
{
	*page = 1;
}

void trigger(void)
{
	static __thread char *page;

	if (!page)
		page = map_anonymous(1);
	MUST(!madvise(page, 1, MADV_DONTNEED));
	touch(page);
}

bool is_triggered(const struct sample *sample)
{
	return sample_ip(sample) - (uintptr_t)touch < 16;
}

const struct sample *next_triggered(struct session *session)
{
	const struct sample *sample;

	while ((sample = session_next_sample(session, 0)) &&
	       !is_triggered(sample))
		;
	return sample;
}

__attribute__((noipa)) void probed(long argument)
{
	/* An instruction that the kernel does not emulate, but runs from a copy. */
	static long sink;

	*(volatile long *)&sink = argument;
}

/* Turns the address in *@value into an offset. The program itself comes first. */
static int find_offset(struct dl_phdr_info *program, size_t size, void *value)
{
	uint64_t address = *(uint64_t *)value - program->dlpi_addr;

	for (int i = 0; i < program->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &program->dlpi_phdr[i];
		uint64_t inside = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && inside < segment->p_filesz)
			*(uint64_t *)value = segment->p_offset + inside;
	}
	return 1;
}

uint64_t file_offset_of(const void *function)
{
	uint64_t value = (uintptr_t)function;

	dl_iterate_phdr(find_offset, &value);
	return value;
}

uint64_t probed_offset(void)
{
	return file_offset_of(probed);
}
