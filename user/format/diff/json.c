// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"

#include "format/diff/ranking.h"

static void write_change(struct urs_json *json, const char *key,
			 const struct urs_diff_change *change)
{
	urs_json_open_object(json, key);
	urs_json_double(json, "before", change->weight[URS_DIFF_BEFORE]);
	urs_json_double(json, "after", change->weight[URS_DIFF_AFTER]);
	urs_json_double(json, "change", urs_diff_growth(change));
	urs_json_double(json, "margin", change->margin);
	urs_json_bool(json, "beyond_chance", !urs_diff_is_chance(change));
	urs_json_close_object(json);
}

static void write_functions(struct urs_json *json,
			    const struct urs_ranking *ranking)
{
	urs_json_open_array(json, "functions");
	urs_vec_for_each(row, &ranking->rows) {
		urs_json_open_object(json, NULL);
		urs_json_string(json, "name", row->name);
		urs_json_string(json, "file", row->file);
		urs_json_bool(json, "guessed", row->function->guessed);
		write_change(json, "self", &row->function->self);
		write_change(json, "total", &row->function->total);
		urs_json_bool(json, "failed", row->fails);
		urs_json_close_object(json);
	}
	urs_json_close_array(json);
}

static const char *unit_name(const struct urs_measure *measure)
{
	if (urs_measure_is_time(measure))
		return "ns";
	if (urs_unit_is_heap(measure->unit))
		return measure->unit == URS_UNIT_BYTES ? "bytes" : "objects";
	return measure->unit == URS_UNIT_CALLS ? "calls" : "events";
}

void urs_write_diff_json(const struct urs_ranking *ranking, FILE *out)
{
	static const char *const scales[] = {
		[URS_DIFF_PER_RUN] = "run",
		[URS_DIFF_PER_SECOND] = "second",
		[URS_DIFF_RELATIVE] = "relative",
	};
	struct urs_json *json = urs_json_new(out, URS_JSON_INDENTED);
	const struct urs_diff *diff = ranking->diff;

	urs_json_open_object(json, NULL);
	urs_json_string(json, "event", diff->sides[URS_DIFF_AFTER].name);
	urs_json_string(json, "unit", unit_name(&diff->sides[URS_DIFF_AFTER]));
	urs_json_string(json, "scale", scales[diff->scale]);
	urs_json_open_object(json, "runs");
	urs_json_u64(json, "before", diff->nr_runs[URS_DIFF_BEFORE]);
	urs_json_u64(json, "after", diff->nr_runs[URS_DIFF_AFTER]);
	urs_json_bool(json, "only_fastest", diff->only_fastest);
	urs_json_close_object(json);
	urs_json_u64(json, "lost", urs_counters_lost(&diff->profile->counters));
	write_change(json, "total", &diff->whole);
	if (ranking->options.has_limit) {
		urs_json_open_object(json, "gate");
		urs_json_double(json, "percent", ranking->options.fail_above);
		urs_json_double(json, "limit", ranking->limit);
		urs_json_bool(json, "total_failed", ranking->whole_fails);
		urs_json_bool(json, "failed", ranking->fails);
		urs_json_close_object(json);
	}
	write_functions(json, ranking);
	urs_json_close_object(json);
	urs_json_end_line(json);
	urs_json_free(json);
}
