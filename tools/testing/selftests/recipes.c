// SPDX-License-Identifier: GPL-2.0
/* Recipes: which processes run them, their names, and their bounds. */

#include "lib/fixture.h"
#include "lib/toy_runtime.h"

#define DEPTH 4000
#define AFTER_EXEC "URS_RECIPES_AFTER_EXEC"

/* Each test is a process of its own. */
static struct toy_reader reader;
static struct toy_frame frames[DEPTH];
static u64 texts[DEPTH];
static struct urs_stack_program program;

/* Frame N has the key N % @keys, and the name @first_text + that. */
static void push_frames(u32 count, u32 keys, u64 first_text)
{
	for (u32 i = 0; i < count; i++) {
		texts[i] = first_text + i % keys;
		frames[i] = (struct toy_frame){ i + 1 < count ? &frames[i + 1] :
								NULL,
						i % keys, &texts[i], 8 };
	}
	/* A page fault above is a sample too, which must not see these yet. */
	keep(frames);
	toy_top = frames;
}

static const struct sample *next_walk(struct session *session)
{
	const struct sample *sample;

	while ((sample = toy_next(&reader, session, 0)) &&
	       !is_triggered(sample))
		;
	return sample;
}

static const struct sample *walk_now(struct session *session)
{
	const struct sample *sample;

	trigger();
	sample = next_walk(session);
	MUST(sample);
	return sample;
}

static bool has_whole_walk(u32 count, u32 keys, u64 first_text)
{
	for (u32 i = 0; i < count; i++)
		if (toy_name(&reader, i) != first_text + i % keys)
			return false;
	return reader.walk.end == URS_RECIPE_DONE &&
	       reader.walk.count == count + 1 &&
	       reader.walk.words[count] == TOY_ROOT;
}

TEST_F(device, deep_walk_costs_only_its_changes)
{
	const struct uregsample_window *raw;
	const struct sample *sample;

	pin_to_cpu(0);
	push_frames(DEPTH, 100, 1);
	BEGIN(ON_TRIGGER);
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	walk_now(&self->session);
	EXPECT_TRUE(has_whole_walk(DEPTH, 100, 1));

	toy_top = &frames[100];
	sample = walk_now(&self->session);
	EXPECT_TRUE(has_whole_walk(DEPTH - 100, 100, 1));
	EXPECT_EQ(0, reader.names_size);
	ASSERT_EQ(2, sample->record.window_count);
	raw = (const void *)(sample->chain + 1 +
			     sample->record.chain[UREGSAMPLE_CONTEXT_KERNEL]);
	raw = (const void *)((const char *)(raw + 1) + raw->encoded_size);
	EXPECT_GE(1024, raw->encoded_size);
}

TEST_F(device, recipe_is_added_replaced_and_removed_while_samples_run)
{
	extern const char __executable_start[];
	u64 start_code;

	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	EXPECT_EQ(0, toy_install(&self->session, &program));
	EXPECT_EQ(1, walk_now(&self->session)->record.window_count);
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	walk_now(&self->session);
	EXPECT_TRUE(has_whole_walk(0, 1, 0));

	urs_op_start_code(&program, 1, 0);
	urs_op_emit(&program, 1, 0);
	ASSERT_EQ(0, toy_install(&self->session, &program));
	walk_now(&self->session);
	ASSERT_EQ(1, reader.walk.count);
	start_code = reader.walk.words[0];
	EXPECT_LE((uintptr_t)__executable_start, start_code);
	EXPECT_GT((uintptr_t)trigger, start_code);

	program.count = 0;
	ASSERT_EQ(0, toy_install(&self->session, &program));
	walk_now(&self->session);
	EXPECT_EQ(URS_RECIPE_NONE, reader.walk.end);
}

static void trigger_with_text(void *text)
{
	push_frames(1, 1, *(u64 *)text);
	trigger();
	toy_top = NULL;
}

static __attribute__((constructor)) void after_exec(void)
{
	if (!getenv(AFTER_EXEC))
		return;
	trigger_with_text(&(u64){ 5 });
	execl("/bin/true", "true", NULL);
}

static void trigger_and_exec(void *text)
{
	trigger_with_text(text);
	setenv(AFTER_EXEC, "", 1);
	execl("/proc/self/exe", "recipes", NULL);
}

