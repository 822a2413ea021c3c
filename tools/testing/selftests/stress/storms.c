// SPDX-License-Identifier: GPL-2.0
/* Targets that fork, exit, take signals and unmap stacks while sampled. */
#include <signal.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "lib/stress.h"
#include "selftests/lib/fixture.h"

#define STACK_SIZE (128 * KIB)

static void *exec_true(void *unused)
{
	execl("/bin/true", "true", NULL);
	return NULL;
}

static void *sleep_often(void *unused)
{
	for (;;)
		sleep_ms(random_below(3));
	return NULL;
}

static void live_briefly(void *choice)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, sleep_often, NULL));
	switch (*(uint64_t *)choice) {
	case 0:
		exec_true(NULL);
		break;
	case 1:
		MUST(!pthread_create(&thread, NULL, exec_true, NULL));
		pthread_exit(NULL);
	case 2:
		raise(SIGKILL);
		break;
	default:
		break;
	}
}

static void fork_exec_and_exit(void)
{
	uint64_t choice = random_below(5);

	child_wait(child_start(live_briefly, &choice));
}

STRESS_TEST(fork_exec_and_exit)
{
	EXPECT_TRUE(watch_children(fork_exec_and_exit, 4));
}

/* START and STOP go looking for sleepers, which are dying meanwhile. */
static void visit_sleepers_or_die(void)
{
	struct session session;

	for (uint64_t i = random_below(8); i; i--)
		fork_exec_and_exit();
	MUST(!session_begin(&session, CONFIG(.event = UREGSAMPLE_EVENT_NONE,
					     .flags = UREGSAMPLE_CONFIG_OFF_CPU,
					     .min_block_ns = random_below(2),
					     SMALL_BUFFERS)));
	MUST(session_balances(&session));
	session_close(&session);
}

STRESS_TEST(sleepers_that_exit)
{
	EXPECT_TRUE(watch_children(visit_sleepers_or_die, 4));
}

static void join_and_exec(void *cgroup_fd)
{
	MUST(write(openat(*(int *)cgroup_fd, "cgroup.procs", O_WRONLY), "0",
		   1) == 1);
	exec_true(NULL);
}

static void outlive_a_cgroup(void)
{
	struct session session;
	char path[64];
	int fd;

	snprintf(path, sizeof(path), CGROUPS "/storm-%d", getpid());
	MUST(!mkdir(path, 0700));
	fd = open(path, O_RDONLY);
	MUST(!session_begin(&session, CONFIG(ON_TRIGGER, .cgroup_fd = fd,
					     .flags = UREGSAMPLE_CONFIG_CGROUP |
						      UREGSAMPLE_CONFIG_ON_EXEC,
					     TINY_BUFFERS)));
	MUST(!child_wait(child_start(join_and_exec, &fd)));
	close(fd);
	MUST(!rmdir(path));
	trigger();
	MUST(session_balances(&session) && session.stats.taken);
	session_close(&session);
}

STRESS_TEST(cgroups_come_and_go)
{
	EXPECT_TRUE(watch_children(outlive_a_cgroup, 3));
	EXPECT_TRUE(removed_cgroups_are_freed());
}

static void call_probed(void *unused)
{
	for (int i = 0; i < 20; i++)
		probed(i);
}

static void probe_and_fork(void)
{
	bool own = random_below(2);
	struct session session;
	pid_t child;

	MUST(!session_begin(
		&session, CONFIG(ON_PROBED, ONE_PID(own ? getpid() : getppid()),
				 TINY_BUFFERS)));
	child = child_start(call_probed, NULL);
	call_probed(NULL);
	MUST(session_balances(&session));
	MUST(own ? session.stats.taken >= 20 : !session.stats.taken);
	session_close(&session);
	MUST(!child_wait(child));
}

STRESS_TEST(probes_come_and_go)
{
	EXPECT_TRUE(watch_children(probe_and_fork, 3));
}

static void nest_signals(int number)
{
	if (number == SIGUSR1)
		raise(SIGUSR2);
}

static void take_signals(void)
{
	static char memory[STACK_SIZE];
	const stack_t alternate = { memory + random_below(KIB), 0,
				    STACK_SIZE - KIB };
	const struct sigaction action = { .sa_handler = nest_signals,
					  .sa_flags = random_below(2) ?
							      SA_ONSTACK :
							      0 };

	MUST(!sigaltstack(&alternate, NULL));
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGUSR2, &action, NULL);
	for (int i = 0; i < 50; i++)
		raise(SIGUSR1);
}

STRESS_TEST(signals)
{
	EXPECT_TRUE(watch_children(take_signals, 4));
}

/* Also in the register where Go keeps its stack's bounds. */
static void *spin_with_sp(void *sp)
{
#ifdef __aarch64__
	asm volatile("mov sp, %0; mov x28, %0; 1: b 1b" : : "r"(sp));
#else
	asm volatile("mov %0, %%rsp; mov %0, %%r14; 1: jmp 1b" : : "r"(sp));
#endif
	return NULL;
}

/* The module is often the last to hold these pages. */
static void pull_stack_away(void *unused)
{
	char *stack = map_anonymous(STACK_SIZE);
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, spin_with_sp, stack + KIB));
	for (int i = 0; i < 100; i++) {
		memset(stack, i, STACK_SIZE / 2);
		if (i % 2)
			madvise(stack, STACK_SIZE, MADV_DONTNEED);
		else
			MUST(mmap(stack, STACK_SIZE, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
				  0) == stack);
	}
}

static void unmap_stacks(void)
{
	MUST(!child_wait(child_start(pull_stack_away, NULL)));
}

STRESS_TEST(stacks_are_unmapped)
{
	EXPECT_TRUE(watch_children(unmap_stacks, 2));
}

static void go_wild(void *sp)
{
	/* Nobody checks a sigaltstack until a signal comes. */
	const stack_t alternate = { (char *)sp - random_below(STACK_SIZE), 0,
				    random_below(2) ? STACK_SIZE :
						      random_word() };

	if (random_below(2))
		sigaltstack(&alternate, NULL);
	spin_with_sp(sp);
}

static void point_sp_anywhere(void)
{
	char *area = memset(map_anonymous(STACK_SIZE), 0xff, STACK_SIZE);
	char *device = area + STACK_SIZE / 2;
	const uint64_t places[] = {
		0,
		8,
		4096,
		-8ULL,
		1ULL << 47,
		1ULL << 48,
		1ULL << 56,
		1ULL << 63,
		0xffffffff81000000,
		0xffff888000000000,
		0xffff000000000000,
		0xffffffffff600000,
		(uintptr_t)device,
		(uintptr_t)environ[0],
		(uintptr_t)area | 0x5aULL << 56,
		random_word(),
	};
	uint64_t sp = places[random_below(ARRAY_SIZE(places))];
	pid_t child;

	MUST(map_device_page(device));
	if (random_below(2))
		sp += random_below(8192) - 4096;
	child = child_start(go_wild, (void *)sp);
	sleep_ms(40);
	child_kill(child);
	munmap(area, STACK_SIZE);
}

STRESS_TEST(sp_points_anywhere)
{
	EXPECT_TRUE(watch_children(point_sp_anywhere, 3));
}

TEST_HARNESS_MAIN
