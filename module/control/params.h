/* SPDX-License-Identifier: GPL-2.0 */
/* The module's parameters. Root may change them at any time: read each once. */
#ifndef URS_PARAMS_H
#define URS_PARAMS_H

struct urs_params {
	/* Defaults of a session. */
	unsigned int frequency;
	unsigned int stack_size;
	unsigned int ring_size;
	unsigned int cpu_budget;

	/* Limits that no session can raise. */
	unsigned int max_frequency;
	unsigned int max_cpu_budget;
	unsigned int max_memory_mb;
	unsigned int max_sessions;
};

extern struct urs_params urs_params;

#endif /* URS_PARAMS_H */