TEST_F(device, fork_exec_and_a_reused_pid_keep_the_recipe_but_no_names)
{
	const struct sample *sample;
	u32 samples_of_true = 0;
	u64 next_text = 1;
	pid_t first;

	if (access("/proc/sys/kernel/ns_last_pid", F_OK))
		SKIP(return, "this kernel cannot be told the next pid");
	pin_to_cpu(0);
	BEGIN(ON_TRIGGER);
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	trigger_with_text(&(u64){ 1 });
	first = child_start(trigger_with_text, &(u64){ 2 });
	ASSERT_EQ(0, child_wait(first));
	/* A kernel thread may take the pid first. Then this proves less. */
	setting_set("/proc/sys/kernel/ns_last_pid", first - 1);
	ASSERT_EQ(0, child_wait(child_start(trigger_with_text, &(u64){ 3 })));
	ASSERT_EQ(0, child_wait(child_start(trigger_and_exec, &(u64){ 4 })));

	/* All of these names have the same key. */
	while ((sample = toy_next(&reader, &self->session, 0))) {
		if (!strcmp(sample->record.comm, "true")) {
			EXPECT_EQ(URS_RECIPE_NONE, reader.walk.end);
			samples_of_true++;
		} else if (toy_name(&reader, 0) == next_text) {
			next_text++;
		}
	}
	EXPECT_EQ(6, next_text);
	EXPECT_LT(0, samples_of_true);
}

TEST_F(device, name_in_a_lost_sample_is_sent_again)
{
	static u64 large[KIB] = { 7 };

	pin_to_cpu(0);
	BEGIN(ON_TRIGGER, .stack_size = 64 * KIB, .ring_size = 128 * KIB);
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	frames[0] = (struct toy_frame){ NULL, 0, large, sizeof(large) };
	toy_top = frames;
	/* The last names are copied, and then find the ring too full. */
	while (!self->session.stats.lost[UREGSAMPLE_LOSS_RING_FULL]) {
		large[0] = ++frames[0].key;
		for (size_t i = 1; i < ARRAY_SIZE(large); i++)
			large[i] = large[0];
		trigger();
		ASSERT_EQ(0, session_stats(&self->session));
	}
	while (toy_next(&reader, &self->session, 0))
		;
	walk_now(&self->session);
	EXPECT_EQ(large[0], toy_name(&reader, 0));
}

/* As with a key that is made of a function's address and its first line. */
TEST_F(device, hash_keeps_its_start_and_its_first_word_apart)
{
	enum {
		KEY = URS_VAR_ZERO + 1,
		SIZE
	};

	urs_op_add(&program, SIZE, URS_VAR_ZERO, sizeof(*texts));
	for (u32 i = 0; i < 2; i++) {
		texts[i] = i;
		urs_op_add(&program, KEY, URS_VAR_ZERO, i);
		urs_op_hash(&program, KEY, URS_VAR_ZERO, (intptr_t)&texts[i],
			    SIZE, NULL);
		urs_op_emit(&program, KEY, 0);
	}
	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	ASSERT_EQ(0, toy_install(&self->session, &program));
	walk_now(&self->session);
	ASSERT_EQ(2, reader.walk.count);
	/* Where HASH fails, the key is still its start. */
	EXPECT_NE(1, reader.walk.words[1]);
	EXPECT_NE(reader.walk.words[0], reader.walk.words[1]);
}

static void sleep_with_frames(void *pipe_fds)
{
	push_frames(50, 50, 1);
	MUST(write(((int *)pipe_fds)[1], "", 1) == 1);
	pause();
}

TEST_F(device, thread_that_sleeps_at_start_is_walked)
{
	int fds[2];
	pid_t child;

	ASSERT_EQ(0, pipe(fds));
	child = child_start(sleep_with_frames, fds);
	ASSERT_EQ(1, read(fds[0], &(char){ 0 }, 1));
	ASSERT_EQ(0, session_open(&self->session));
	ASSERT_EQ(0,
		  session_configure(&self->session,
				    CONFIG(.event = UREGSAMPLE_EVENT_NONE,
					   .flags = UREGSAMPLE_CONFIG_OFF_CPU,
					   ONE_PID(child), SMALL_BUFFERS)));
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	ASSERT_EQ(0, session_start(&self->session));
	ASSERT_TRUE(toy_next(&reader, &self->session, SESSION_TIMEOUT_MS));
	EXPECT_TRUE(has_whole_walk(50, 50, 1));
	child_kill(child);
}

TEST_F(device, function_entry_is_walked)
{
	push_frames(50, 50, 1);
	BEGIN(ON_PROBED, ONE_PID(getpid()), SMALL_BUFFERS);
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	probed(0);
	ASSERT_TRUE(toy_next(&reader, &self->session, SESSION_TIMEOUT_MS));
	EXPECT_TRUE(has_whole_walk(50, 50, 1));
}

