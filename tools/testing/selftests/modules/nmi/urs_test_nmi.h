/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A PMU for guests that have none. Its raw events overflow when a test asks
 * for it, in a real NMI:
 *
 *	echo CPU COUNT > /sys/module/urs_test_nmi/parameters/send
 *
 * The low half of an event's config is a user address. A sample's period is
 * the 32-bit word that lay there during the NMI, or NMI_NO_WORD.
 */
#ifndef URS_TEST_NMI_H
#define URS_TEST_NMI_H

#define NMI_NO_WORD 1

/*
 * In config: for NMIs in kernel mode only, pass on task_pt_regs() as it was
 * during the NMI, in place of the interrupted frame.
 */
#define NMI_NAIVE (1ULL << 32)

/*
 * With the parameter "precise=pebs" or "precise=ibs" the CPU claims that
 * feature, and precise events get a made-up frame as from its driver.
 */
#define NMI_PRECISE_IP 0x1234560
#define NMI_PRECISE_BX 0x6543210

/*
 * The parameter "quirk" makes the PMU like some real ones:
 *
 *	no_interrupt	it also has cycles, but cannot interrupt
 *	one_cpu		only CPU 1 has its events, as on a hybrid machine
 *	host_only	it refuses an event without exclude_guest
 *	no_exclude	it refuses an event with any exclusion
 *
 * If an event has a config1, its period is config1 + config2.
 */

#endif /* URS_TEST_NMI_H */
