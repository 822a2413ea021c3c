// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/error.h"
#include "format/format.h"
#include "kselftest_harness.h"
#include "lib/random_profile.h"
#include "profile/file/layout.h"
#include "profile/merge.h"
#include "profile/file/reader.h"
#include "profile/file/section.h"
#include "profile/file/writer.h"

#define FLUSHES_MAX 8

static int nr_warnings;

static void count_warning(const char *line)
{
	nr_warnings++;
}

/* A file in memory, and the profile that it should give. */
struct recording {
	int fd;
	struct urs_profile *whole;
	off_t flushed_at[FLUSHES_MAX];
	off_t size;
};

static bool record(struct recording *made, unsigned int seed, int nr_flushes,
		   unsigned int samples_each)
{
	struct urs_profile *live = urs_profile_new();
	struct urs_writer *writer = NULL;
	unsigned int same_seed = seed;
	int error;

	urs_set_message_handler(count_warning);
	*made = (struct recording){ memfd_create("profile", 0),
				    urs_profile_new() };
	error = urs_writer_new(made->fd, "p.urs", &writer);
	for (int i = 0; !error && i < nr_flushes; i++) {
		random_profile_grow(live, &seed, samples_each);
		random_profile_grow(made->whole, &same_seed, samples_each);
		error = urs_writer_flush(writer, live);
		made->flushed_at[i] = lseek(made->fd, 0, SEEK_CUR);
	}
	error = error ?: urs_writer_finish(writer, live);
	made->size = lseek(made->fd, 0, SEEK_CUR);
	urs_writer_free(writer);
	urs_profile_free(live);
	return !error;
}

static void discard(struct recording *made)
{
	close(made->fd);
	urs_profile_free(made->whole);
}

/* How many samples the file gives, -errno, or -EILSEQ if one is wrong. */
static long read_back(const struct recording *made)
{
	struct urs_profile *read;
	long result;

	nr_warnings = 0;
	lseek(made->fd, 0, SEEK_SET);
	result = urs_profile_read(made->fd, "p.urs", NULL, 0, &read);
	if (result)
		return result;
	result = (long)read->samples.count;
	for (size_t i = 0; i < read->samples.count; i++) {
		urs_autofree char *got = describe_sample(read, i);
		urs_autofree char *wanted = describe_sample(made->whole, i);

		if (strcmp(got, wanted) != 0)
			result = -EILSEQ;
	}
	if (!nr_warnings && (read->source != made->whole->source ||
			     read->command != made->whole->command ||
			     read->hostname != made->whole->hostname ||
			     read->start_time != made->whole->start_time ||
			     read->end_time != made->whole->end_time ||
			     read->wall_offset != made->whole->wall_offset ||
			     memcmp(&read->counters, &made->whole->counters,
				    sizeof(read->counters)) != 0))
		result = -EILSEQ;
	urs_profile_free(read);
	return result;
}

TEST(random_profiles_come_back_the_same)
{
	for (unsigned int seed = 1; seed <= 100; seed++) {
		int nr_flushes = (int)(1 + seed % FLUSHES_MAX);
		struct recording made;

		ASSERT_TRUE(record(&made, seed, nr_flushes, seed - 1));
		ASSERT_EQ(nr_flushes * (seed - 1L), read_back(&made));
		ASSERT_EQ(0, nr_warnings);
		discard(&made);
	}
}

FIXTURE(large)
{
	struct recording made;
};

static FIXTURE_SETUP(large)
{
	ASSERT_TRUE(record(&self->made, 7, 1, 50000));
}

static FIXTURE_TEARDOWN(large)
{
	discard(&self->made);
}

/* It takes long under emulation. */
TEST_F_TIMEOUT(large, flush_is_split_into_chunks, 300)
{
	struct urs_chunk_header last;

	ASSERT_EQ(50000, read_back(&self->made));
	ASSERT_EQ((ssize_t)sizeof(last),
		  pread(self->made.fd, &last, sizeof(last),
			self->made.flushed_at[0]));
	ASSERT_GT(last.index, 1U);
}

