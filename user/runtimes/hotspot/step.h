/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_HOTSPOT_STEP_H
#define URS_RUNTIMES_HOTSPOT_STEP_H

#include "runtimes/hotspot/vm.h"
#include "unwind/stepper.h"

/*
 * Answers @step for a frame in the code cache, and appends the named frames that
 * it stands for to @named, innermost first. They are valid until the next
 * sample. A frame with a NULL name is Java code whose method is not known.
 */
void urs_jvm_step(struct urs_jvm *vm, struct urs_frame_step *step,
		  struct urs_frame_list *named);

#endif
