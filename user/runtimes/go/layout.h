/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_RUNTIMES_GO_LAYOUT_H
#define URS_RUNTIMES_GO_LAYOUT_H

#include "model/machine.h"

/*
 * Offsets in the scheduler's structures, on 64-bit machines (runtime2.go in
 * Go's source). A "g" is a goroutine. An "m" is a thread, which has a g0 for
 * its own stack, and a curg for the goroutine that it is running.
 */
#define GO_G_STACK_LOW 0
#define GO_G_STACK_HIGH 8
#define GO_G_M 48
/* Where the goroutine resumes, and a pointer to the g itself. */
#define GO_G_SCHED_SP 56
#define GO_G_SCHED_PC 64
#define GO_G_SCHED_G 72
/* Go 1.25 dropped a word, always 0, before the link register. */
#define GO_G_SCHED_LINK_1_25 88
#define GO_G_SCHED_LINK_1_19 96
#define GO_G_COPIED_SIZE 104
/* Of g0, only the saved stack pointer is needed. The size tells the windows apart. */
#define GO_G0_COPIED_START GO_G_SCHED_SP
#define GO_G0_COPIED_SIZE 16

#define GO_M_G0 0
#define GO_M_CURG_1_25 184
#define GO_M_CURG_1_19 192

struct urs_go_machine {
	u8 g; /* the register that holds the current g in Go code */
	u8 vdso_sp; /* holds the goroutine's sp during a call of the vDSO */
	s16 tls_offset; /* of the current g, from the thread pointer */
	u8 tls_table; /* where the thread pointer leads to the table of TLS blocks */
	u8 outer_callback; /* where cgocallback's frame points to the previous one */
	bool saves_fp; /* a frame has the caller's below its return address */
};

/* NULL for a machine on which only plain Go frames are unwound. */
static inline const struct urs_go_machine *
urs_go_machine(enum urs_machine machine)
{
	static const struct urs_go_machine machines[URS_MACHINE_ARM + 1] = {
		[URS_MACHINE_X86_64] = { URS_X86_R14, URS_X86_R12, -8, 8, 0,
					 true },
		[URS_MACHINE_ARM64] = { 28, 20, 16, 0, 16 },
	};

	return machines[machine].g ? &machines[machine] : NULL;
}

#endif
