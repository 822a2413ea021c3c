// SPDX-License-Identifier: GPL-2.0
#include "hidden.h"

#include <errno.h>

#include "workload.h"

static bool gives_registers(void)
{
	struct uregsample_config config = { CPU_CLOCK, SMALL_BUFFERS,
					    .interrupted_regs = 1 };
	struct session session;
	int err;

	MUST(!session_open(&session));
	err = session_configure(&session, config);
	MUST(!err || err == -EPERM);
	/* Registers of user mode are never hidden. */
	config.flags = UREGSAMPLE_CONFIG_USER_ONLY;
	MUST(!err || !session_configure(&session, config));
	session_close(&session);
	return !err;
}

enum kernel_visibility kernel_visibility(void)
{
	const struct uregsample_config config = {
		CPU_CLOCK,
		SMALL_BUFFERS,
		ONE_TID(gettid()),
		.flags = UREGSAMPLE_CONFIG_OFF_CPU,
	};
	unsigned int kinds = 0, frames = 0;
	struct session session;
	bool admitted, registers = gives_registers();

	MUST(!session_begin(&session, config));
	sleep_ms(1);
	while (kinds !=
	       (1U << UREGSAMPLE_KIND_EVENT | 1U << UREGSAMPLE_KIND_OFF_CPU)) {
		const struct sample *sample = session_next_sample(&session, 0);

		if (sample &&
		    (sample->record.flags & UREGSAMPLE_SAMPLE_KERNEL)) {
			kinds |= 1U << sample->record.kind;
			frames +=
				sample->record.chain[UREGSAMPLE_CONTEXT_KERNEL];
		}
	}
	admitted = session.info.flags & UREGSAMPLE_INFO_KERNEL_HIDDEN;
	session_close(&session);
	if (frames && registers && !admitted)
		return KERNEL_VISIBLE;
	return !frames && !registers && admitted ? KERNEL_HIDDEN :
						   KERNEL_HALF_HIDDEN;
}
