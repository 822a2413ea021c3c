// SPDX-License-Identifier: GPL-2.0
/*
 * Protobuf merges messages that follow each other, so each entry is written as
 * a Profile of its own, and the whole is never in memory.
 */
#include "format/export/pprof.h"

#include <pprof.pb-c.h>

#include "base/text.h"
#include "format/export/dictionary.h"
#include "format/export/gzip.h"
#include "format/export/protobuf.h"
#include "format/format.h"
#include "profile/pod.h"

#define LABELS_MAX 10

/* One of the values of every sample. */
struct column {
	u32 type;
	u32 unit;
	u32 first_event;
	u32 last_event;
	bool counts; /* it counts samples, and ignores their weight */
};

struct pprof {
	const struct urs_totals *totals;
	struct urs_dictionary dictionary;
	FILE *out;
	URS_VEC(struct column) columns;
	bool for_server;
	size_t max_labels;

	/* Of the last row. */
	const struct urs_total *labelled;
	Pprof__Label labels[LABELS_MAX];
	size_t nr_labels;
	u64 label_bytes;
	URS_VEC(uint64_t) ids;
};

/* Writes one @item, a pointer, of a repeated @field. */
#define WRITE_ENTRY(pprof, field, item)                           \
	do {                                                      \
		Pprof__Profile profile_ = PPROF__PROFILE__INIT;   \
		typeof(item) item_ = (item);                      \
		profile_.n_##field = 1;                           \
		profile_.field = &item_;                          \
		urs_protobuf_write(&profile_.base, (pprof)->out); \
	} while (0)

static void add_column(struct pprof *pprof, const char *type, const char *unit,
		       struct column column)
{
	column.type = urs_dictionary_string(&pprof->dictionary, type);
	column.unit = urs_dictionary_string(&pprof->dictionary, unit);
	*urs_vec_push(&pprof->columns) = column;
}

static Pprof__ValueType type_of(const struct column *column)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	type.type = column->type;
	type.unit = column->unit;
	return type;
}

/* Column 0 counts the samples of @event, and column 1 has their weight. */
static void write_header(struct pprof *pprof,
			 const struct urs_totals_event *event,
			 size_t default_column, u64 time)
{
	Pprof__Profile header = PPROF__PROFILE__INIT;
	Pprof__ValueType type;

	urs_vec_for_each(column, &pprof->columns) {
		type = type_of(column);
		WRITE_ENTRY(pprof, sample_types, &type);
	}
	type = type_of(&pprof->columns.items[1]);
	header.period_type = &type;
	header.period = (s64)urs_totals_period(event);
	header.default_sample_type = pprof->columns.items[default_column].type;
	header.time_nanos = (s64)time;
	header.duration_nanos = (s64)urs_totals_duration(pprof->totals);
	urs_protobuf_write(&header.base, pprof->out);
}

static void add_label(struct pprof *pprof, const char *key, const char *text)
{
	Pprof__Label *label = &pprof->labels[pprof->nr_labels];
	urs_autofree char *clean = urs_text_printable(text);

	if (!clean[0] || pprof->nr_labels >= pprof->max_labels)
		return;
	if (pprof->for_server)
		urs_text_truncate(clean, URS_SERVER_LABEL_MAX);
	pprof__label__init(label);
	label->key = urs_dictionary_string(&pprof->dictionary, key);
	label->text = urs_dictionary_string(&pprof->dictionary, clean);
	pprof->nr_labels++;
	pprof->label_bytes += strlen(clean);
}

static void add_id_label(struct pprof *pprof, const char *key, u32 id)
{
	urs_autofree char *text = urs_format("%u", id);

	if (pprof->totals->with_ids)
		add_label(pprof, key, text);
}

