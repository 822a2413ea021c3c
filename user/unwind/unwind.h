/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_UNWIND_H
#define URS_UNWIND_UNWIND_H

#include "model/end.h"
#include "model/user_state.h"
#include "unwind/frame.h"

enum urs_engine {
	URS_ENGINE_FAST,
	URS_ENGINE_LIBUNWIND,
	/* Runs both, gives the fast one's answer and reports differences. */
	URS_ENGINE_CHECK,
};

/* "fast", "libunwind" or "check". */
int urs_engine_parse(const char *text, enum urs_engine *engine);

struct urs_backtrace {
	const struct urs_frame *frames; /* leaf first */
	u32 count;
	enum urs_end end;
};

/* What URS_ENGINE_CHECK has counted. */
struct urs_check_counts {
	u64 compared; /* both reached the root */
	u64 different;
};

/* For one thread at a time. Several may work on the same objects at once. */
struct urs_unwinder;
struct urs_runtime;
struct urs_stepper;

/* @runtimes ends with NULL, and must outlive the unwinder. */
struct urs_unwinder *
urs_unwinder_new(enum urs_engine engine,
		 const struct urs_runtime *const *runtimes);
void urs_unwinder_free(struct urs_unwinder *unwinder);

/* The fast engine asks @stepper from now on. It may be NULL. */
void urs_unwinder_set_stepper(struct urs_unwinder *unwinder,
			      struct urs_stepper *stepper);

/* The frames are valid until the next call. */
void urs_unwind(struct urs_unwinder *unwinder, const struct urs_space *space,
		const struct urs_user_state *state,
		struct urs_backtrace *backtrace);

struct urs_check_counts
urs_unwinder_check_counts(const struct urs_unwinder *unwinder);

#endif
