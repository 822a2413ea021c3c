// SPDX-License-Identifier: GPL-2.0
/* What a sample holds of the stack: all of it, and nothing else. */
#include <alloca.h>
#include <signal.h>
#include <sys/syscall.h>

#include "lib/fixture.h"

#define MARK 0x5ac4c0de5ac4c0deULL
#define PAGE ((size_t)getpagesize())

#ifdef __aarch64__
#define RED_ZONE 0
#else
#define RED_ZONE 128
#endif

static uint64_t end_of(const struct urs_decoded_window *window)
{
	return window->start + window->size;
}

#define DEPTH 10000
static uint64_t *marks[DEPTH];

static __attribute__((noipa)) void recurse(int depth)
{
	uint64_t mark = MARK + depth;

	marks[depth] = &mark;
	keep(&mark);
	if (depth + 1 < DEPTH)
		recurse(depth + 1);
	else
		trigger();
	keep(&mark);
}

static void *recurse_in_thread(void *unused)
{
	recurse(0);
	return NULL;
}

/* How many of the innermost frames the sample has. */
static int count_marks(const struct sample *sample)
{
	int depth = DEPTH - 1;

	while (depth >= 0 && sample_holds(sample, marks[depth], MARK + depth))
		depth--;
	return DEPTH - 1 - depth;
}

TEST_F(device, main_stack_is_whole_and_ends_before_the_arguments)
{
	extern void *__libc_stack_end;
	const struct sample *sample;

	recurse(0);
	BEGIN(ON_TRIGGER);
	recurse(0);
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	ASSERT_EQ(1, sample->record.window_count);
	EXPECT_EQ(DEPTH, count_marks(sample));
	EXPECT_EQ(0, sample->windows[0].flags & ~UREGSAMPLE_WINDOW_DELTA);
	EXPECT_EQ(sample_sp(sample) - RED_ZONE, sample->windows[0].start);
	EXPECT_EQ((uintptr_t)__libc_stack_end, end_of(&sample->windows[0]));
	EXPECT_FALSE(sample_memory(sample, (uintptr_t)environ[0], 1));
}

TEST_F(device, thread_stack_is_whole_and_ends_at_its_top)
{
	const size_t size = 2 * MIB;
	char *stack = memset(map_anonymous(size), 0, size);
	const struct sample *sample;
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, size);
	BEGIN(ON_TRIGGER);
	ASSERT_EQ(0, pthread_create(&thread, &attributes, recurse_in_thread,
				    NULL));
	pthread_join(thread, NULL);
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	EXPECT_EQ(DEPTH, count_marks(sample));
	EXPECT_EQ(0, sample->windows[0].flags & ~UREGSAMPLE_WINDOW_DELTA);
	EXPECT_LE(end_of(&sample->windows[0]), (uintptr_t)stack + size);
}

TEST_F(device, bound_keeps_the_innermost_part)
{
	const struct sample *sample;

	recurse(0);
	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	recurse(0);
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	EXPECT_EQ(64 * KIB, sample->windows[0].size);
	EXPECT_TRUE(sample->windows[0].flags & UREGSAMPLE_WINDOW_CUT);
	EXPECT_NEAR(64 * KIB / ((char *)marks[0] - (char *)marks[1]),
		    count_marks(sample), 2);
}

/* Returns where the frame was. Only its two ends are present. */
static __attribute__((noipa)) uintptr_t trigger_below_gap(size_t size)
{
	uint64_t *frame = alloca(size);
	uintptr_t address = (uintptr_t)frame;

	frame[0] = MARK;
	frame[size / 8 - 1] = ~MARK;
	keep(frame);
	MUST(!madvise((char *)frame + PAGE - address % PAGE, size - 2 * PAGE,
		      MADV_DONTNEED));
	trigger();
	keep(frame);
	return address;
}

TEST_F(device, absent_pages_are_holes_up_to_the_largest_bound)
{
	const size_t size = 7 * MIB;
	const struct sample *sample;
	char *frame;

	BEGIN(ON_TRIGGER, .stack_size = UREGSAMPLE_MAX_STACK_SIZE,
	      .cpu_mask = (uintptr_t) "\1", .cpu_mask_size = 1);
	pin_to_cpu(0);
	frame = (char *)trigger_below_gap(size);
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	EXPECT_TRUE(sample_holds(sample, frame, MARK));
	EXPECT_TRUE(sample_holds(sample, frame + size - 8, ~MARK));
	ASSERT_EQ(1, sample->windows[0].hole_count);
	EXPECT_GE(sample->windows[0].holes[0].size, size - 2 * PAGE);
	EXPECT_LT(sample->record.header.size, 8 * PAGE);
}

