/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_EVENTS_LIST_H
#define URS_SOURCE_EVENTS_LIST_H

#include "source/events/spec.h"

#define URS_LIVE_EVENTS_MAX 16

struct urs_event_config {
	enum urs_event_kind kind;
	union {
		struct urs_event_spec counter;
		struct {
			const char *name; /* "FILE:SYMBOL", as typed */
			const char *path;
			u64 offset; /* of the first instruction, in the file */
		} function;
	};
};

/* The events that a live source samples. */
struct urs_event_list {
	u32 count;
	struct urs_event_config items[URS_LIVE_EVENTS_MAX];
};

/* An event that the list already has is not added again. */
int urs_event_list_add(struct urs_event_list *events,
		       const struct urs_event_config *event);
/* Appends the counters that @text names, as for perf's -e: "cycles,faults". */
int urs_event_list_parse(const char *text, struct urs_event_list *events);
/* The first event of that kind, or NULL. */
const struct urs_event_config *
urs_event_list_find(const struct urs_event_list *events,
		    enum urs_event_kind kind);
/* An event's name in a profile, with modifiers only if two would be alike. */
void urs_event_list_name(const struct urs_event_list *events, u32 index,
			 char name[URS_EVENT_NAME_SIZE]);

#endif
