// SPDX-License-Identifier: GPL-2.0
#include "format/export/pprof_stacks.h"
#include "format/format.h"
#include "format/model/measure.h"

enum label {
	COMM,
	EXECUTABLE,
	CGROUP,
	UNIT,
	CONTAINER,
	PID,
	TID,
	NR_LABELS
};

static const char *const label_names[NR_LABELS] = {
	"comm", "executable", "cgroup", "unit", "container", "pid", "tid",
};

/* Strings of the pprof profile; 0 for a label that is left out. */
struct labels {
	u32 text[NR_LABELS];
};

/* Samples with the same key are added up into one. */
struct key {
	u32 stack;
	u32 end;
	u32 labels;
};

/* One of the values of every sample. */
struct column {
	const struct urs_measure *measure;
	const char *type;
	const char *unit;
	bool counts; /* it counts samples, and ignores their weight */
	u32 left_out; /* bit N: the events of enum urs_unit N */
};

struct pprof {
	const struct urs_profile *profile;
	const struct urs_format_options *options;
	struct urs_pprof_stream *stream;
	URS_VEC(struct column) columns;
	size_t main_column;
	struct urs_table labels;
	struct urs_table keys;
	URS_VEC(u64) values; /* by key, then column */
};

static void add_column(struct pprof *pprof, struct column column)
{
	urs_vec_for_each(other, &pprof->columns)
		if (!strcmp(other->type, column.type))
			column.type = column.measure->name;
	*urs_vec_push(&pprof->columns) = column;
}

static void add_weight_columns(struct pprof *pprof,
			       const struct urs_measure *measure)
{
	struct column column = { measure, measure->name, "count" };

	if (urs_measure_is_time(measure))
		column.unit = "nanoseconds";
	if (measure->wall) {
		add_column(pprof,
			   (struct column){ measure, "cpu", column.unit,
					    .left_out =
						    1 << URS_UNIT_OFF_CPU_NS });
		add_column(pprof,
			   (struct column){ measure, "off_cpu", column.unit,
					    .left_out = 1 << URS_UNIT_CPU_NS });
	} else if (measure->unit == URS_UNIT_CPU_NS) {
		column.type = "cpu";
	} else if (measure->unit == URS_UNIT_OFF_CPU_NS) {
		column.type = "off_cpu";
	} else if (measure->unit == URS_UNIT_CALLS) {
		column.type = "calls";
	}
	add_column(pprof, column);
}

static void choose_columns(struct pprof *pprof,
			   const struct urs_measures *measures)
{
	add_column(pprof, (struct column){ measures->list.items, "samples",
					   "count", .counts = true });
	urs_vec_for_each(measure, &measures->list) {
		add_weight_columns(pprof, measure);
		if (!pprof->main_column)
			pprof->main_column = pprof->columns.count - 1;
	}
}

static Pprof__ValueType type_of(const struct pprof *pprof,
				const struct column *column)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = urs_pprof_string(pprof->stream, column->type);
	type.unit = urs_pprof_string(pprof->stream, column->unit);
	return type;
}

static void write_header(const struct pprof *pprof)
{
	const struct column *column = &pprof->columns.items[pprof->main_column];
	const struct urs_profile *profile = pprof->profile;
	const struct urs_measure *measure = column->measure;
	Pprof__Profile header = PPROF__PROFILE__INIT;
	u64 start = profile->start_time;
	Pprof__ValueType type;

	urs_vec_for_each(each, &pprof->columns) {
		type = type_of(pprof, each);
		urs_pprof_add(pprof->stream, sample_types, &type);
	}
	type = type_of(pprof, column);
	header.period_type = &type;
	header.default_sample_type = type.type;
	header.period = (s64)(measure->weight / urs_max(measure->samples, 1));
	if (profile->wall_offset)
		header.time_nanos = (s64)(start + profile->wall_offset);
	header.duration_nanos =
		(s64)(urs_max(profile->end_time, start) - start);
	urs_pprof_put(pprof->stream, &header);
}

static u32 text_label(const struct pprof *pprof, u32 text)
{
	return urs_pprof_string(pprof->stream,
				urs_profile_text(pprof->profile, text));
}

static u32 id_label(const struct pprof *pprof, u32 id)
{
	char text[16];

	if (pprof->options->no_task_ids)
		return 0;
	snprintf(text, sizeof(text), "%u", id);
	return urs_pprof_string(pprof->stream, text);
}

