// SPDX-License-Identifier: GPL-2.0
#include "source/events/list.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/text.h"

static void name_event(const struct urs_event_config *event,
		       bool with_modifiers, char name[URS_EVENT_NAME_SIZE])
{
	const struct urs_event_spec *spec = &event->counter;
	struct urs_event_info info;
	size_t length;

	switch (event->kind) {
	case URS_EVENT_COUNTER:
		urs_event_spec_describe(spec, &info);
		if (with_modifiers &&
		    (spec->user_only || spec->kernel_only || spec->precise))
			snprintf(name, URS_EVENT_NAME_SIZE, "%.120s:%s%s%.*s",
				 info.name, spec->user_only ? "u" : "",
				 spec->kernel_only ? "k" : "", spec->precise,
				 "ppp");
		else
			strcpy(name, info.name);
		break;
	case URS_EVENT_FUNCTION:
		/* Of a long name, the end with the symbol says the most. */
		length = strlen(event->function.name);
		strcpy(name, event->function.name + length -
				     urs_min(length, URS_EVENT_NAME_SIZE - 1));
		break;
	case URS_EVENT_OFF_CPU:
		strcpy(name, "off-cpu");
		break;
	case URS_EVENT_HEAP:
		strcpy(name, "alloc-bytes");
		break;
	}
}

static bool have_one_name(const struct urs_event_config *a,
			  const struct urs_event_config *b, bool with_modifiers)
{
	char a_name[URS_EVENT_NAME_SIZE], b_name[URS_EVENT_NAME_SIZE];

	name_event(a, with_modifiers, a_name);
	name_event(b, with_modifiers, b_name);
	return a->kind == b->kind && !strcmp(a_name, b_name);
}

int urs_event_list_add(struct urs_event_list *events,
		       const struct urs_event_config *event)
{
	for (u32 i = 0; i < events->count; i++) {
		const struct urs_event_config *old = &events->items[i];

		if (!have_one_name(old, event, true))
			continue;
		if (event->kind == URS_EVENT_COUNTER &&
		    (old->counter.period != event->counter.period ||
		     old->counter.frequency != event->counter.frequency))
			return urs_fail(
				-EINVAL,
				"one event cannot be sampled at two rates");
		return 0;
	}
	if (events->count == URS_LIVE_EVENTS_MAX)
		return urs_fail(-EINVAL, "a recording has at most %d events",
				URS_LIVE_EVENTS_MAX);
	events->items[events->count++] = *event;
	return 0;
}

/* As strsep() at a comma, but not at one among the terms between slashes. */
static char *next_event(char **rest)
{
	char *event = *rest, *at = event;

	for (bool in_terms = false; *at && (in_terms || *at != ','); at++)
		in_terms ^= *at == '/';
	*rest = *at ? at + 1 : NULL;
	*at = '\0';
	return urs_text_trim(event);
}

int urs_event_list_parse(const char *text, struct urs_event_list *events)
{
	urs_autofree char *copy = urs_strdup(text);
	int error = 0;

	for (char *rest = copy; rest && !error;) {
		struct urs_event_config event = { URS_EVENT_COUNTER };

		error = urs_event_spec_parse(next_event(&rest), &event.counter);
		error = error ?: urs_event_list_add(events, &event);
	}
	return error;
}

const struct urs_event_config *
urs_event_list_find(const struct urs_event_list *events,
		    enum urs_event_kind kind)
{
	for (u32 i = 0; i < events->count; i++)
		if (events->items[i].kind == kind)
			return &events->items[i];
	return NULL;
}

void urs_event_list_name(const struct urs_event_list *events, u32 index,
			 char name[URS_EVENT_NAME_SIZE])
{
	const struct urs_event_config *event = &events->items[index];
	bool is_ambiguous = false;

	for (u32 i = 0; i < events->count; i++)
		is_ambiguous |= i != index &&
				have_one_name(&events->items[i], event, false);
	name_event(event, is_ambiguous, name);
}
