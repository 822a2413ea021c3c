// SPDX-License-Identifier: GPL-2.0
/* A resource is a process in a control group, and has one profile of one event. */
#include "format/export/otlp.h"

#include "base/text.h"
#include "format/export/otlp_dictionary.h"
#include "format/export/protobuf.h"
#include "format/format.h"
#include "profile/pod.h"

/* The version of the semantic conventions that the attributes follow. */
#define SCHEMA_URL "https://opentelemetry.io/schemas/1.44.0"
/* A bound on the size of a resource and its profile, without attributes. */
#define RESOURCE_SIZE 256

struct otlp {
	const struct urs_totals *totals;
	const struct urs_otlp_attribute *given;
	u64 time;
	struct urs_otlp_dictionary dictionary;
	URS_VEC(Otlp__ResourceProfiles *) resources;
	/* By event: a clock's period, if every weight is a multiple of it; or 0. */
	u64 *fixed_periods;

	/* Of the last resource. */
	const struct urs_total *first_row;
	Otlp__Profile *profile;
	URS_VEC(Otlp__KeyValue *) attributes;
	URS_VEC(Otlp__Sample *) samples;
};

#define COPY_VEC(otlp, vec)                              \
	urs_otlp_copy(&(otlp)->dictionary, (vec)->items, \
		      (vec)->count * sizeof(void *))
#define NEW(otlp, type, ...) \
	URS_OTLP_NEW(&(otlp)->dictionary, type, __VA_ARGS__)

static void find_fixed_periods(struct otlp *otlp)
{
	const struct urs_totals *totals = otlp->totals;

	otlp->fixed_periods = urs_alloc(totals->events.count, sizeof(u64));
	urs_vec_for_each(row, &totals->rows) {
		u64 *period = &otlp->fixed_periods[row->key.event];

		if (row->samples && totals->events.items[row->key.event].unit ==
					    URS_UNIT_CPU_NS)
			*period = urs_min(*period ?: UINT64_MAX,
					  row->weight / row->samples);
	}
	urs_vec_for_each(row, &totals->rows) {
		u64 *period = &otlp->fixed_periods[row->key.event];

		if (*period && row->weight % *period)
			*period = 0;
	}
}

/* The first value of a key wins, and empty text is left out. */
static void add_attribute(struct otlp *otlp, const char *key, const char *text,
			  u32 number)
{
	Otlp__KeyValue *attribute;

	if (text && !text[0])
		return;
	urs_vec_for_each(other, &otlp->attributes)
		if (!strcmp((*other)->key, key))
			return;
	attribute = NEW(otlp, Otlp__KeyValue, OTLP__KEY_VALUE__INIT);
	attribute->key = (char *)key;
	attribute->value = urs_otlp_value(&otlp->dictionary, text, number);
	if (text)
		urs_text_truncate(attribute->value->text, URS_SERVER_LABEL_MAX);
	*urs_vec_push(&otlp->attributes) = attribute;
}

static Otlp__Resource *make_resource(struct otlp *otlp,
				     const struct urs_thread *thread)
{
	const struct urs_profile *profile = otlp->totals->profile;
	const char *path = urs_profile_text(
		profile, urs_profile_file(profile, thread->executable)->path);
	const char *cgroup = urs_profile_text(profile, thread->cgroup);
	urs_autofree char *pod = urs_pod_uid(cgroup);
	Otlp__Resource *resource =
		NEW(otlp, Otlp__Resource, OTLP__RESOURCE__INIT);

	otlp->attributes.count = 0;
	for (const struct urs_otlp_attribute *at = otlp->given; at && at->key;
	     at++)
		add_attribute(otlp, at->key, at->value, 0);
	add_attribute(otlp, "host.name",
		      urs_profile_text(profile, profile->hostname), 0);
	if (otlp->totals->with_ids)
		add_attribute(otlp, "process.pid", NULL, thread->pid);
	add_attribute(otlp, "process.executable.name", urs_text_basename(path),
		      0);
	add_attribute(otlp, "process.executable.path", path, 0);
	add_attribute(otlp, "process.linux.cgroup", cgroup, 0);
	add_attribute(otlp, "systemd.unit",
		      urs_profile_text(profile, thread->unit), 0);
	add_attribute(otlp, "container.id",
		      urs_profile_text(profile, thread->container), 0);
	add_attribute(otlp, "k8s.pod.uid", pod, 0);
	resource->n_attributes = otlp->attributes.count;
	resource->attributes = COPY_VEC(otlp, &otlp->attributes);
	return resource;
}

