/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MAPS_EXECUTION_H
#define URS_MAPS_EXECUTION_H

#include "base/types.h"

/*
 * A process from its fork or exec until its next exec or its exit. After lost
 * changes every process begins a new one, since an exec may be among them.
 */
struct urs_execution {
	u32 pid;
	u64 since; /* the process existed at this time */
	int references; /* only counted during urs_processes_update() */

	/* The rest belongs to runtimes/process.c. */
	u64 native_space; /* the id of a space in which no runtime is mapped */
	struct urs_execution_data *data; /* or NULL */
};

struct urs_execution_data {
	void (*free)(struct urs_execution_data *data);
};

#endif
