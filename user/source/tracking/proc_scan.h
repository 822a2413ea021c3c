/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SOURCE_TRACKING_PROC_SCAN_H
#define URS_SOURCE_TRACKING_PROC_SCAN_H

#include "source/tracking/change_queue.h"

/*
 * Describes a process as /proc shows it now, in changes that replace what was
 * known of it from @time on. A process that is gone, or that we may not
 * inspect, adds few changes or none.
 */
void urs_proc_scan(u32 pid, u64 time, struct urs_change_queue *queue);

bool urs_proc_comm(u32 pid, u32 tid, char comm[URS_COMM_SIZE]);

/* When the process began, on the samples' clock, to a tick; 0 if it is gone. */
u64 urs_proc_start_time(u32 pid);

/* One line of /proc/PID/maps. The path points into @line. */
bool urs_proc_parse_mapping(char *line, struct urs_file_ref *file, u64 *offset,
			    bool *is_code);

#endif
