/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_CHECK_READINESS_H
#define URS_CHECK_READINESS_H

#include "base/types.h"

/*
 * Prints a line for each thing that sampling depends on, with what to do about
 * it. Returns whether this user can sample through the module.
 */
bool urs_print_readiness(void);

#endif
