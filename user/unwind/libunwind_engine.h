/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UNWIND_LIBUNWIND_ENGINE_H
#define URS_UNWIND_LIBUNWIND_ENGINE_H

#include "model/end.h"
#include "model/user_state.h"
#include "unwind/frame.h"

/*
 * The second engine: libunwind's remote interface, over the same stack copies.
 * It reads only .eh_frame, for the native machine, and never guesses.
 */
struct urs_libunwind;

struct urs_libunwind *urs_libunwind_new(void);
void urs_libunwind_free(struct urs_libunwind *engine);

enum urs_end urs_libunwind_walk(struct urs_libunwind *engine,
				const struct urs_space *space,
				const struct urs_user_state *state,
				struct urs_frame_list *frames);

#endif
