// SPDX-License-Identifier: GPL-2.0
/* Linux 5.18 */
#include <linux/sched/isolation.h>

static inline bool probe(void)
{
	return housekeeping_cpu(0, HK_TYPE_TICK);
}
