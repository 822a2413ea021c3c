// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "recipe/table.h"
#include "recipe/walk.h"

static struct urs_file_id id_of(const struct inode *inode)
{
	return (struct urs_file_id){
		.inode = inode->i_ino,
		.size = i_size_read(inode),
		.device = inode->i_sb->s_dev,
		.generation = inode->i_generation,
	};
}

/* Containers of one image have the same inode numbers on different devices. */
static u64 bucket_key(const struct urs_file_id *id)
{
	return urs_hash_word(id->device, id->inode);
}

static struct urs_recipe *find(struct urs_recipe_table *table,
			       const struct urs_file_id *id)
{
	struct urs_recipe *recipe;

	hash_for_each_possible_rcu(table->buckets, recipe, node, bucket_key(id),
				   true) {
		if (recipe->file.inode == id->inode &&
		    recipe->file.size == id->size &&
		    recipe->file.device == id->device &&
		    recipe->file.generation == id->generation)
			return recipe;
	}
	return NULL;
}

static struct urs_recipe *longest_idle(struct urs_recipe_table *table)
{
	struct urs_recipe *recipe, *oldest = NULL;
	unsigned int bucket;

	hash_for_each(table->buckets, bucket, recipe, node)
	{
		if (!oldest ||
		    READ_ONCE(recipe->last_use) < READ_ONCE(oldest->last_use))
			oldest = recipe;
	}
	return oldest;
}

static void prepare(struct urs_recipe *recipe, const struct urs_file_id *id)
{
	const u64 *word = (const u64 *)recipe->ops;

	recipe->file = *id;
	recipe->last_use = get_jiffies_64();
	recipe->hash = recipe->count;
	for (; word < (const u64 *)(recipe->ops + recipe->count); word++)
		recipe->hash = urs_hash_word(recipe->hash, *word);
}

void urs_recipe_table_set(struct urs_recipe_table *table,
			  const struct inode *inode, struct urs_recipe *recipe)
{
	struct urs_file_id id = id_of(inode);
	struct urs_recipe *old = find(table, &id);

	if (recipe)
		prepare(recipe, &id);
	if (recipe && old) {
		/* In one step, so that no sample finds neither. */
		hlist_replace_rcu(&old->node, &recipe->node);
		kfree_rcu(old, rcu);
		return;
	}
	if (recipe && table->count == UREGSAMPLE_MAX_RECIPES)
		old = longest_idle(table);
	if (old) {
		hash_del_rcu(&old->node);
		kfree_rcu(old, rcu);
		table->count--;
	}
	if (recipe) {
		hash_add_rcu(table->buckets, &recipe->node, bucket_key(&id));
		table->count++;
	}
}

void urs_recipe_table_free(struct urs_recipe_table *table)
{
	struct urs_recipe *recipe;
	struct hlist_node *next;
	unsigned int bucket;

	if (!table)
		return;
	hash_for_each_safe(table->buckets, bucket, next, recipe, node)
		kfree(recipe);
	kvfree(table);
}

struct urs_recipe *urs_recipe_table_use(struct urs_recipe_table *table,
					struct mm_struct *mm)
{
	struct file *file = rcu_dereference(mm->exe_file);
	const struct inode *inode = file ? READ_ONCE(file->f_inode) : NULL;
	struct urs_recipe *recipe;
	struct urs_file_id id;

	/*
	 * prctl() can replace the executable, and RCU does not keep a struct file
	 * from being used again. It does keep an inode that was once the file's,
	 * and its superblock. So look at the pointer again, after f_inode.
	 */
	smp_rmb();
	if (!inode || rcu_access_pointer(mm->exe_file) != file)
		return NULL;
	id = id_of(inode);
	recipe = find(table, &id);
	if (recipe)
		WRITE_ONCE(recipe->last_use, get_jiffies_64());
	return recipe;
}
