/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CHECK_SELF_TEST_H
#define URS_CHECK_SELF_TEST_H

#include "source/events/list.h"

/*
 * Samples known workloads through the module, on one event or the default, and
 * prints a table. Returns whether they passed, or -errno.
 */
int urs_self_test(const struct urs_event_list *events);

#endif
