/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session's recipes, by executable. Nothing is kept of a process, so fork,
 * exec and the reuse of pids need no care.
 *
 * The session's lock orders changes. Samples read under RCU.
 */
#ifndef URS_TABLE_H
#define URS_TABLE_H

#include <linux/fs.h>
#include <linux/hashtable.h>

#include <uregsample.h>

/* A reference to the file would keep its file system from being unmounted. */
struct urs_file_id {
	u64 inode;
	u64 size;
	u32 device;
	u32 generation;
};

struct urs_recipe {
	struct hlist_node node;
	struct urs_file_id file;
	u64 hash; /* of the operations */
	u64 last_use; /* in jiffies */
	struct rcu_head rcu;
	unsigned int count;
	struct uregsample_stack_op ops[];
};

/* All zeroes is an empty one. */
struct urs_recipe_table {
	unsigned int count;
	DECLARE_HASHTABLE(buckets, 10);
};

/* Takes over @recipe, from kmalloc(), as that of @inode. NULL only removes. */
void urs_recipe_table_set(struct urs_recipe_table *table,
			  const struct inode *inode, struct urs_recipe *recipe);
/* No sample runs any more. Takes NULL. */
void urs_recipe_table_free(struct urs_recipe_table *table);

/* The recipe of @mm's executable, or NULL. Under RCU; no locks; never faults. */
struct urs_recipe *urs_recipe_table_use(struct urs_recipe_table *table,
					struct mm_struct *mm);

#endif /* URS_TABLE_H */
