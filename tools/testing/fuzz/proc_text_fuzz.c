// SPDX-License-Identifier: GPL-2.0
/* What any process can name: a line of /proc/PID/maps, and a cgroup's path. */
#include <assert.h>

#include "base/alloc.h"
#include "maps/cgroup_path.h"
#include "source/tracking/proc_scan.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void parse_as_cgroup(const char *path)
{
	urs_autofree char *unit = urs_cgroup_path_unit(path);
	urs_autofree char *container = urs_cgroup_path_container(path);

	assert(strstr(path, unit) && !strchr(unit, '/'));
	assert(strstr(path, container) && !strchr(container, '/'));
}

static void parse_as_mapping(char *line)
{
	const char *end = line + strlen(line);
	struct urs_file_ref file = {};
	bool is_code;
	u64 offset;

	if (urs_proc_parse_mapping(line, &file, &offset, &is_code) && file.path)
		assert(file.path > line &&
		       file.path + strlen(file.path) <= end);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	urs_autofree char *text = strndup((const char *)data, size);

	parse_as_cgroup(text);
	parse_as_mapping(text);
	return 0;
}