TEST(a_file_cut_at_any_length_gives_what_was_flushed)
{
	struct recording made;
	long nr_flushes = 4;

	ASSERT_TRUE(record(&made, 2, nr_flushes, 5));
	for (off_t size = made.size - 1; size >= 0; size--) {
		bool has_header = size >= (off_t)sizeof(struct urs_file_header);

		while (nr_flushes && made.flushed_at[nr_flushes - 1] > size)
			nr_flushes--;
		ASSERT_EQ(0, ftruncate(made.fd, size));
		ASSERT_EQ(has_header ? nr_flushes * 5 : -EBADMSG,
			  read_back(&made));
		ASSERT_EQ(has_header, nr_warnings);
	}
	discard(&made);
}

TEST(a_tail_of_zeroes_is_a_cut)
{
	struct recording made;

	ASSERT_TRUE(record(&made, 3, 2, 5));
	ASSERT_EQ(0, ftruncate(made.fd, made.flushed_at[0]));
	ASSERT_EQ(0, ftruncate(made.fd, made.size));
	ASSERT_EQ(5, read_back(&made));
	ASSERT_EQ(1, nr_warnings);
	discard(&made);
}

static bool flip(int fd, off_t at)
{
	u8 byte;

	if (pread(fd, &byte, 1, at) != 1)
		return false;
	byte ^= 1 << at % 8;
	return pwrite(fd, &byte, 1, at) == 1;
}

TEST(damage_to_any_byte_is_an_error)
{
	struct recording made;

	ASSERT_TRUE(record(&made, 4, 3, 5));
	for (off_t at = 0; at < made.size; at++) {
		ASSERT_TRUE(flip(made.fd, at));
		ASSERT_EQ(at < 8 ? -EINVAL : -EBADMSG, read_back(&made));
		ASSERT_NE(NULL, strstr(urs_error_text(),
				       at < 8 ? "not a profile" : "damaged"));
		ASSERT_TRUE(flip(made.fd, at));
	}
	discard(&made);
}

TEST(the_span_is_in_the_last_bytes)
{
	struct recording made;
	u64 start, end;

	ASSERT_TRUE(record(&made, 5, 2, 5));
	ASSERT_TRUE(urs_profile_peek_span(made.fd, &start, &end));
	ASSERT_EQ(made.whole->start_time + made.whole->wall_offset, start);
	ASSERT_EQ(made.whole->end_time + made.whole->wall_offset, end);
	ASSERT_EQ(0, ftruncate(made.fd, made.flushed_at[1]));
	ASSERT_FALSE(urs_profile_peek_span(made.fd, &start, &end));
	discard(&made);
}

TEST(a_writer_that_failed_writes_no_more)
{
	int fd = memfd_create("profile", 0), good = dup(fd);
	int full = open("/dev/full", O_WRONLY);
	struct urs_profile *profile = urs_profile_new();
	struct urs_writer *writer;

	ASSERT_EQ(0, urs_writer_new(fd, "p.urs", &writer));
	ASSERT_EQ(fd, dup2(full, fd));
	ASSERT_EQ(-ENOSPC, urs_writer_flush(writer, profile));
	ASSERT_STREQ("p.urs: cannot write: No space left on device",
		     urs_error_text());
	ASSERT_EQ(fd, dup2(good, fd));
	ASSERT_EQ(-ENOSPC, urs_writer_finish(writer, profile));
	ASSERT_EQ((off_t)sizeof(struct urs_file_header),
		  lseek(fd, 0, SEEK_END));
	urs_writer_free(writer);
	urs_profile_free(profile);
}

TEST(names_over_the_limit_are_cut_and_stay_distinct)
{
	urs_autofree char *name = urs_alloc(2 * URS_STRING_MAX + 1, 1);
	struct urs_profile *written = urs_profile_new();
	struct urs_profile *read = urs_profile_new();
	struct urs_byte_buffer bytes = {};

	memset(name, 'a', 2 * URS_STRING_MAX);
	urs_strings_intern(&written->strings, name);
	urs_strings_intern(&written->strings, name + 1);
	for (size_t at = 1; at < 3;)
		at = urs_section_encode(written, URS_KIND_STRING, at, &bytes);
	ASSERT_EQ(0, urs_sections_decode(bytes.list.items, bytes.list.count,
					 read));
	ASSERT_EQ(URS_STRING_MAX, strlen(urs_profile_text(read, 2)));
	urs_vec_free(&bytes.list);
	urs_profile_free(written);
	urs_profile_free(read);
}