/* The most useful labels come first, since there may be no room for all. */
static void set_labels(struct pprof *pprof, const struct urs_total *row)
{
	const struct urs_profile *profile = pprof->totals->profile;
	const struct urs_thread *thread = urs_totals_thread(pprof->totals, row);
	const char *cgroup = urs_profile_text(profile, thread->cgroup);
	const char *container = urs_profile_text(profile, thread->container);
	urs_autofree char *pod = urs_pod_uid(cgroup);

	pprof->labelled = row;
	pprof->nr_labels = 0;
	add_label(pprof, "comm", urs_profile_text(profile, thread->comm));
	add_label(pprof, "executable",
		  urs_profile_text(
			  profile,
			  urs_profile_file(profile, thread->executable)->path));
	add_label(pprof, "cgroup", cgroup);
	add_label(pprof, "unit", urs_profile_text(profile, thread->unit));
	add_label(pprof, "container", container);
	if (pprof->totals->events.items[row->key.event].unit ==
	    URS_UNIT_OFF_CPU_NS)
		add_label(pprof, "state",
			  row->key.runnable ? "runnable" : "blocked");
	add_label(pprof, "k8s.pod.uid", pod);
	add_label(pprof, "container.id", pod[0] ? container : "");
	add_id_label(pprof, "pid", thread->pid);
	add_id_label(pprof, "tid", thread->tid);
}

static bool same_labels(const struct urs_total *a, const struct urs_total *b)
{
	return a && a->key.thread == b->key.thread &&
	       a->key.event == b->key.event &&
	       a->key.runnable == b->key.runnable;
}

static void write_sample(struct pprof *pprof, const struct urs_total *row)
{
	/* "samples", a column for each event, and "wall". */
	int64_t values[1 + UINT8_MAX + 1 + 1];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	Pprof__Label *labels[LABELS_MAX];

	if (!same_labels(pprof->labelled, row))
		set_labels(pprof, row);
	for (size_t i = 0; i < pprof->nr_labels; i++)
		labels[sample.n_labels++] = &pprof->labels[i];
	urs_vec_for_each(column, &pprof->columns) {
		u64 value = column->counts ? row->samples : row->weight;

		if (row->key.event < column->first_event ||
		    row->key.event > column->last_event)
			value = 0;
		values[sample.n_values++] = (s64)value;
	}
	urs_dictionary_add_stack(&pprof->dictionary, row);
	pprof->ids.count = 0;
	urs_vec_for_each(index, &pprof->dictionary.stack)
		*urs_vec_push(&pprof->ids) = *index;
	sample.labels = labels;
	sample.values = values;
	sample.n_location_ids = pprof->ids.count;
	sample.location_ids = pprof->ids.items;
	WRITE_ENTRY(pprof, samples, &sample);
}

static void write_mapping(struct pprof *pprof, u32 id)
{
	const struct urs_dictionary_mapping *mapping =
		&pprof->dictionary.mappings.items[id];
	Pprof__Mapping message = PPROF__MAPPING__INIT;

	message.id = id;
	message.memory_limit = URS_MAPPING_LIMIT;
	message.filename = mapping->path;
	message.build_id = mapping->build_id;
	message.has_functions = true;
	message.has_filenames = mapping->has_lines;
	message.has_line_numbers = mapping->has_lines;
	message.has_inline_frames = mapping->has_lines;
	WRITE_ENTRY(pprof, mappings, &message);
}

static void write_location(struct pprof *pprof, u32 id)
{
	const struct urs_dictionary_location *location =
		&pprof->dictionary.locations.items[id];
	const struct urs_dictionary_line *from =
		&pprof->dictionary.lines.items[location->first_line];
	urs_autofree Pprof__Line *lines =
		urs_alloc(location->nr_lines, sizeof(*lines));
	urs_autofree Pprof__Line **pointers =
		urs_alloc(location->nr_lines, sizeof(void *));
	Pprof__Location message = PPROF__LOCATION__INIT;

	for (u32 i = 0; i < location->nr_lines; i++) {
		pointers[i] = &lines[i];
		pprof__line__init(&lines[i]);
		lines[i].function_id = from[i].function;
		lines[i].line = from[i].line;
	}
	message.id = id;
	message.mapping_id = location->mapping;
	message.address = location->address;
	message.n_lines = location->nr_lines;
	message.lines = pointers;
	WRITE_ENTRY(pprof, locations, &message);
}

/* No system name: pprof would take it for a mangled one, and shorten it. */
static void write_function(struct pprof *pprof, u32 id)
{
	const struct urs_dictionary_function *function =
		urs_table_get(&pprof->dictionary.functions, id);
	Pprof__Function message = PPROF__FUNCTION__INIT;

	message.id = id;
	message.name = function->name;
	message.filename = function->source;
	message.start_line = function->start_line;
	WRITE_ENTRY(pprof, functions, &message);
}

