// SPDX-License-Identifier: GPL-2.0
#include "profile/pod.h"

#include <string.h>

#include "base/alloc.h"

#define UUID_LENGTH 36
/* The uid of a static pod is a hash. */
#define HASH_LENGTH 32

/*
 * Below "kubepods", the kubelet names a pod's group podUID, or with systemd
 * kubepods-CLASS-podUID.slice. If clusters nest, the innermost pod wins.
 */
char *urs_pod_uid(const char *cgroup_path)
{
	const char *at = strstr(cgroup_path, "kubepods"), *found = "";
	size_t found_length = 0;
	char *uid;

	for (; at && (at = strstr(at, "pod")); at++) {
		const char *start = at + strlen("pod");
		size_t length = strspn(start, "0123456789abcdef-_");

		if (strchr("/-", at[-1]) && strchr("/.", start[length]) &&
		    (length == UUID_LENGTH || length == HASH_LENGTH)) {
			found = start;
			found_length = length;
		}
	}
	uid = urs_need(strndup(found, found_length));
	/* A dash nests slices, so the kubelet writes an underscore. */
	for (char *dash = uid; (dash = strchr(dash, '_'));)
		*dash = '-';
	return uid;
}
