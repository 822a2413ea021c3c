// SPDX-License-Identifier: GPL-2.0
#include "source/events/pmu.h"

#include <errno.h>
#include <glob.h>

#include "base/error.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"

#define DEVICES "/sys/bus/event_source/devices/"

/* The text of the file FOLDER/NAME of a PMU, or NULL. The caller frees it. */
static char *read_attribute(const char *pmu, const char *folder,
			    const char *name)
{
	urs_autofree char *path =
		urs_format(DEVICES "%s/%s/%s", pmu, folder, name);
	urs_autofree char *text = NULL;

	if (urs_read_file(path, 4 * KIB, &text, NULL))
		return NULL;
	return urs_strdup(urs_text_trim(text));
}

bool urs_pmu_exists(const char *pmu)
{
	urs_autofree char *type = read_attribute(pmu, ".", "type");

	return type;
}

int urs_pmu_type(const char *pmu, u32 *type)
{
	urs_autofree char *text = read_attribute(pmu, ".", "type");

	if (!text)
		return urs_fail(-EINVAL, "there is no PMU '%s'", pmu);
	*type = strtoul(text, NULL, 10);
	return 0;
}

/* Which of the three words "config", "config1" or "config2" is, or NULL. */
static u64 *config_word(const char *name, struct urs_pmu_event *event)
{
	static const char *const names[] = { "config", "config1", "config2" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return &event->config[i];
	return NULL;
}

/* Spreads @value over the bits that a format such as "config:0-7,32-35" has. */
static int set_bits(const char *field, char *format, u64 value,
		    struct urs_pmu_event *event)
{
	u64 *word = config_word(strsep(&format, ":"), event);
	struct urs_ids bits = {};

	if (!word || !format || urs_parse_ids(format, &bits)) {
		urs_vec_free(&bits.list);
		return urs_fail(-EOPNOTSUPP, "the field '%s' is not supported",
				field);
	}
	for (u32 bit = 0; bit < 64; bit++) {
		if (!urs_ids_contain(&bits, bit))
			continue;
		*word = (*word & ~BIT_ULL(bit)) | (value & 1) << bit;
		value >>= 1;
	}
	urs_vec_free(&bits.list);
	return value ? urs_fail(-EINVAL, "the value of '%s' is too large",
				field) :
		       0;
}

static int apply_field(const char *pmu, const char *term,
		       struct urs_pmu_event *event)
{
	urs_autofree char *field = urs_strdup(term);
	urs_autofree char *format = NULL;
	char *text = field;
	u64 value = 1, *word;

	strsep(&text, "=");
	/* "?" in a named event stands for a value that the user may add. */
	if (text && !strcmp(text, "?"))
		return 0;
	if (text && urs_parse_count(text, &value))
		return -EINVAL;
	word = config_word(field, event);
	if (word) {
		*word = value;
		return 0;
	}
	format = read_attribute(pmu, "format", field);
	if (!format)
		return urs_fail(
			-EINVAL,
			"%s has no event or field '%s': see 'uregsample list'",
			pmu, field);
	return set_bits(field, format, value, event);
}

int urs_pmu_apply_term(const char *pmu, const char *term,
		       struct urs_pmu_event *event)
{
	urs_autofree char *terms = read_attribute(pmu, "events", term);
	char *rest = terms;
	int error = 0;

	if (!terms)
		return apply_field(pmu, term, event);
	while (!error && rest)
		error = apply_field(pmu, strsep(&rest, ","), event);
	return error;
}

void urs_pmu_visit_events(urs_pmu_visitor *visit, void *context)
{
	glob_t paths;

	if (glob(DEVICES "*/events/*", 0, NULL, &paths))
		return;
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		const char *pmu = paths.gl_pathv[i] + strlen(DEVICES);
		const char *event = urs_text_basename(pmu);
		urs_autofree char *name = urs_format(
			"%.*s/%s/", (int)strcspn(pmu, "/"), pmu, event);

		/* EVENT.scale and EVENT.unit describe an event. */
		if (!strchr(event, '.'))
			visit(context, name);
	}
	globfree(&paths);
}

struct search {
	char *suffix;
	char *found;
	char *found_too;
};

static void match_event(void *context, const char *name)
{
	struct search *search = context;

	if (!search->found_too && urs_text_ends_with(name, search->suffix))
		*(search->found ? &search->found_too : &search->found) =
			urs_strdup(name);
}

int urs_pmu_of_event(const char *name, char **pmu)
{
	struct search search = { urs_format("/%s/", name) };
	int error = 0;

	urs_pmu_visit_events(match_event, &search);
	if (!search.found)
		error = urs_fail(-ENOENT, "no PMU has the event '%s'", name);
	else if (search.found_too)
		error = urs_fail(
			-EINVAL,
			"several PMUs have this event: give %s, %s or both",
			search.found, search.found_too);
	else
		*pmu = urs_format("%.*s", (int)strcspn(search.found, "/"),
				  search.found);
	free(search.suffix);
	free(search.found);
	free(search.found_too);
	return error;
}
