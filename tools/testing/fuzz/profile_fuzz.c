// SPDX-License-Identifier: GPL-2.0
/*
 * The input is read as a whole profile file and, as checksums stop most of
 * those, also as the sections of a chunk. What is accepted goes on through
 * merging, the filters and one of the formats.
 */
#include <sys/mman.h>

#include "base/error.h"
#include "base/file.h"
#include "format/format.h"
#include "profile/filter.h"
#include "profile/merge.h"
#include "profile/file/reader.h"
#include "profile/file/section.h"
#include "suites/unit/lib/random_profile.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

static void use(const struct urs_profile *profile, size_t choice)
{
	urs_autofclose FILE *out = fopen("/dev/null", "w");
	struct urs_profile *copy = urs_profile_new();
	struct urs_filter filter = { .from = choice % 2 };
	size_t nr_formats = 1;

	while (urs_format_at(nr_formats))
		nr_formats++;
	if (urs_profile_merge(copy, profile, choice / 2 % 2) ||
	    copy->samples.count != profile->samples.count)
		abort();
	*urs_vec_push(
		&filter.include[choice % URS_FILTER_FIELDS].patterns.list) =
		urs_strdup("*");
	urs_filter_apply(&filter, copy);
	/* Firefox gets up to a million samples for a long wait: too slow here. */
	urs_vec_for_each(sample, &copy->samples) {
		sample->weight %= 100000000;
		sample->count %= 4;
	}
	if (urs_format_write(urs_format_at(choice % nr_formats), copy, NULL,
			     out, "nothing"))
		abort();
	urs_filter_free(&filter);
	urs_profile_free(copy);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	urs_autoclose int fd = memfd_create("profile", 0);
	struct urs_profile *profile;

	if (pwrite(fd, bytes, size, 0) != (ssize_t)size)
		abort();
	if (urs_profile_read(fd, "fuzz", NULL, 0, &profile)) {
		unsigned int seed = 1;

		/* With records to refer to, more of the input makes sense. */
		profile = urs_profile_new();
		random_profile_grow(profile, &seed, 8);
		/* What came before a bad record must be sound too. */
		urs_sections_decode(bytes, size, profile);
	}
	use(profile, size);
	urs_profile_free(profile);
	return 0;
}
