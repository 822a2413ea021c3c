/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_HOTSPOT_HOTSPOT_H
#define URS_RUNTIMES_HOTSPOT_HOTSPOT_H

#include "runtimes/hotspot/layout.h"
#include "runtimes/process.h"

/* Java, on the JVM of OpenJDK. Documentation/internals/hotspot.md has the design. */
extern const struct urs_process_runtime urs_hotspot_runtime;

/* The part of its attach() that needs no file. */
void *urs_hotspot_new(enum urs_machine machine,
		      const struct urs_jvm_symbols *symbols,
		      struct urs_live_memory *memory);

#endif
