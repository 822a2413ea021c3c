/* SPDX-License-Identifier: GPL-2.0 */
/* What config.c and config_event.c share. */
#ifndef URS_REQUEST_H
#define URS_REQUEST_H

#include "base/error.h"

/* A client's configuration, and where the outcome of checking it goes. */
struct urs_request {
	const struct uregsample_config *config;
	struct uregsample_info *info;
	struct uregsample_error *error;
};

#define invalid(request, ...) urs_refuse((request)->error, -EINVAL, __VA_ARGS__)

/* Checks the event and its period or frequency, and fills them in. */
int urs_resolve_event(const struct urs_request *request);

/* Whether the event interrupts code whose registers a sample can give. */
bool urs_event_has_frame(const struct uregsample_config *config);

#endif /* URS_REQUEST_H */
