/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_UPROBE_NOP_H
#define URS_UPROBE_NOP_H

#include <linux/path.h>

#include <uregsample.h>

/* Fails if the kernel would patch a call over the instruction at @offset. */
int urs_uprobe_refuse_nop(const struct path *path, u64 offset,
			  const char *field, struct uregsample_error *error);

#endif /* URS_UPROBE_NOP_H */
