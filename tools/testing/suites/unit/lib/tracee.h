/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_TESTING_TRACEE_H
#define URS_TESTING_TRACEE_H

#include <sys/types.h>

#include "maps/space.h"
#include "model/user_state.h"

/* What a sample would hold, read from a thread that ptrace has stopped. */

void tracee_read_regs(pid_t tid, struct urs_regs *regs);
u64 tracee_read_word(pid_t tid, u64 address, size_t size);
/* From @start up, as far as there is memory and room in @buffer. */
struct urs_window tracee_read_window(pid_t tid, u64 start, u8 *buffer,
				     size_t size);
/* Also works on the caller's own process. */
struct urs_space *tracee_read_space(pid_t tid, struct urs_objects *objects);

#endif
