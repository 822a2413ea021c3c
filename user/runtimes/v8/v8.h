/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_V8_V8_H
#define URS_RUNTIMES_V8_V8_H

#include "runtimes/process.h"

/* JavaScript, in Node.js. Documentation/internals/v8.md has the design. */
extern const struct urs_process_runtime urs_v8_runtime;

#endif