static u32 labels_of(struct pprof *pprof, u32 id)
{
	const struct urs_thread *thread =
		urs_profile_thread(pprof->profile, id);
	struct labels labels;

	labels.text[COMM] = text_label(pprof, thread->comm);
	labels.text[EXECUTABLE] = text_label(
		pprof,
		urs_profile_file(pprof->profile, thread->executable)->path);
	labels.text[CGROUP] = text_label(pprof, thread->cgroup);
	labels.text[UNIT] = text_label(pprof, thread->unit);
	labels.text[CONTAINER] = text_label(pprof, thread->container);
	labels.text[PID] = id_label(pprof, thread->pid);
	labels.text[TID] = id_label(pprof, thread->tid);
	return urs_table_intern(&pprof->labels, &labels);
}

static u64 value_of(const struct pprof *pprof, const struct column *column,
		    const struct urs_profile_sample *sample)
{
	u32 unit = urs_profile_event(pprof->profile, sample->event)->unit;

	if (!column->measure->has_event[sample->event] ||
	    (column->left_out && column->left_out & 1 << unit))
		return 0;
	return column->counts ? sample->count ?: 1 : sample->weight;
}

static void add_up(struct pprof *pprof)
{
	const struct urs_profile *profile = pprof->profile;
	urs_autofree u32 *labels =
		urs_alloc(profile->threads.count, sizeof(u32));
	size_t width = pprof->columns.count;

	urs_vec_for_each(sample, &profile->samples) {
		u32 *known = &labels[sample->thread];
		struct key key = { sample->stack, sample->end };
		size_t row;

		if (!*known)
			*known = labels_of(pprof, sample->thread);
		key.labels = *known;
		row = urs_table_intern(&pprof->keys, &key) * width;
		while (pprof->values.count < row + width)
			*urs_vec_push(&pprof->values) = 0;
		urs_vec_for_each(column, &pprof->columns)
			pprof->values.items[row++] +=
				value_of(pprof, column, sample);
	}
}

static void write_samples(struct pprof *pprof)
{
	struct urs_pprof_stacks *stacks =
		urs_pprof_stacks_new(pprof->profile, pprof->stream);
	Pprof__Label slots[NR_LABELS], *present[NR_LABELS];
	size_t width = pprof->columns.count;

	for (int i = 0; i < NR_LABELS; i++) {
		pprof__label__init(&slots[i]);
		slots[i].key = urs_pprof_string(pprof->stream, label_names[i]);
	}
	for (size_t id = 0; id * width < pprof->values.count; id++) {
		const struct key *key = urs_table_get(&pprof->keys, id);
		const struct labels *labels =
			urs_table_get(&pprof->labels, key->labels);
		Pprof__Sample sample = PPROF__SAMPLE__INIT;

		sample.n_values = width;
		sample.values = (int64_t *)&pprof->values.items[id * width];
		/* Key 0 is there even if no sample has it. */
		if (!id && !sample.values[0])
			continue;
		sample.labels = present;
		for (int i = 0; i < NR_LABELS; i++) {
			slots[i].text = labels->text[i];
			if (labels->text[i])
				present[sample.n_labels++] = &slots[i];
		}
		urs_pprof_stacks_fill(stacks, key->stack, key->end, &sample);
		urs_pprof_add(pprof->stream, samples, &sample);
	}
	urs_pprof_stacks_finish(stacks);
}

int urs_write_pprof(const struct urs_profile *profile,
		    const struct urs_format_options *options, FILE *out)
{
	struct pprof pprof = { profile, options, urs_pprof_open(out) };
	struct urs_measures measures;

	urs_table_init(&pprof.labels, sizeof(struct labels));
	urs_table_init(&pprof.keys, sizeof(struct key));
	urs_measures_find(profile, &measures);
	choose_columns(&pprof, &measures);
	write_header(&pprof);
	add_up(&pprof);
	write_samples(&pprof);
	urs_pprof_close(pprof.stream);
	urs_table_free(&pprof.labels);
	urs_table_free(&pprof.keys);
	urs_vec_free(&pprof.columns);
	urs_vec_free(&pprof.values);
	urs_vec_free(&measures.list);
	return 0;
}
