/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_DIFF_RANKING_H
#define URS_FORMAT_DIFF_RANKING_H

#include "format/diff/diff.h"

struct urs_ranking_options {
	bool by_total; /* else by the functions' self weight */
	bool has_limit;
	double fail_above; /* the limit, in percent of the total before */
};

struct urs_ranking_row {
	char *name; /* any bytes */
	const char *file;
	const struct urs_diff_function *function;
	const struct urs_diff_change *change; /* the one that it is ranked by */
	bool fails;
};

/* The functions that changed most, and the verdict on them and on the whole. */
struct urs_ranking {
	const struct urs_diff *diff;
	struct urs_ranking_options options;
	URS_VEC(struct urs_ranking_row) rows; /* what grew most comes first */
	double limit; /* as a weight */
	bool whole_fails;
	bool fails;
};

/* The rows are chosen as @formatting says, but include every one that fails. */
void urs_ranking_init(struct urs_ranking *ranking, const struct urs_diff *diff,
		      const struct urs_ranking_options *options,
		      const struct urs_format_options *formatting);
void urs_ranking_free(struct urs_ranking *ranking);

typedef void urs_ranking_writer(const struct urs_ranking *ranking, FILE *out);

urs_ranking_writer urs_write_diff_table;
urs_ranking_writer urs_write_diff_markdown;
urs_ranking_writer urs_write_diff_json;

#endif
