// SPDX-License-Identifier: GPL-2.0
#include "kselftest_harness.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/parse.h"
#include "base/table.h"
#include "base/text.h"

#define REFUSED UINT64_MAX

TEST(values_as_people_type_them)
{
	static const struct {
		int (*parse)(const char *text, u64 *value);
		const char *text;
		u64 value;
	} cases[] = {
		{ urs_parse_size, "64k", 65536 },
		{ urs_parse_size, " 1 MiB\r", MIB },
		{ urs_parse_size, "1.5KB", 1536 },
		{ urs_parse_size, "0x1000", 4096 },
		{ urs_parse_size, "-1", REFUSED },
		{ urs_parse_size, "1k2", REFUSED },
		{ urs_parse_size, "1,5k", REFUSED },
		{ urs_parse_size, "99999999999T", REFUSED },
		{ urs_parse_size, "", REFUSED },
		{ urs_parse_count, "10k", 10000 },
		{ urs_parse_count, "1e3", REFUSED },
		{ urs_parse_frequency, "4kHz", 4000 },
		{ urs_parse_frequency, "0.1", REFUSED },
		{ urs_parse_duration, "10", 10 * NSEC_PER_SEC },
		{ urs_parse_duration, "1.5m", 90 * NSEC_PER_SEC },
		{ urs_parse_duration, "1h 30m", 5400 * NSEC_PER_SEC },
		{ urs_parse_duration, "250us", 250000 },
		{ urs_parse_duration, "1m30", REFUSED },
		{ urs_parse_duration, "1m30 ", REFUSED },
		{ urs_parse_duration, "1 2s", REFUSED },
		{ urs_parse_duration, "s", REFUSED },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		u64 value = REFUSED;
		int error = cases[i].parse(cases[i].text, &value);

		EXPECT_EQ(cases[i].value, error ? REFUSED : value)
		TH_LOG("for '%s'", cases[i].text);
	}
}

TEST(lists_of_ids)
{
	static const u32 expected[] = { 7, 0, 1, 2, 9 };
	struct urs_ids ids = {};

	ASSERT_EQ(0, urs_parse_ids("7, 0-2,1 9", &ids));
	ASSERT_EQ(ARRAY_SIZE(expected), ids.list.count);
	EXPECT_EQ(0, memcmp(expected, ids.list.items, sizeof(expected)));
	EXPECT_NE(0, urs_parse_ids("3-1", &ids));
	EXPECT_NE(0, urs_parse_ids("1,,2", &ids));
	EXPECT_NE(0, urs_parse_ids("4294967297", &ids));
	EXPECT_NE(0, urs_parse_ids("0-1000000", &ids));
	urs_vec_free(&ids.list);
}

TEST(text_is_made_printable)
{
	urs_autofree char *controls =
		urs_text_printable("a\033[\n\xc2\x9b\xe6\xbc\xa2");
	urs_autofree char *overlong = urs_text_utf8("\n\xc0\xaf");
	urs_autofree char *unfinished = urs_text_utf8("\xff\xe6");

	EXPECT_STREQ("a_[__\xe6\xbc\xa2", controls);
	EXPECT_STREQ("\n\xef\xbf\xbd\xef\xbf\xbd", overlong);
	EXPECT_STREQ("\xef\xbf\xbd\xef\xbf\xbd", unfinished);
}

TEST(text_is_measured_in_columns)
{
	/* A letter, a wide character, and a letter with a combining accent. */
	const char *text = "a\xe6\xbc\xa2o\xcc\x81";

	EXPECT_EQ(4U, urs_text_width(text));
	EXPECT_EQ(1U, urs_text_fit(text, 2));
	EXPECT_EQ(4U, urs_text_fit(text, 3));
	EXPECT_EQ(7U, urs_text_fit(text, 4));
}

TEST(cursor_stops_at_the_end)
{
	const u8 bytes[] = { 0x7f, 0xe5, 0x8e, 0x26, 'a', 'b' };
	struct urs_cursor cursor = urs_cursor_over(bytes, sizeof(bytes));

	EXPECT_EQ(-1, urs_cursor_sleb(&cursor));
	EXPECT_EQ(624485ULL, urs_cursor_uleb(&cursor));
	EXPECT_FALSE(cursor.failed);
	EXPECT_STREQ("", urs_cursor_string(&cursor));
	EXPECT_TRUE(cursor.failed);
	cursor = urs_cursor_over(bytes, sizeof(bytes));
	EXPECT_EQ(NULL, urs_cursor_take_array(&cursor, BIT_ULL(61), 8));
}

TEST(map_agrees_with_an_array)
{
	struct urs_map map = {};
	u64 model[300] = {};
	unsigned int seed = 1;

	for (int step = 0; step < 100000; step++) {
		u64 key = rand_r(&seed) % ARRAY_SIZE(model);
		u64 other = rand_r(&seed) % ARRAY_SIZE(model);

		model[key] = rand_r(&seed) % 3;
		urs_map_set(&map, key, model[key]);
		ASSERT_EQ(model[other], urs_map_get(&map, other));
	}
	urs_map_for_each(slot, &map)
		model[slot->key] -= slot->value;
	for (size_t key = 0; key < ARRAY_SIZE(model); key++)
		EXPECT_EQ(0ULL, model[key]);
	urs_map_free(&map);
}

TEST(equal_values_get_one_id)
{
	struct urs_strings strings;
	struct urs_table table;

	urs_strings_init(&strings);
	urs_table_init(&table, sizeof(u64));
	for (u64 i = 0; i < 2000; i++) {
		u64 value = i % 1000;
		urs_autofree char *text = urs_format("%.0llu", value);

		ASSERT_EQ(value, urs_table_intern(&table, &value));
		ASSERT_EQ(value, urs_strings_intern(&strings, text));
	}
	EXPECT_STREQ("999", urs_strings_get(&strings, 999));
	urs_strings_free(&strings);
	urs_table_free(&table);
}

TEST_HARNESS_MAIN
