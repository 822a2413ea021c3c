// SPDX-License-Identifier: GPL-2.0
/* Leaks memory, to show that the debug kernel's check would find ours. */
#include <linux/module.h>
#include <linux/slab.h>

/* Many, as a stray word in the kernel may happen to point at one. */
#define BLOCKS 16

static void *block;

static int __init leak_init(void)
{
	int i;

	for (i = 0; i < BLOCKS; i++)
		WRITE_ONCE(block, kzalloc(64, GFP_KERNEL));
	return 0;
}
module_init(leak_init);

static void __exit leak_exit(void)
{
}
module_exit(leak_exit);

MODULE_DESCRIPTION("Leaks memory, for the tests of uregsample");
MODULE_LICENSE("GPL");
