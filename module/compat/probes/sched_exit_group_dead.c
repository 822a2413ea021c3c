// SPDX-License-Identifier: GPL-2.0
/* Linux 6.16 */
#include <trace/events/sched.h>

static inline void probe(void)
{
	trace_sched_process_exit(NULL, false);
}