TEST_F(device, unknown_top_gives_a_modest_window)
{
	char *area = memset(map_anonymous(256 * KIB), 1, 256 * KIB);
	const struct sample *sample;

	/* A forked child might be a thread's, whose top its pointer would give. */
	area = mremap(area, 256 * KIB, 256 * KIB, MREMAP_MAYMOVE | MREMAP_FIXED,
		      (void *)(1ULL << 33));
	BEGIN(ON_TRIGGER);
	run_on_stack(trigger, area, 32 * KIB);
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	EXPECT_TRUE(sample->windows[0].flags & UREGSAMPLE_WINDOW_TOP_UNKNOWN);
	EXPECT_EQ(64 * KIB, sample->windows[0].size);
}

static char *fiber_stack;

static void *trigger_on_fiber(void *unused)
{
	run_on_stack(trigger, fiber_stack, 32 * KIB);
	return NULL;
}

TEST_F(device, fiber_below_a_thread_is_not_taken_for_its_stack)
{
	char *area = memset(map_anonymous(MIB), 1, MIB);
	const struct sample *sample;
	pthread_attr_t attributes;
	pthread_t thread;

	fiber_stack = area;
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, area + 768 * KIB, 256 * KIB);
	BEGIN(ON_TRIGGER);
	ASSERT_EQ(0,
		  pthread_create(&thread, &attributes, trigger_on_fiber, NULL));
	pthread_join(thread, NULL);
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	EXPECT_TRUE(sample->windows[0].flags & UREGSAMPLE_WINDOW_TOP_UNKNOWN);
	EXPECT_EQ(64 * KIB, sample->windows[0].size);
}

static const struct urs_decoded_window *
window_on_stack(struct session *session, char *stack, size_t size)
{
	const struct sample *sample;

	run_on_stack(trigger, stack, size);
	sample = next_triggered(session);
	MUST(sample &&
	     (sample->windows[0].flags & UREGSAMPLE_WINDOW_TOP_UNKNOWN));
	return sample->windows;
}

/* Far from the thread pointer, which would pass for its top in a forked child. */
static char *map_fiber_area(void)
{
	char *area = mmap((void *)(1ULL << 33), 256 * KIB,
			  PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	MUST(area != MAP_FAILED);
	return memset(area, 1, 256 * KIB);
}

TEST_F(device, unknown_top_is_bounded_by_the_mapping)
{
	char *area = map_fiber_area();
	char *guard = area + 8 * PAGE;

	ASSERT_EQ(0, mprotect(guard, PAGE, PROT_NONE));
	/* This splits the stack's own mapping, and must not end the window. */
	ASSERT_EQ(0, madvise(area + 6 * PAGE, PAGE, MADV_DONTDUMP));
	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	EXPECT_EQ((uintptr_t)guard,
		  end_of(window_on_stack(&self->session, area, 5 * PAGE)));
	ASSERT_EQ(0, munmap(guard, PAGE));
	EXPECT_EQ((uintptr_t)guard,
		  end_of(window_on_stack(&self->session, area, 5 * PAGE)));
}

TEST_F(device, client_narrows_a_window_while_the_mark_stays)
{
	struct session *session = &self->session;
	char *area = map_fiber_area();
	uint64_t *mark = (uint64_t *)(area + 32 * KIB);
	struct uregsample_stack_top stack = {
		sizeof(stack),	       getpid(),	(uintptr_t)area,
		(uintptr_t)(mark + 4), (uintptr_t)mark, MARK
	};

	BEGIN(ON_TRIGGER);
	*mark = MARK;
	ASSERT_EQ(0, ioctl(session->fd, UREGSAMPLE_IOC_STACK_TOP, &stack));
	EXPECT_EQ(stack.top, end_of(window_on_stack(session, area, 32 * KIB)));
	*mark = ~MARK;
	EXPECT_EQ(64 * KIB, window_on_stack(session, area, 32 * KIB)->size);

	*mark = MARK;
	stack.top = stack.sp + 64 * KIB + 8;
	EXPECT_EQ(-1, ioctl(session->fd, UREGSAMPLE_IOC_STACK_TOP, &stack));
	stack.top = 0;
	stack.sp = window_on_stack(session, area, 32 * KIB)->start;
	ASSERT_EQ(0, ioctl(session->fd, UREGSAMPLE_IOC_STACK_TOP, &stack));
	EXPECT_EQ(64 * KIB, window_on_stack(session, area, 32 * KIB)->size);
}

/* Has @map put one page into a stack, which must come with a hole there. */
static void expect_hole(struct __test_metadata *_metadata,
			struct session *session, bool (*map)(void *address))
{
	char *area = memset(map_anonymous(8 * PAGE), 1, 8 * PAGE);
	char *page = area + 6 * PAGE;
	const struct sample *sample;

	/* A known top, since a window without one would end with its mapping. */
	ASSERT_EQ(0, sigaltstack(&(stack_t){ area, 0, 8 * PAGE }, NULL));
	ASSERT_EQ(0, session_begin(session, CONFIG(ON_TRIGGER, SMALL_BUFFERS)));
	if (!map(page))
		SKIP(return, "this kernel will not map such memory: %m");
	run_on_stack(trigger, area, 5 * PAGE);
	sample = next_triggered(session);
	ASSERT_TRUE(sample);
	EXPECT_TRUE(sample_holds(sample, page - 8, 0x0101010101010101));
	EXPECT_FALSE(sample_memory(sample, (uintptr_t)page, 1));
	EXPECT_TRUE(sample_holds(sample, page + PAGE, 0x0101010101010101));
}

TEST_F(device, device_memory_is_never_read)
{
	expect_hole(_metadata, &self->session, map_device_page);
}

static bool map_secret_page(void *address)
{
	int fd = (int)syscall(SYS_memfd_secret, 0);

	if (fd < 0)
		return false;
	MUST(!ftruncate(fd, (off_t)PAGE));
	MUST(mmap(address, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		  fd, 0) == address);
	memset(address, 1, PAGE);
	return !close(fd);
}

TEST_F(device, secret_memory_is_never_read)
{
	expect_hole(_metadata, &self->session, map_secret_page);
}

static uint64_t *handler_mark;

static void trigger_in_handler(int number)
{
	uint64_t mark = ~MARK;

	handler_mark = &mark;
	keep(&mark);
	if (number == SIGUSR1)
		raise(SIGUSR2);
	else
		trigger();
	keep(&mark);
}

TEST_F(device, sigaltstack_comes_with_the_interrupted_stack)
{
	const stack_t alternate = { map_anonymous(128 * KIB), 0, 128 * KIB };
	const struct sigaction action = { .sa_handler = trigger_in_handler,
					  .sa_flags = SA_ONSTACK };
	const struct sample *sample;
	uint64_t mark = MARK;

	ASSERT_EQ(0, sigaltstack(&alternate, NULL));
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGUSR2, &action, NULL);
	BEGIN(ON_TRIGGER);
	keep(&mark);
	raise(SIGUSR1);
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	ASSERT_EQ(2, sample->record.window_count);
	EXPECT_TRUE(sample->windows[0].flags & UREGSAMPLE_WINDOW_ALTSTACK);
	EXPECT_EQ((uintptr_t)alternate.ss_sp + alternate.ss_size,
		  end_of(&sample->windows[0]));
	EXPECT_TRUE(sample_holds(sample, handler_mark, ~MARK));
	EXPECT_TRUE(sample_holds(sample, &mark, MARK));
}