#define DECODE(profile, ...)                             \
	urs_sections_decode((const u8[]){ __VA_ARGS__ }, \
			    sizeof((const u8[]){ __VA_ARGS__ }), profile)

TEST(sections_and_fields_can_be_added)
{
	struct urs_profile *profile = urs_profile_new();

	ASSERT_EQ(0, DECODE(profile, 99, 2, 0xff, 0xff, URS_KIND_STRING, 4, 'a',
			    0, 'b', 0));
	/* Two files with a third field, then one with the first alone. */
	ASSERT_EQ(0, DECODE(profile, URS_KIND_FILE, 7, 3, 1, 2, 77, 2, 1, 78,
			    URS_KIND_FILE, 2, 1, 2));
	ASSERT_EQ(4U, profile->files.count);
	ASSERT_EQ(1U, urs_profile_file(profile, 2)->build_id);
	ASSERT_EQ(2U, urs_profile_file(profile, 3)->path);
	ASSERT_EQ(0U, urs_profile_file(profile, 3)->build_id);
	urs_profile_free(profile);
}

TEST(records_that_make_no_sense_are_refused)
{
	struct urs_profile *profile = urs_profile_new();

	/* Its own parent; a missing string; record 0 again; half a record. */
	ASSERT_EQ(-EBADMSG, DECODE(profile, URS_KIND_NODE, 3, 2, 0, 0));
	ASSERT_EQ(-EBADMSG, DECODE(profile, URS_KIND_FILE, 3, 2, 1, 0));
	ASSERT_EQ(-EBADMSG, DECODE(profile, URS_KIND_FILE, 3, 2, 0, 0));
	ASSERT_EQ(-EBADMSG, DECODE(profile, URS_KIND_SAMPLE, 2, 2, 0));
	ASSERT_EQ(-EBADMSG, DECODE(profile, URS_KIND_SAMPLE, 2, 0, 0));
	for (u8 period = 0; period < UINT8_MAX; period++)
		ASSERT_EQ(0, DECODE(profile, URS_KIND_EVENT, 5, 4, 0, 1,
				    period / 16, period % 16));
	ASSERT_EQ(-EBADMSG, DECODE(profile, URS_KIND_EVENT, 3, 2, 0, 2));
	ASSERT_STREQ("it has more than 255 events", urs_error_text());
	urs_profile_free(profile);
}

TEST(merging_keeps_every_sample_as_it_was)
{
	struct urs_profile *merged = urs_profile_new();
	u64 ring_bytes = 0;

	for (unsigned int round = 1; round <= 20; round++) {
		struct urs_profile *part = urs_profile_new();
		size_t first = merged->samples.count;
		unsigned int seed = round;

		random_profile_grow(part, &seed, 200);
		part->wall_offset = 0;
		part->samples.count = 150;
		ring_bytes += part->counters.ring_bytes;
		ASSERT_EQ(0, urs_profile_merge(merged, part, 0));
		ASSERT_EQ(first + 150, merged->samples.count);
		for (size_t i = 0; i < part->samples.count; i++) {
			urs_autofree char *wanted = describe_sample(part, i);
			urs_autofree char *got =
				describe_sample(merged, first + i);

			ASSERT_STREQ(wanted, got);
		}
		urs_profile_free(part);
	}
	ASSERT_EQ(ring_bytes, merged->counters.ring_bytes);
	ASSERT_LE(merged->nodes.count, 20U * 150 + 1);
	urs_profile_free(merged);
}

TEST(every_format_takes_any_profile)
{
	FILE *out = fopen("/dev/null", "w");

	urs_set_message_handler(count_warning);
	for (unsigned int round = 0; round < 8; round++) {
		struct urs_profile *profile = urs_profile_new();
		const struct urs_format *format;
		unsigned int seed = round;

		if (round)
			random_profile_grow(profile, &seed, 100);
		urs_vec_for_each(sample, &profile->samples) {
			sample->weight %= 1000000;
			sample->count %= 4;
		}
		for (size_t i = 0; (format = urs_format_at(i)); i++)
			ASSERT_EQ(0, urs_format_write(format, profile, NULL,
						      out, "nothing"));
		urs_profile_free(profile);
	}
	fclose(out);
}

TEST_HARNESS_MAIN