static void start(struct pprof *pprof, u32 event, FILE *out)
{
	pprof->out = urs_gzip_open(out);
	urs_dictionary_init(&pprof->dictionary, pprof->totals->profile);
	add_column(pprof, "samples", "count",
		   (struct column){ .first_event = event,
				    .last_event = event,
				    .counts = true });
}

static void finish(struct pprof *pprof)
{
	struct urs_dictionary *dictionary = &pprof->dictionary;

	for (u32 id = 1; id < dictionary->mappings.count; id++)
		write_mapping(pprof, id);
	for (u32 id = 1; id < dictionary->locations.count; id++)
		write_location(pprof, id);
	for (u32 id = 1; id < dictionary->functions.count; id++)
		write_function(pprof, id);
	urs_vec_for_each(text, &dictionary->strings.all)
		WRITE_ENTRY(pprof, strings, *text);
	fclose(pprof->out);
	urs_dictionary_free(dictionary);
	urs_vec_free(&pprof->columns);
	urs_vec_free(&pprof->ids);
}

/* The executable with the most samples. */
static u32 main_binary(const struct urs_totals *totals)
{
	urs_autofree u64 *samples =
		urs_alloc(totals->profile->files.count, sizeof(u64));
	u32 best = 0;

	urs_vec_for_each(row, &totals->rows) {
		u32 file = urs_totals_thread(totals, row)->executable;

		samples[file] += file ? row->samples : 0;
		if (samples[file] > samples[best])
			best = file;
	}
	return best;
}

static size_t default_column(const struct urs_totals *totals)
{
	for (size_t i = 0; i < totals->events.count; i++)
		if (totals->events.items[0].unit == URS_UNIT_BYTES &&
		    !strcmp(totals->events.items[i].type, "inuse_space"))
			return 1 + i;
	return totals->events.items[0].wall ? 3 : 1;
}

int urs_write_pprof(const struct urs_profile *profile,
		    const struct urs_format_options *options, FILE *out)
{
	struct urs_totals totals;
	struct pprof pprof = { &totals, .max_labels = LABELS_MAX };

	urs_totals_init(&totals, profile, true);
	start(&pprof, 0, out);
	for (u32 i = 0; i < totals.events.count; i++) {
		const struct urs_totals_event *event = &totals.events.items[i];

		add_column(&pprof, event->type, urs_totals_unit(event),
			   (struct column){ .first_event = i,
					    .last_event = i });
		if (event->wall && event->unit == URS_UNIT_OFF_CPU_NS)
			add_column(&pprof, "wall", urs_totals_unit(event),
				   (struct column){ .first_event = i - 1,
						    .last_event = i });
	}
	write_header(&pprof, totals.events.items, default_column(&totals),
		     urs_totals_time(&totals));
	/* pprof takes the first mapping for the program's. */
	urs_dictionary_mapping(&pprof.dictionary, main_binary(&totals));
	urs_vec_for_each(row, &totals.rows)
		write_sample(&pprof, row);
	finish(&pprof);
	urs_totals_free(&totals);
	return 0;
}

void urs_pprof_write_part(const struct urs_totals *totals,
			  struct urs_totals_part *part, size_t max_labels,
			  FILE *out)
{
	const struct urs_total *rows = &totals->rows.items[part->first_row];
	const struct urs_totals_event *event =
		&totals->events.items[rows->key.event];
	urs_autofree char *type = urs_totals_server_type(event);
	struct pprof pprof = { totals, .for_server = true,
			       .max_labels = urs_min(max_labels, LABELS_MAX) };

	start(&pprof, rows->key.event, out);
	add_column(&pprof, type, urs_totals_unit(event),
		   (struct column){ .last_event = UINT32_MAX });
	write_header(&pprof, event, 1, urs_totals_part_time(totals, part));
	while (urs_totals_part_has_room(totals, part)) {
		pprof.label_bytes = 0;
		write_sample(&pprof, &rows[part->nr_rows++]);
		part->size += pprof.label_bytes +
			      urs_dictionary_count_stack(&pprof.dictionary);
	}
	finish(&pprof);
}
