/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_DEVICE_VERBOSE_H
#define URS_SOURCE_DEVICE_VERBOSE_H

#include <uregsample.h>

/* What --verbose prints about a session of the module, which samples @event. */

void urs_device_print_session(const char *event,
			      const struct uregsample_info *info);
void urs_device_print_stats(const char *event, int fd);

#endif
