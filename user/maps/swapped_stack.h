/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MAPS_SWAPPED_STACK_H
#define URS_MAPS_SWAPPED_STACK_H

#include "source/config.h"

/*
 * The module faults no page in, and a stack's outer frames can stay in swap for
 * good. Reading a byte of each such page brings it back for later samples. Pages
 * that are absent for another reason are left alone. Failures are ignored.
 */

/* For [@start, @end) of a thread, as far as the bytes in *@budget last. */
void urs_swapped_stack_read(u32 tid, u64 start, u64 end, u64 *budget);

/* For the targets that sleep, whose waits will have only one sample. */
void urs_swapped_stack_read_sleepers(const struct urs_source_config *config);

#endif
