// SPDX-License-Identifier: GPL-2.0
#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/map.h"

#define IDS_MAX 65536
#define ID_MAX INT32_MAX

/* @names lists the spellings, each followed by a blank. "-" means no unit. */
struct unit {
	const char *names;
	u64 factor;
};

static const struct unit count_units[] = {
	{ "- ", 1 }, { "k ", 1000 }, { "m ", 1000000 }, { "g ", 1000000000 }, {}
};

static const struct unit frequency_units[] = { { "- hz ", 1 },
					       { "k khz ", 1000 },
					       {} };

static const struct unit size_units[] = {
	{ "- b ", 1 },	      { "k kb kib ", KIB },	 { "m mb mib ", MIB },
	{ "g gb gib ", GIB }, { "t tb tib ", GIB *KIB }, {},
};

static const struct unit duration_units[] = {
	{ "ns ", 1 },
	{ "us \xc2\xb5s ", NSEC_PER_USEC },
	{ "ms ", NSEC_PER_MSEC },
	{ "- s sec secs second seconds ", NSEC_PER_SEC },
	{ "m min mins minute minutes ", 60 * NSEC_PER_SEC },
	{ "h hour hours ", 3600 * NSEC_PER_SEC },
	{ "d day days ", 86400 * NSEC_PER_SEC },
	{ "w week weeks ", 604800 * NSEC_PER_SEC },
	{},
};

static const struct unit percent_units[] = { { "- % ", 1 }, {} };

static const char *skip_blanks(const char *text)
{
	while (isspace((u8)*text))
		text++;
	return text;
}

static u64 factor_of(const struct unit *units, const char *name, size_t length)
{
	if (!length) {
		name = "-";
		length = 1;
	}
	for (; units->names; units++)
		for (const char *at = units->names; *at;
		     at = strchr(at, ' ') + 1)
			if (!strncasecmp(at, name, length) && at[length] == ' ')
				return units->factor;
	return 0;
}

/* strtod() would follow the locale, and accept signs and exponents. */
static bool take_number(const char **text, long double *number)
{
	const char *at = *text;
	long double scale = 1;
	bool any = false;

	if (!strncasecmp(at, "0x", 2) && isxdigit((u8)at[2])) {
		errno = 0;
		*number = strtoull(at, (char **)text, 16);
		return !errno;
	}
	for (*number = 0; isdigit((u8)*at); at++, any = true)
		*number = *number * 10 + (*at - '0');
	if (*at == '.')
		for (at++; isdigit((u8)*at); at++, any = true) {
			*number = *number * 10 + (*at - '0');
			scale *= 10;
		}
	*number /= scale;
	*text = at;
	return any;
}

static bool take_quantity(const char **text, const struct unit *units,
			  bool needs_unit, long double *value)
{
	const char *name;
	size_t length;
	u64 factor;

	*text = skip_blanks(*text);
	if (!take_number(text, value))
		return false;
	name = skip_blanks(*text);
	length = strcspn(name, "0123456789.- \t\r\n");
	factor = factor_of(units, name, length);
	*text = skip_blanks(name + length);
	*value *= factor;
	return factor && (length || (!needs_unit && !**text));
}

static int round_value(const char *text, long double value, u64 *result)
{
	if (!(value < 0x1p63L))
		return urs_fail(-ERANGE, "'%s' is too large", text);
	*result = (u64)(value + 0.5L);
	if (value > 0 && !*result)
		return urs_fail(-ERANGE, "'%s' is too small", text);
	return 0;
}

static int parse_quantity(const char *text, const struct unit *units,
			  const char *expected, u64 *result)
{
	const char *at = text;
	long double value;

	if (!take_quantity(&at, units, false, &value) || *at)
		return urs_fail(-EINVAL, "'%s' is not %s", text, expected);
	return round_value(text, value, result);
}

int urs_parse_count(const char *text, u64 *count)
{
	return parse_quantity(text, count_units, "a number such as 100 or 10k",
			      count);
}

int urs_parse_frequency(const char *text, u64 *hertz)
{
	return parse_quantity(text, frequency_units,
			      "a frequency such as 999 or 4kHz", hertz);
}

int urs_parse_size(const char *text, u64 *bytes)
{
	return parse_quantity(text, size_units, "a size such as 64k or 1MiB",
			      bytes);
}

int urs_parse_duration(const char *text, u64 *nanoseconds)
{
	long double total = 0, part;
	const char *at = text;
	bool valid;

	do {
		/* In "1m30" the second part could mean anything. */
		valid = take_quantity(&at, duration_units, at != text, &part);
		total += valid ? part : 0;
	} while (valid && *at);
	if (!valid)
		return urs_fail(
			-EINVAL,
			"'%s' is not a duration such as 500ms, 10s or 1.5m",
			text);
	return round_value(text, total, nanoseconds);
}

int urs_parse_percent(const char *text, double *percent)
{
	const char *at = text;
	long double value;

	if (!take_quantity(&at, percent_units, false, &value) || *at ||
	    value > 100)
		return urs_fail(-EINVAL,
				"'%s' is not a percentage from 0 to 100", text);
	*percent = (double)value;
	return 0;
}

bool urs_ids_contain(const struct urs_ids *ids, u32 id)
{
	urs_vec_for_each(known, &ids->list)
		if (*known == id)
			return true;
	return false;
}

static bool take_id(const char **text, u64 *id)
{
	char *end;

	*text = skip_blanks(*text);
	if (!isdigit((u8) * *text))
		return false;
	*id = strtoull(*text, &end, 10);
	*text = skip_blanks(end);
	return *id <= ID_MAX;
}

static bool take_range(const char **text, u64 *first, u64 *last)
{
	if (!take_id(text, first))
		return false;
	*last = *first;
	if (**text != '-')
		return true;
	(*text)++;
	return take_id(text, last) && *first <= *last;
}

static int add_ids(const char *text, struct urs_ids *ids, struct urs_map *known)
{
	const char *at = text;
	u64 first, last;

	do {
		if (!take_range(&at, &first, &last))
			return urs_fail(-EINVAL,
					"'%s' is not a list such as 1,2 or 0-3",
					text);
		if (ids->list.count + (last - first) >= IDS_MAX)
			return urs_fail(-ERANGE,
					"'%s' has more than %d members", text,
					IDS_MAX);
		for (u64 id = first; id <= last; id++) {
			if (!urs_map_get(known, id))
				*urs_vec_push(&ids->list) = id;
			urs_map_set(known, id, true);
		}
		/* Blanks separate too, as in the output of pidof. */
		if (*at == ',')
			at = skip_blanks(at + 1);
	} while (*at);
	return 0;
}

int urs_parse_ids(const char *text, struct urs_ids *ids)
{
	struct urs_map known = {};
	int error;

	urs_vec_for_each(id, &ids->list)
		urs_map_set(&known, *id, true);
	error = add_ids(text, ids, &known);
	urs_map_free(&known);
	return error;
}
