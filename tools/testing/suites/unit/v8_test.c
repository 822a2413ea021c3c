// SPDX-License-Identifier: GPL-2.0
/* V8 heaps that sampling a real process seldom meets. */
#include "base/clock.h"
#include "kselftest_harness.h"
#include "lib/made_v8.h"
#include "source/host.h"

static struct made_v8 v8;

/* Each inlined function seems to have a new one. */
static void make_huge_scripts(u8 filler)
{
	made_v8_init(&v8, URS_MACHINE_X86_64);
	v8.objects[V8_SOURCE][1] = 16ULL * MIB << 32;
	v8.filler = filler;
	v8.renumbers_script = true;
}

TEST(reads_are_limited_and_names_come_back)
{
	const struct urs_frame *frame;

	make_huge_scripts('x');
	made_v8_sample(&v8, urs_host_now());
	EXPECT_GT(v8.bytes_read, 128 * MIB);
	EXPECT_LE(v8.bytes_read, 256 * MIB);
	v8.renumbers_script = false;
	made_v8_sample(&v8, urs_host_now() + NSEC_PER_SEC);
	frame = v8.named.list.items;
	ASSERT_EQ(URS_FRAME_NAMED, frame->kind);
	EXPECT_STREQ("work", frame->name->function);
	made_v8_free(&v8);
}

TEST(one_sample_cannot_fill_the_memory)
{
	make_huge_scripts('\n');
	urs_v8_heap_begin_sample(&v8.heap, urs_host_now());
	ASSERT_NE(NULL,
		  urs_v8_read_code(&v8.namer.codes, v8.frame.ip, MADE_V8_BASE));
	EXPECT_GT(v8.namer.codes.functions.memory, 32 * MIB);
	EXPECT_LT(v8.namer.codes.functions.memory, 72 * MIB);
	made_v8_free(&v8);
}

static bool is_guessed_at(u64 time)
{
	made_v8_sample(&v8, time);
	return urs_vec_last(&v8.named.list)->flags & URS_FRAME_GUESSED;
}

TEST(a_closure_does_not_prove_which_of_its_compilations_ran)
{
	made_v8_init(&v8, URS_MACHINE_X86_64);
	EXPECT_TRUE(is_guessed_at(urs_host_now()));
	EXPECT_FALSE(is_guessed_at(urs_host_now()));
	/* Only the id of the optimization tells the new code from the old. */
	v8.objects[V8_DEOPT_DATA][7] = 1ULL << 32;
	EXPECT_TRUE(is_guessed_at(urs_host_now()));
	EXPECT_FALSE(is_guessed_at(urs_host_now()));
	made_v8_free(&v8);
}

TEST_HARNESS_MAIN
