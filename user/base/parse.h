/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BASE_PARSE_H
#define URS_BASE_PARSE_H

#include "base/vec.h"

/*
 * Values as people type them. Blanks around a value are ignored. The error
 * quotes the text and says what fits; the caller names the option or line.
 */

struct urs_ids {
	URS_VEC(u32) list;
};

/* "999", "4k" (4,000), "1.5M", "0x10". */
int urs_parse_count(const char *text, u64 *count);
/* The same, and "99Hz", "4kHz". */
int urs_parse_frequency(const char *text, u64 *hertz);
/* "4096", "64k", "1MiB", "2 GB": every unit is a power of 1,024. */
int urs_parse_size(const char *text, u64 *bytes);
/* "10" (seconds), "250us", "10s", "1.5m", "1h30m", "7d". */
int urs_parse_duration(const char *text, u64 *nanoseconds);
/* "99", "99.5%": from 0 to 100. */
int urs_parse_percent(const char *text, double *percent);
/* "1,2", "0-3, 8". Appends the ids that @ids lacks, up to 65,536 in all. */
int urs_parse_ids(const char *text, struct urs_ids *ids);

bool urs_ids_contain(const struct urs_ids *ids, u32 id);

#endif
