/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_GO_GO_H
#define URS_RUNTIMES_GO_GO_H

#include "unwind/runtime.h"

extern const struct urs_runtime urs_go_runtime;

#endif
