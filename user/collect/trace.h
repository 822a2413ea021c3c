/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_COLLECT_TRACE_H
#define URS_COLLECT_TRACE_H

#include "collect/unwound_sample.h"

#define urs_trace urs_unwound_sample

#endif
