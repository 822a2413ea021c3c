/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Uprobes that put their breakpoints only into a session's targets. perf's
 * uprobe events would insert them in every process that maps the file.
 */
#ifndef URS_UPROBE_H
#define URS_UPROBE_H

#include <linux/path.h>
#include <linux/uprobes.h>

#include "sampling.h"

struct urs_uprobe {
	/* The caller sets consumer.handler and the next two fields. */
	struct uprobe_consumer consumer;
	const struct urs_target *target;
	u64 offset;

	struct list_head link;
	struct path path;
	struct inode *inode;
	struct timespec64 modified; /* of the file, when it was probed */
	struct uprobe *handle;
};

/*
 * Inserts @probe into the regular file at @path, and adds it to @list. @field
 * names the offset in an error's message.
 */
int urs_uprobe_register(struct urs_uprobe *probe, const struct path *path,
			struct list_head *list, const char *field,
			struct uregsample_error *error);

/* Removes and unlinks the probes, newest first, and waits for their handlers. */
void urs_uprobe_unregister_all(struct list_head *list);

/* What a handler returns. It runs in the task that has hit @probe. */
int urs_uprobe_verdict(const struct urs_uprobe *probe);

#endif /* URS_UPROBE_H */
