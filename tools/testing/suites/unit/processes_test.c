// SPDX-License-Identifier: GPL-2.0
#include "kselftest_harness.h"

#include "base/clock.h"
#include "maps/processes.h"

#define PAGE 0x1000ULL
#define PAGES 64

TEST(space_agrees_with_a_page_table)
{
	struct urs_space *space = urs_space_new();
	u64 offsets[PAGES] = {};
	unsigned int seed = 1;

	for (u64 step = 1; step < 2000; step++) {
		u64 first = rand_r(&seed) % PAGES;
		u64 end = urs_min(first + 1 + rand_r(&seed) % 9, PAGES);
		struct urs_mapping added = { first * PAGE, end * PAGE,
					     step << 32 };
		struct urs_space *held = step % 2 ? urs_space_ref(space) : NULL;
		u64 id = space->id;

		space = urs_space_map(space, &added);
		ASSERT_NE(id, space->id);
		ASSERT_TRUE(!held || held->id == id);
		urs_space_unref(held);
		for (u64 page = first; page < end; page++)
			offsets[page] = added.offset + (page - first) * PAGE;
		for (u64 page = 0; page < PAGES; page++) {
			const struct urs_mapping *found =
				urs_space_find(space, page * PAGE);

			ASSERT_EQ(offsets[page],
				  found ? urs_mapping_offset(found,
							     page * PAGE) :
					  0);
		}
	}
	urs_space_unref(space);
}

FIXTURE(history)
{
	struct urs_processes *processes;
	struct urs_ids gone;
};

/* Paths in brackets make objects that need no file. */
#define MAP(when, who, name)                                  \
	{                                                     \
		URS_CHANGE_MAP, who, who, when, .map.file = { \
			name,                                 \
			.start = PAGE,                        \
			.end = 2 * PAGE                       \
		}                                             \
	}

static FIXTURE_SETUP(history)
{
	static const struct urs_change changes[] = {
		{ URS_CHANGE_EXEC, 1, 1, 10, .comm = "parent" },
		MAP(11, 1, "[first]"),
		{ URS_CHANGE_FORK, 2, 2, 20, .parent = { 1, 1 } },
		MAP(30, 1, "[second]"),
		{ URS_CHANGE_EXEC, 2, 2, 40, .comm = "child" },
		MAP(41, 2, "[third]"),
		{ URS_CHANGE_EXIT, 2, 2, 50 },
		{ URS_CHANGE_FORK, 2, 2, 60, .parent = { 1, 1 } },
		{ URS_CHANGE_FORK, 2, 3, 70, .parent = { 2, 2 } },
		{ URS_CHANGE_EXIT, 2, 2, 80 },
	};
	struct urs_round round = { changes, ARRAY_SIZE(changes), .time = 100 };

	self->processes = urs_processes_new();
	urs_processes_update(self->processes, &round, &self->gone);
}

static FIXTURE_TEARDOWN(history)
{
	urs_processes_free(self->processes);
	urs_vec_free(&self->gone.list);
}

static const char *seen(struct urs_processes *processes, u32 pid, u32 tid,
			u64 time)
{
	const struct urs_mapping *mapping;
	struct urs_task_view view;
	static char text[64];

	urs_processes_find(processes, pid, tid, time, &view);
	mapping = urs_space_find(view.space, PAGE);
	snprintf(text, sizeof(text), "%s%s", view.comm,
		 mapping ? urs_object_path(mapping->object) : "");
	return text;
}

static void pass_time(struct urs_processes *processes, u64 time,
		      struct urs_ids *gone)
{
	struct urs_round round = { .time = time };

	urs_processes_update(processes, &round, gone);
	urs_processes_update(processes, &round, gone);
}

TEST_F(history, a_sample_sees_its_own_moment)
{
	EXPECT_STREQ("", seen(self->processes, 1, 1, 5));
	EXPECT_STREQ("parent[first]", seen(self->processes, 1, 1, 29));
	EXPECT_STREQ("parent[second]", seen(self->processes, 1, 1, 30));
	EXPECT_STREQ("parent[first]", seen(self->processes, 2, 2, 35));
	EXPECT_STREQ("child[third]", seen(self->processes, 2, 2, 45));
	EXPECT_STREQ("parent[second]", seen(self->processes, 2, 3, 90));
}

TEST_F(history, the_past_is_forgotten_not_replaced)
{
	pass_time(self->processes, 5 * NSEC_PER_SEC, &self->gone);
	EXPECT_STREQ("", seen(self->processes, 1, 1, 29));
	EXPECT_STREQ("parent[second]", seen(self->processes, 2, 3, 90));
	EXPECT_EQ(0UL, self->gone.list.count);
}

TEST_F(history, a_process_ends_with_its_last_thread)
{
	struct urs_change end = { URS_CHANGE_EXIT, 2, 3, 200 };
	struct urs_round round = { &end, 1, .time = 200 };

	urs_processes_update(self->processes, &round, &self->gone);
	pass_time(self->processes, 5 * NSEC_PER_SEC, &self->gone);
	ASSERT_EQ(1UL, self->gone.list.count);
	EXPECT_EQ(2U, self->gone.list.items[0]);
}

TEST_F(history, lost_changes_leave_nothing_to_trust)
{
	struct urs_change loss = { URS_CHANGE_LOST, .time = 200 };
	struct urs_round round = { &loss, 1, .time = 200 };

	urs_processes_update(self->processes, &round, &self->gone);
	EXPECT_STREQ("parent[second]", seen(self->processes, 1, 1, 199));
	EXPECT_STREQ("parent", seen(self->processes, 1, 1, 200));
}

TEST_HARNESS_MAIN