static Otlp__ValueType *make_type(struct otlp *otlp, const char *name,
				  const char *unit)
{
	Otlp__ValueType *type =
		NEW(otlp, Otlp__ValueType, OTLP__VALUE_TYPE__INIT);

	type->type = urs_otlp_string(&otlp->dictionary, name);
	type->unit = urs_otlp_string(&otlp->dictionary, unit);
	return type;
}

/*
 * Backends recognise CPU time as a count of samples with a period, and waits as
 * nanoseconds without one. CPU time without a common period is given in
 * nanoseconds too, since a count would be wrong.
 */
static Otlp__Profile *make_profile(struct otlp *otlp, u32 index)
{
	const struct urs_totals_event *event =
		&otlp->totals->events.items[index];
	Otlp__Profile *profile = NEW(otlp, Otlp__Profile, OTLP__PROFILE__INIT);
	urs_autofree char *name = urs_totals_server_type(event);
	Otlp__ValueType *type = make_type(otlp, name, urs_totals_unit(event));

	profile->time_unix_nano = otlp->time;
	profile->duration_nano = urs_totals_duration(otlp->totals);
	profile->sample_type = otlp->fixed_periods[index] ?
				       make_type(otlp, "samples", "count") :
				       type;
	if (event->unit != URS_UNIT_OFF_CPU_NS) {
		profile->period_type = type;
		profile->period = (s64)(otlp->fixed_periods[index] ?:
						urs_totals_period(event));
	}
	return profile;
}

static void end_resource(struct otlp *otlp)
{
	if (!otlp->profile)
		return;
	otlp->profile->n_samples = otlp->samples.count;
	otlp->profile->samples = COPY_VEC(otlp, &otlp->samples);
	otlp->samples.count = 0;
}

static void start_resource(struct otlp *otlp, const struct urs_total *row)
{
	Otlp__ResourceProfiles *resource = NEW(otlp, Otlp__ResourceProfiles,
					       OTLP__RESOURCE_PROFILES__INIT);
	Otlp__ScopeProfiles *scope =
		NEW(otlp, Otlp__ScopeProfiles, OTLP__SCOPE_PROFILES__INIT);

	otlp->first_row = row;
	otlp->profile = make_profile(otlp, row->key.event);
	scope->scope = NEW(otlp, Otlp__Scope, OTLP__SCOPE__INIT);
	scope->scope->name = "uregsample";
	scope->scope->version = URS_VERSION;
	scope->schema_url = SCHEMA_URL;
	scope->n_profiles = 1;
	scope->profiles = urs_otlp_copy(&otlp->dictionary, &otlp->profile,
					sizeof(void *));
	resource->resource =
		make_resource(otlp, urs_totals_thread(otlp->totals, row));
	resource->schema_url = SCHEMA_URL;
	resource->n_scope_profiles = 1;
	resource->scope_profiles =
		urs_otlp_copy(&otlp->dictionary, &scope, sizeof(void *));
	*urs_vec_push(&otlp->resources) = resource;
}

