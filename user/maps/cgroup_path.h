/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_MAPS_CGROUP_PATH_H
#define URS_MAPS_CGROUP_PATH_H

/*
 * What the path of a control group says about its members. The caller frees
 * the result, which is "" where there is no such thing.
 */

/* The systemd unit, as "ps -o unit" shows it. */
char *urs_cgroup_path_unit(const char *path);
/* The innermost container: its 64-digit id, or its name under LXC. */
char *urs_cgroup_path_container(const char *path);

#endif
