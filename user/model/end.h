/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MODEL_END_H
#define URS_MODEL_END_H

#include "base/types.h"

/* Why a stack ends where it does. Profiles store these numbers: only append. */
enum urs_end {
	URS_END_ROOT,

	/* The task has no user stack, so its kernel chain is all there is. */
	URS_END_KERNEL_THREAD,
	URS_END_IO_WORKER,
	URS_END_EXEC,
	URS_END_EXIT,

	/* The sample lacks the user side. */
	URS_END_GUEST,
	URS_END_NO_USER_REGS,

	/* Unwinding stopped early. */
	URS_END_STACK_CUT,
	URS_END_STACK_HOLE,
	URS_END_NO_MAPPING,
	URS_END_NO_FILE,
	URS_END_NO_UNWIND_INFO,
	URS_END_BAD_UNWIND_INFO,
	URS_END_UNKNOWN_REGISTER,
	URS_END_BAD_FRAME,
	URS_END_TOO_DEEP,
	URS_END_UNSUPPORTED,

	/* The kernel followed frame pointers, and does not say why it ended. */
	URS_END_FRAME_POINTERS,

	/* The caller's frame is on a stack that the sample has no copy of. */
	URS_END_OTHER_STACK,
	URS_END_TOP_UNKNOWN,
	URS_END_RED_ZONE,
	URS_END_EXCEPTION,
	URS_END_RETURN_PROBE,

	/* Java frames are missing. */
	URS_END_JVM_UNREADABLE,
	URS_END_VIRTUAL_THREAD,
	URS_END_DEOPTIMIZATION,

	/* The native frames are all there, but an interpreter's are not. */
	URS_END_WALK_CUT,
	URS_END_NO_RECIPE,

	URS_END_COUNT
};

struct urs_end_info {
	const char *name; /* in JSON: "no-unwind-info" */
	const char *text; /* for people: "no unwind info" */
	const char *remedy; /* what the user can do about it, or NULL */
};

/* A number from a newer release gives the reason "unknown". */
const struct urs_end_info *urs_end_describe(unsigned int end);

/* Whether the stack holds every frame that the task had. */
static inline bool urs_end_is_complete(unsigned int end)
{
	return end <= URS_END_EXIT;
}

#endif
