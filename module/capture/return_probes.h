/* SPDX-License-Identifier: GPL-2.0 */
/* The return addresses that other tools' uretprobes have taken off the stack. */
#ifndef URS_RETURN_PROBES_H
#define URS_RETURN_PROBES_H

#include "capture/snapshot.h"
#include "output/ring.h"

/*
 * Appends the list to @output, if there is one that is safe to read and fits.
 * Returns whether it did. Interrupts are off, and this is never an NMI.
 */
bool urs_return_probes_put(const struct urs_sampling *sampling,
			   const struct urs_snapshot *snapshot,
			   const struct urs_user_regs *user,
			   struct urs_room *output);

#endif /* URS_RETURN_PROBES_H */