static void add_sample(struct otlp *otlp, const struct urs_total *row)
{
	struct urs_otlp_dictionary *dictionary = &otlp->dictionary;
	const struct urs_totals *totals = otlp->totals;
	const struct urs_thread *thread = urs_totals_thread(totals, row);
	Otlp__Sample *sample = NEW(otlp, Otlp__Sample, OTLP__SAMPLE__INIT);
	u64 value = row->weight / (otlp->fixed_periods[row->key.event] ?: 1);
	int32_t attributes[3], *next = attributes;

	if (thread->comm)
		*next++ = urs_otlp_attribute(
			dictionary, "thread.name",
			urs_profile_text(totals->profile, thread->comm), 0);
	if (totals->with_ids)
		*next++ = urs_otlp_attribute(dictionary, "thread.id", NULL,
					     thread->tid);
	if (totals->events.items[row->key.event].unit == URS_UNIT_OFF_CPU_NS)
		*next++ = urs_otlp_attribute(
			dictionary, "process.context_switch.type",
			row->key.runnable ? "involuntary" : "voluntary", 0);
	sample->stack = urs_otlp_stack(dictionary, row);
	sample->n_attributes = next - attributes;
	sample->attributes =
		urs_otlp_copy(dictionary, attributes,
			      sample->n_attributes * sizeof(*attributes));
	sample->n_values = 1;
	sample->values = urs_otlp_copy(dictionary, &value, sizeof(value));
	*urs_vec_push(&otlp->samples) = sample;
}

/* Returns whether the row began a resource. */
static bool add_row(struct otlp *otlp, const struct urs_total *row)
{
	const struct urs_total *first = otlp->first_row;
	bool is_new = !first || first->key.event != row->key.event ||
		      first->key.process != row->key.process;

	if (is_new) {
		end_resource(otlp);
		start_resource(otlp, row);
	}
	add_sample(otlp, row);
	return is_new;
}

static void start(struct otlp *otlp)
{
	urs_otlp_dictionary_init(&otlp->dictionary, otlp->totals->profile);
	find_fixed_periods(otlp);
}

static void finish(struct otlp *otlp, FILE *out)
{
	Otlp__Request request = OTLP__REQUEST__INIT;

	end_resource(otlp);
	request.n_resource_profiles = otlp->resources.count;
	request.resource_profiles = otlp->resources.items;
	request.dictionary = urs_otlp_dictionary_finish(&otlp->dictionary);
	urs_protobuf_write(&request.base, out);
	urs_otlp_dictionary_free(&otlp->dictionary);
	urs_vec_free(&otlp->resources);
	urs_vec_free(&otlp->attributes);
	urs_vec_free(&otlp->samples);
	free(otlp->fixed_periods);
}

int urs_write_otlp(const struct urs_profile *profile,
		   const struct urs_format_options *options, FILE *out)
{
	struct urs_totals totals;
	struct otlp otlp = { &totals };

	urs_totals_init(&totals, profile, true);
	otlp.time = urs_totals_time(&totals);
	start(&otlp);
	urs_vec_for_each(row, &totals.rows)
		add_row(&otlp, row);
	finish(&otlp, out);
	urs_totals_free(&totals);
	return 0;
}

void urs_otlp_write_part(const struct urs_totals *totals,
			 struct urs_totals_part *part,
			 const struct urs_otlp_attribute *attributes, FILE *out)
{
	struct otlp otlp = { totals, attributes,
			     urs_totals_part_time(totals, part) };
	struct urs_dictionary *shared = &otlp.dictionary.shared;

	start(&otlp);
	while (urs_totals_part_has_room(totals, part)) {
		/* Pyroscope's limits count each resource with its own dictionary. */
		if (add_row(&otlp, &totals->rows.items[part->first_row +
						       part->nr_rows++])) {
			urs_dictionary_reset_count(shared);
			part->size += RESOURCE_SIZE +
				      protobuf_c_message_get_packed_size(
					      &(*urs_vec_last(&otlp.resources))
						       ->resource->base);
		}
		part->size += urs_dictionary_count_stack(shared);
	}
	finish(&otlp, out);
}