#define WORDS (4 * KIB)

/* Changes a word a sample. Returns the mean size of the records, or 0. */
static size_t sample_changing_frame(struct session *session)
{
	uint64_t frame[WORDS];
	size_t total = 0;

	for (size_t i = 0; i < WORDS; i++)
		frame[i] = MARK * i;
	for (size_t round = 0; round < 100; round++) {
		const struct sample *sample;
		const void *copy;

		pin_to_cpu(round / 10 % 2);
		frame[round * 997 % WORDS]++;
		keep(frame);
		trigger();
		sample = next_triggered(session);
		copy = sample ? sample_memory(sample, (uintptr_t)frame,
					      sizeof(frame)) :
				NULL;
		if (!copy || memcmp(copy, frame, sizeof(frame)) != 0)
			return 0;
		total += sample->record.header.size;
	}
	return total / 100;
}

TEST_F(device, deltas_are_small_and_exact_across_migration)
{
	size_t mean;

	BEGIN(ON_TRIGGER);
	mean = sample_changing_frame(&self->session);
	EXPECT_GT(mean, 0);
	EXPECT_LT(mean, 2000);
}

TEST_F(device, deltas_can_be_turned_off)
{
	/* read() faults too, and whole stacks of that would fill the ring. */
	BEGIN(ON_TRIGGER, .flags = UREGSAMPLE_CONFIG_NO_DELTA |
				   UREGSAMPLE_CONFIG_USER_ONLY);
	EXPECT_GT(sample_changing_frame(&self->session), WORDS * 8);
}

TEST_F(device, stacks_can_be_turned_off)
{
	const struct sample *sample;

	BEGIN(ON_TRIGGER, SMALL_BUFFERS, .flags = UREGSAMPLE_CONFIG_NO_STACK);
	trigger();
	sample = next_triggered(&self->session);
	ASSERT_TRUE(sample);
	EXPECT_EQ(0, sample->record.window_count);
}

TEST_HARNESS_MAIN
