/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_HEAP_PROBE_COST_H
#define URS_HEAP_PROBE_COST_H

/*
 * Measures the CPU time of one probe hit on this machine, in ns. Most of it is
 * the trap, which the module cannot time, so this probes our own malloc().
 */
int urs_heap_measure_probe_cost(double *cost);

#endif