TEST_F(device, endless_recipes_end_within_stack_size)
{
	struct urs_label loop = {};
	const struct sample *sample;

	BEGIN(ON_TRIGGER, .stack_size = 2 * KIB);
	urs_op_loop(&program, &loop);
	urs_op_jump(&program, &loop);
	ASSERT_EQ(0, toy_install(&self->session, &program));
	walk_now(&self->session);
	EXPECT_EQ(URS_RECIPE_STEPS, reader.walk.end);

	push_frames(DEPTH, DEPTH, 1);
	frames[DEPTH - 1].caller = frames;
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	sample = walk_now(&self->session);
	EXPECT_EQ(URS_RECIPE_FULL, reader.walk.end);
	EXPECT_EQ(2 * KIB / 4 / 8, reader.walk.count);
	EXPECT_GE(2 * KIB / 4, reader.names_size);
	EXPECT_GE(2 * KIB, sample->windows[0].size + sample->windows[1].size);
}

TEST_F(device, environment_and_absent_or_kernel_pages_are_not_read)
{
	void *absent = map_anonymous(1);
	const uintptr_t addresses[] = { (uintptr_t)environ[0] & ~7UL,
					(uintptr_t)environ, (uintptr_t)absent,
					-2 * GIB, -8UL };
	unsigned char is_resident;

	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		frames[0] =
			(struct toy_frame){ NULL, 0, (void *)addresses[i], 8 };
		toy_top = frames;
		walk_now(&self->session);
		ASSERT_EQ(1, reader.walk.count);
		EXPECT_EQ(0, reader.walk.words[0]);
	}
	ASSERT_EQ(0, mincore(absent, 1, &is_resident));
	EXPECT_FALSE(is_resident);
}

static void add_other_files(struct session *session, int count)
{
	while (count--) {
		int fd = memfd_create("other", 0);

		MUST(!toy_set_recipe(session, fd, toy_recipe()));
		close(fd);
	}
}

TEST_F(device, recipe_that_is_idle_longest_makes_room)
{
	pid_t child = child_hold(trigger_with_text, &(u64){ 1 });

	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	add_other_files(&self->session, UREGSAMPLE_MAX_RECIPES - 1);
	/* The module counts in jiffies. */
	sleep_ms(30);
	walk_now(&self->session);
	add_other_files(&self->session, 10);
	walk_now(&self->session);
	EXPECT_EQ(URS_RECIPE_DONE, reader.walk.end);
	session_close(&self->session);

	BEGIN(.event = UREGSAMPLE_EVENT_SOFTWARE,
	      .event_config = PERF_COUNT_SW_PAGE_FAULTS, .period = 1,
	      .cpu_budget = 1000, ONE_PID(child), SMALL_BUFFERS);
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	sleep_ms(30);
	add_other_files(&self->session, UREGSAMPLE_MAX_RECIPES);
	child_release(child);
	ASSERT_EQ(0, child_wait(child));
	ASSERT_TRUE(next_walk(&self->session));
	EXPECT_EQ(URS_RECIPE_NONE, reader.walk.end);
}

TEST_F(device, bad_requests_are_refused_and_change_nothing)
{
	const struct uregsample_stack_op data = { UREGSAMPLE_OP_DATA,
						  .offset = 8 };
	const uintptr_t ops = (uintptr_t)toy_recipe()->ops;
	const int exe = open("/proc/self/exe", O_PATH);
	const struct {
		struct uregsample_recipe request;
		int error;
	} bad[] = {
		{ { 4, exe }, EINVAL },
		{ { 24, -1 }, EBADF },
		{ { 24, open("/", O_PATH) }, EINVAL },
		{ { 24, exe, 8, 1 }, EFAULT },
		{ { 24, exe, ops, UREGSAMPLE_MAX_RECIPE_OPS + 1 }, EINVAL },
		{ { 24, exe, ops, 2 }, EINVAL },
		{ { 24, exe, (uintptr_t)&data, 1 }, EINVAL },
		{ { 24, exe, .reserved = 1 }, EINVAL },
	};

	ASSERT_EQ(0, session_open(&self->session));
	EXPECT_EQ(-EBADFD, toy_install(&self->session, toy_recipe()));
	ASSERT_EQ(0, session_configure(
			     &self->session,
			     CONFIG(.flags = UREGSAMPLE_CONFIG_NO_STACK)));
	EXPECT_EQ(-EINVAL, toy_install(&self->session, toy_recipe()));
	session_close(&self->session);

	BEGIN(ON_TRIGGER, SMALL_BUFFERS);
	ASSERT_EQ(0, toy_install(&self->session, toy_recipe()));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		int error = ioctl(self->session.fd, UREGSAMPLE_IOC_RECIPE,
				  &bad[i].request) ?
				    errno :
				    0;

		EXPECT_EQ(bad[i].error, error);
	}
	walk_now(&self->session);
	EXPECT_TRUE(has_whole_walk(0, 1, 0));
}

TEST_HARNESS_MAIN
