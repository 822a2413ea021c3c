// SPDX-License-Identifier: GPL-2.0
/*
 * Every event, hook and timer belongs to a session, and every session to an
 * open file, which pins the module. So nothing is left to stop at unload.
 */
#include <linux/module.h>

#include "arch/arch.h"
#include "base/user_memory.h"
#include "capture/signal_delivery.h"
#include "control/device.h"
#include "events/trigger.h"

static int __init urs_init(void)
{
	int err;

	urs_user_memory_init();
	err = urs_arch_init();
	if (err)
		return err;
	err = urs_counter_init();
	if (err)
		goto exit_arch;
	err = urs_device_init();
	if (err)
		goto exit_counter;
	return 0;

exit_counter:
	urs_counter_exit();
exit_arch:
	urs_arch_exit();
	return err;
}

static void __exit urs_exit(void)
{
	urs_device_exit();
	urs_signal_delivery_exit();
	urs_counter_exit();
	urs_arch_exit();
	urs_user_memory_exit();
}

module_init(urs_init);
module_exit(urs_exit);

MODULE_DESCRIPTION("Samples user registers and stacks for profilers");
MODULE_LICENSE("GPL");
