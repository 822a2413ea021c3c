// SPDX-License-Identifier: GPL-2.0
#include <linux/moduleparam.h>
#include <linux/sizes.h>

#include "control/params.h"
#include "output/sizing.h"

struct urs_params urs_params = {
	.frequency = 999,
	.stack_size = SZ_1M,
	.ring_size = URS_DEFAULT_RING_SIZE,
	.cpu_budget = 250,
	.max_frequency = 20000,
	.max_cpu_budget = 500,
	.max_sessions = 64,
};

module_param_named(frequency, urs_params.frequency, uint, 0644);
MODULE_PARM_DESC(frequency, "Default samples a second on each CPU (999)");
module_param_named(stack_size, urs_params.stack_size, uint, 0644);
MODULE_PARM_DESC(stack_size, "Default bound on a sample's stack bytes (1 MiB)");
module_param_named(ring_size, urs_params.ring_size, uint, 0644);
MODULE_PARM_DESC(ring_size, "Default bytes of each CPU's ring (4 MiB)");
module_param_named(cpu_budget, urs_params.cpu_budget, uint, 0644);
MODULE_PARM_DESC(cpu_budget,
		 "Default thousandths of a CPU for one session (250)");
module_param_named(max_frequency, urs_params.max_frequency, uint, 0644);
MODULE_PARM_DESC(max_frequency,
		 "Most samples a second on each CPU for one session (20000)");
module_param_named(max_cpu_budget, urs_params.max_cpu_budget, uint, 0644);
MODULE_PARM_DESC(max_cpu_budget,
		 "Most thousandths of a CPU for all sessions (500)");
module_param_named(max_memory_mb, urs_params.max_memory_mb, uint, 0644);
MODULE_PARM_DESC(
	max_memory_mb,
	"Most MiB of buffers for all sessions (0: a quarter of the RAM)");
module_param_named(max_sessions, urs_params.max_sessions, uint, 0644);
MODULE_PARM_DESC(max_sessions, "Most configured sessions (64)");
