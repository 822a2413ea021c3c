// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "base/hook.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void match_name(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

int urs_hook_attach_by_name(struct urs_hook *hook, const char *name,
			    void *function, void *data)
{
	struct search search = { name, NULL };
	int err;

	for_each_kernel_tracepoint(match_name, &search);
	if (!search.found)
		return -EOPNOTSUPP;
	err = tracepoint_probe_register(search.found, function, data);
	if (!err)
		*hook = (struct urs_hook){ search.found, function, data };
	return err;
}

void urs_hook_detach(struct urs_hook *hook)
{
	if (hook->tracepoint)
		tracepoint_probe_unregister(hook->tracepoint, hook->function,
					    hook->data);
	hook->tracepoint = NULL;
}
