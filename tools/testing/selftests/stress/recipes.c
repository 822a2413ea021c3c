// SPDX-License-Identifier: GPL-2.0
/* Recipes against targets that scribble on their frames, and calls that race. */

#include "lib/stress.h"
#include "selftests/lib/fixture.h"
#include "selftests/lib/toy_runtime.h"

#define PAGE (4 * KIB)
#define ARENA_SIZE (64 * PAGE)
#define FRAMES (ARENA_SIZE / sizeof(struct toy_frame))
#define TARGETS 3
#define SAMPLING \
	CPU_CLOCK, .frequency = 2000, .flags = UREGSAMPLE_CONFIG_OFF_CPU

static struct toy_frame *arena;

/* Mostly within the arena, so that walks are long and have cycles. */
static void *random_address(void)
{
	uintptr_t address = (uintptr_t)&arena[random_below(FRAMES)];

	switch (random_below(200)) {
	case 0:
		address = random_word();
		break;
	case 1:
		address = (uintptr_t)environ - 8 * random_below(64);
		break;
	case 2:
		address += random_below(32);
		break;
	case 3:
		address = 0;
		break;
	default:
		break;
	}
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)address;
}

static void *scribble(void *branch)
{
	random_branch((uintptr_t)branch + getpid());
	for (;;) {
		struct toy_frame *frame = &arena[random_below(FRAMES)];

		*frame = (struct toy_frame){
			random_address(), random_below(20000), random_address(),
			random_below(50) ? random_below(100) :
					   random_word() >> random_below(64)
		};
		toy_top = random_address();
		keep(frame);
		/* The page is freed while another thread's walk may hold it. */
		if (!random_below(4 * FRAMES))
			madvise((char *)arena +
					PAGE * random_below(ARENA_SIZE / PAGE),
				PAGE, MADV_DONTNEED);
		if (!random_below(20 * FRAMES))
			sleep_ms(1);
	}
	return NULL;
}

static void scribble_in_two_threads(void *unused)
{
	pthread_t thread;

	arena = map_anonymous(ARENA_SIZE);
	MUST(!pthread_create(&thread, NULL, scribble, arena));
	scribble(NULL);
}

static u64 window_bytes(const struct sample *sample)
{
	u64 total = 0;

	for (int i = 0; i < sample->record.window_count; i++)
		total += sample->windows[i].size;
	return total;
}

STRESS_TEST(target_scribbles_on_its_frames)
{
	static struct toy_reader reader;
	u64 deadline = stress_deadline(), walks = 0, words = 0;
	pid_t targets[TARGETS];

	BEGIN(SAMPLING, ONE_PID(getpid()));
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	for (int i = 0; i < TARGETS; i++)
		targets[i] = child_start(scribble_in_two_threads, NULL);
	while (now_ns() < deadline || walks < 100 || words < 10 * walks) {
		const struct sample *sample =
			toy_next(&reader, &self->session, SESSION_TIMEOUT_MS);

		ASSERT_TRUE(sample);
		ASSERT_GE(self->session.info.stack_size, window_bytes(sample));
		/* Each number is that of a name which has arrived. */
		for (u32 i = 0; i + 1 < reader.walk.count; i++)
			ASSERT_TRUE(!reader.walk.words[i] ||
				    urs_recipe_name(&reader.walk,
						    reader.walk.words[i]));
		walks += reader.walk.count > 1;
		words += reader.walk.count;
	}
	for (int i = 0; i < TARGETS; i++)
		child_kill(targets[i]);
	TH_LOG("%llu walks, %llu words", walks, words);
	EXPECT_LT(0, walks);
	EXPECT_TRUE(session_balances(&self->session));
	toy_reader_clear(&reader);
}

/* Returns the microseconds of the quickest sample, as noise only adds time. */
static u64 time_of_sample(struct session *session,
			  const struct urs_stack_program *program)
{
	u64 least = UINT64_MAX;

	MUST(!toy_install(session, program));
	for (int i = 0; i < 10; i++) {
		struct uregsample_stats before;

		MUST(!session_stats(session));
		before = session->stats;
		trigger();
		MUST(!session_stats(session));
		if (session->stats.taken == before.taken + 1)
			least = urs_min(least, session->stats.busy_ns -
						       before.busy_ns);
	}
	return least / 1000;
}

STRESS_TEST(endless_recipes_of_each_costly_operation)
{
	enum {
		ADDRESS = URS_VAR_ZERO + 1,
		VALUE
	};
	static struct urs_stack_program none, jumps, pages, names, hashes;
	s64 memory = (intptr_t)memset(map_anonymous(MIB), 1, MIB);
	struct urs_label start = {};

	urs_op_loop(&jumps, &start);
	urs_op_add(&pages, ADDRESS, ADDRESS, PAGE);
	urs_op_and(&pages, ADDRESS, ADDRESS, MIB - 1);
	urs_op_load(&pages, VALUE, ADDRESS, memory, NULL);
	urs_op_add(&names, VALUE, VALUE, 1);
	urs_op_name(&names, VALUE, NULL);
	urs_op_add(&hashes, ADDRESS, URS_VAR_ZERO, UREGSAMPLE_MAX_NAME_SIZE);
	urs_op_hash(&hashes, VALUE, URS_VAR_ZERO, memory, ADDRESS, NULL);
	urs_op_jump(&jumps, &start);
	urs_op_jump(&pages, &start);
	urs_op_jump(&names, &start);
	urs_op_jump(&hashes, &start);

	BEGIN(ON_TRIGGER, .ring_size = 16 * MIB, .memory_limit = 400 * MIB);
	TH_LOG("no recipe: %llu us", time_of_sample(&self->session, &none));
	TH_LOG("jumps: %llu us", time_of_sample(&self->session, &jumps));
	TH_LOG("pages: %llu us", time_of_sample(&self->session, &pages));
	TH_LOG("names: %llu us", time_of_sample(&self->session, &names));
	TH_LOG("hashes: %llu us", time_of_sample(&self->session, &hashes));
	EXPECT_TRUE(session_balances(&self->session));
}

static void change_recipes(void *argument)
{
	static const struct urs_stack_program none;

	random_branch(getpid());
	for (;;)
		MUST(!toy_install(argument,
				  random_below(4) ? toy_recipe() : &none));
}

static void exec_true(void *unused)
{
	execl("/bin/true", "true", NULL);
}

/* The last close may be that of a child which is killed within its ioctl. */
static void race_with_exit_and_close(void)
{
	pid_t target = child_start(scribble_in_two_threads, NULL), changers[2];
	struct session session;

	MUST(!session_begin(&session, CONFIG(SAMPLING, SMALL_BUFFERS)));
	for (size_t i = 0; i < ARRAY_SIZE(changers); i++)
		changers[i] = child_start(change_recipes, &session);
	for (u64 i = random_below(4); i; i--)
		child_wait(child_start(exec_true, NULL));
	child_kill(target);
	if (random_below(2))
		MUST(session_balances(&session));
	session_close(&session);
	for (size_t i = 0; i < ARRAY_SIZE(changers); i++)
		child_kill(changers[i]);
}

STRESS_TEST(recipes_change_during_exit_and_close)
{
	EXPECT_TRUE(watch_children(race_with_exit_and_close, 2));
}

TEST_HARNESS_MAIN
