/* SPDX-License-Identifier: GPL-2.0 */
/* Judges samples of a known_regs loop by Documentation/internals/registers.md. */
#ifndef SELFTESTS_REGS_TALLY_H
#define SELFTESTS_REGS_TALLY_H

#include "known_regs.h"
#include "sample.h"

struct regs_tally {
	unsigned int samples;
	unsigned int kernel; /* in kernel mode */
	unsigned int in_syscall;
	unsigned int busy; /* FRAME_BUSY */
	unsigned int absent; /* no user side, for another reason */
	unsigned int wrong;
	unsigned int incomplete; /* a promised register was withheld */
};

/* What an unwinder needs: ip, sp and the callee-saved registers. */
uint64_t regs_for_unwinding(bool wide);

/* @marker is the loop's at the moment of the sample, or 0 if not known. */
void regs_tally_add(struct regs_tally *tally, const struct known_loop *loop,
		    const struct sample *sample, uint32_t marker);
void regs_tally_sum(struct regs_tally *sum, const struct regs_tally *part);
void regs_tally_print(const struct regs_tally *tally, const char *title);

#endif /* SELFTESTS_REGS_TALLY_H */
