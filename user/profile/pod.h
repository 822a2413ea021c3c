/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_PROFILE_POD_H
#define URS_PROFILE_POD_H

/*
 * The uid of the Kubernetes pod that a control group belongs to, or "". The
 * caller frees it.
 */
char *urs_pod_uid(const char *cgroup_path);

#endif
