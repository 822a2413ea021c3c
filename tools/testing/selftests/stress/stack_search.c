// SPDX-License-Identifier: GPL-2.0
/* All that finds a stack's bytes, while the memory that it looks at changes. */
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>

#include "lib/stress.h"
#include "selftests/lib/fixture.h"
#include "selftests/lib/tracing.h"

#define OPS 48
#define PAGE ((size_t)getpagesize())
#define AREA_SIZE (64 * PAGE)
#define HUGE_PAGE (2 * MIB)
#define ON_CLOCK CPU_CLOCK, .frequency = 997, ONE_PID(getpid())

static void work(void)
{
	trigger();
	spin_ms(2);
	sleep_ms(1);
}

static struct uregsample_stack_op random_op(unsigned int index)
{
	struct uregsample_stack_op op = {
		.code = random_below(UREGSAMPLE_OP_DATA + 1),
		.on_failure = index + 1 +
			      !random_below(8) * random_below(OPS - index),
	};
	unsigned int code = 1U << op.code;
	const unsigned int compares = 1U << UREGSAMPLE_OP_BELOW |
				      1U << UREGSAMPLE_OP_EQUAL;

	if (!(code & (compares | 1U << UREGSAMPLE_OP_DATA)))
		op.x = random_below(4);
	if (op.code != UREGSAMPLE_OP_THREAD_POINTER)
		op.a = random_below(op.code == UREGSAMPLE_OP_REGISTER ? 33 : 4);
	if (code & (compares | 1U << UREGSAMPLE_OP_STACK))
		op.b = random_below(4);
	if (op.code == UREGSAMPLE_OP_LOAD || op.code == UREGSAMPLE_OP_ADD)
		op.offset = 8 * ((int)random_below(64) - 16);
	if (op.code == UREGSAMPLE_OP_DATA)
		op.offset =
			8 + 8 * (int)random_below(UREGSAMPLE_MAX_DATA_SIZE / 8);
	return op;
}

static void run_random_ops(void)
{
	struct uregsample_stack_op ops[OPS];

	for (unsigned int i = 0; i < OPS; i++)
		ops[i] = random_op(i);
	sample_while(CONFIG(CPU_CLOCK, .frequency = 499,
			    .flags = UREGSAMPLE_CONFIG_OFF_CPU,
			    .stack_ops = (uintptr_t)ops, .stack_op_count = OPS,
			    SMALL_BUFFERS),
		     work, 5);
}

STRESS_TEST(random_stack_ops)
{
	EXPECT_TRUE(watch_children(run_random_ops, 3));
}

static char *area;
static size_t area_size;
static int session_fd;
static bool is_done;

/* Changes all of the area but its first half, which holds the live frames. */
static void *change_mappings(void *unused)
{
	while (!__atomic_load_n(&is_done, __ATOMIC_RELAXED)) {
		char *page = area + area_size / 2 + random_below(8) * PAGE;
		int node = (int)random_below(2), status;
		struct uregsample_stack_top stack = {
			sizeof(stack), getpid(), (uintptr_t)page - 8 * PAGE,
			random_below(2) * ((uintptr_t)page + 8), (uintptr_t)page
		};

		ioctl(session_fd, UREGSAMPLE_IOC_STACK_TOP, &stack);
		if (!mprotect(page, PAGE, PROT_READ | PROT_WRITE))
			page[8] = 1;
		syscall(SYS_move_pages, 0, 1, &page, &node, &status, 0);
		/* With two nodes, the module takes this for NUMA balancing's doing. */
		mprotect(page, area + area_size - page, PROT_NONE);
		usleep(random_below(500));
		if (random_below(2))
			madvise(page, PAGE, MADV_DONTNEED);
		else
			MUST(mmap(page, PAGE, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
				  0) == page);
	}
	return NULL;
}

static void run_below_changing_mappings(void)
{
	char *memory = map_anonymous(3 * HUGE_PAGE);
	struct session session;
	pthread_t thread;

	/* Sometimes the half that changes is a huge page. */
	area_size = random_below(2) ? AREA_SIZE : 2 * HUGE_PAGE;
	area = memory + -(uintptr_t)memory % HUGE_PAGE;
	madvise(area, area_size, MADV_HUGEPAGE);
	memset(area + area_size / 2, 0, 8 * PAGE);
	/* That makes the top known, and the window runs on over the changes. */
	sigaltstack(&(stack_t){ area, random_below(2) ? SS_DISABLE : 0,
				area_size },
		    NULL);
	MUST(!session_begin(&session,
			    CONFIG(ON_CLOCK, SMALL_BUFFERS,
				   .flags = UREGSAMPLE_CONFIG_OFF_CPU)));
	session_fd = session.fd;
	is_done = false;
	MUST(!pthread_create(&thread, NULL, change_mappings, NULL));
	for (int i = 0; i < 10; i++)
		run_on_stack(work, area, area_size / 2);
	__atomic_store_n(&is_done, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	MUST(session_balances(&session));
	session_close(&session);
	munmap(memory, 3 * HUGE_PAGE);
}

STRESS_TEST(mappings_change_and_pages_are_hidden)
{
	EXPECT_TRUE(watch_children(run_below_changing_mappings, 2));
}

static jmp_buf escape;

static __attribute__((noipa)) void nest(uint64_t depth)
{
	if (depth)
		nest(depth - 1);
	else
		work();
	if (!random_below(40))
		longjmp(escape, 1);
}

/* A longjmp() leaves stale entries in the kernel's list. */
static void nest_and_escape(void)
{
	if (!setjmp(escape))
		nest(random_below(50));
}

static void sample_nested_calls(void)
{
	sample_while(CONFIG(ON_CLOCK, SMALL_BUFFERS), nest_and_escape, 5);
}

STRESS_TEST(return_probes)
{
	const char *enable = TRACING "events/urs/nest/enable";
	char path[PATH_MAX], line[PATH_MAX + 64];

	ASSERT_TRUE(realpath("/proc/self/exe", path));
	snprintf(line, sizeof(line), "r:urs/nest %s:%#llx", path,
		 (unsigned long long)file_offset_of(nest));
	ASSERT_TRUE(probe_command("uprobe_events", line));
	EXPECT_TRUE(write_text(enable, "1"));
	EXPECT_TRUE(watch_children(sample_nested_calls, 3));
	EXPECT_TRUE(write_text(enable, "0"));
	EXPECT_TRUE(probe_command("uprobe_events", "-:urs/nest"));
}

TEST_HARNESS_MAIN
