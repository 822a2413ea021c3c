/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks on the kernel's tracepoints, which a module can only find by name. */
#ifndef URS_HOOK_H
#define URS_HOOK_H

#include <linux/tracepoint.h>

struct urs_hook {
	struct tracepoint *tracepoint; /* NULL unless attached */
	void *function;
	void *data;
};

int urs_hook_attach_by_name(struct urs_hook *hook, const char *name,
			    void *function, void *data);

/* The build fails unless @function has the type of the tracepoint @name. */
#define urs_hook_attach(hook, name, function, data)  \
	(check_trace_callback_type_##name(function), \
	 urs_hook_attach_by_name(hook, #name, function, data))

/* The function may run on until tracepoint_synchronize_unregister(). */
void urs_hook_detach(struct urs_hook *hook);

#endif /* URS_HOOK_H */
