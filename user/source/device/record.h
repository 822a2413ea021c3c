/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_DEVICE_RECORD_H
#define URS_SOURCE_DEVICE_RECORD_H

#include <uregsample.h>

#include "model/record.h"

/* Converts the records of one of the module's rings, which it must see in order. */
struct urs_ring_parser;

/* @first_event is the index of the session's first event among the source's. */
struct urs_ring_parser *urs_ring_parser_new(const struct uregsample_info *info,
					    u32 first_event);
void urs_ring_parser_free(struct urs_ring_parser *parser);

/*
 * The record is not trusted, but header->size bytes are there, aligned to 8.
 * Returns 1, 0 for a record that we have no use for, or -EBADMSG. The memory
 * that @record points to is valid until the next call.
 */
int urs_ring_parse(struct urs_ring_parser *parser,
		   const struct uregsample_header *header,
		   struct urs_record *record);

int urs_device_check_abi(const struct uregsample_info *session);
/* Fills in the machine and the limits, and appends the session's events. */
int urs_device_describe(const struct uregsample_info *session,
			struct urs_source_info *info);

#endif
