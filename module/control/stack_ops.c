// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/error.h"
#include "capture/sampler.h"
#include "control/stack_ops.h"
#include "recipe/check.h"
#include "recipe/table.h"

#define MIN_RECIPE_STACK_SIZE SZ_1K

static int copy_ops(struct uregsample_stack_op *ops, u64 address,
		    unsigned int count, bool is_recipe,
		    struct uregsample_error *error)
{
	const char *field = is_recipe ? "ops" : "stack_ops";
	unsigned int index;
	const char *fault;

	if (copy_from_user(ops, u64_to_user_ptr(address), count * sizeof(*ops)))
		return urs_refuse(error, -EFAULT, "%s: bad address", field);
	fault = urs_program_check(ops, count, is_recipe, &index);
	if (fault)
		return urs_refuse(error, -EINVAL, "%s: operation %u %s", field,
				  index, fault);
	return 0;
}

int urs_stack_ops_load(struct urs_sampling *sampling,
		       const struct uregsample_config *config,
		       struct uregsample_error *error)
{
	unsigned int count = config->stack_op_count;
	struct uregsample_stack_op *ops;

	if (!count && !config->stack_ops)
		return 0;
	if (!count || count > UREGSAMPLE_MAX_STACK_OPS)
		return urs_refuse(error, -EINVAL,
				  "stack_op_count: %u is not from 1 to %u",
				  count, UREGSAMPLE_MAX_STACK_OPS);
	if (!capable(CAP_SYS_PTRACE))
		return urs_refuse(
			error, -EPERM,
			"stack_ops: reading beyond the stack needs CAP_SYS_PTRACE");
	ops = kmalloc_array(count, sizeof(*ops), GFP_KERNEL);
	if (!ops)
		return -ENOMEM;
	sampling->stack_ops = ops;
	sampling->stack_op_count = count;
	return copy_ops(ops, config->stack_ops, count, false, error);
}

/* A session pays for recipes only from its first one on. */
static int prepare_for_recipes(struct urs_sampling *sampling)
{
	struct urs_recipe_table *table;
	unsigned int cpu;

	if (sampling->recipes)
		return 0;
	for_each_possible_cpu(cpu) {
		struct urs_sampler *sampler = sampling->samplers[cpu];
		int err = sampler && sampler->channel->has_ring ?
				  urs_sampler_prepare_walks(sampler) :
				  0;

		if (err)
			return err;
	}
	table = kvzalloc(sizeof(*table), GFP_KERNEL);
	if (!table)
		return -ENOMEM;
	/* Pairs with run_recipe(). */
	smp_store_release(&sampling->recipes, table);
	return 0;
}

static int add_recipe(struct urs_sampling *sampling, const struct inode *inode,
		      const struct uregsample_recipe *request,
		      struct uregsample_error *error)
{
	struct urs_recipe *recipe = kmalloc(
		struct_size(recipe, ops, request->op_count), GFP_KERNEL);
	int err;

	if (!recipe)
		return -ENOMEM;
	recipe->count = request->op_count;
	err = copy_ops(recipe->ops, request->ops, recipe->count, true, error);
	if (!err)
		err = prepare_for_recipes(sampling);
	if (err)
		kfree(recipe);
	else
		urs_recipe_table_set(sampling->recipes, inode, recipe);
	return err;
}

int urs_stack_ops_set_recipe(struct urs_sampling *sampling,
			     const struct uregsample_recipe *request,
			     struct uregsample_error *error)
{
	struct file *file;
	int err = 0;

	if (!perfmon_capable() || !capable(CAP_SYS_PTRACE))
		return urs_refuse(
			error, -EPERM,
			"a recipe needs CAP_PERFMON and CAP_SYS_PTRACE");
	if (request->reserved)
		return urs_refuse(error, -EINVAL, "reserved: it is not zero");
	if (request->op_count > UREGSAMPLE_MAX_RECIPE_OPS)
		return urs_refuse(error, -EINVAL, "op_count: %u is above %u",
				  request->op_count, UREGSAMPLE_MAX_RECIPE_OPS);
	if (sampling->info.stack_size < MIN_RECIPE_STACK_SIZE)
		return urs_refuse(error, -EINVAL,
				  "stack_size: a recipe needs at least %u",
				  MIN_RECIPE_STACK_SIZE);
	file = fget_raw(request->fd);
	if (!file)
		return urs_refuse(error, -EBADF, "fd: %d is not open",
				  request->fd);
	if (!S_ISREG(file_inode(file)->i_mode))
		err = urs_refuse(error, -EINVAL, "fd: %d is no regular file",
				 request->fd);
	else if (request->op_count)
		err = add_recipe(sampling, file_inode(file), request, error);
	else if (sampling->recipes)
		urs_recipe_table_set(sampling->recipes, file_inode(file), NULL);
	fput(file);
	return err;
}

void urs_stack_ops_free(struct urs_sampling *sampling)
{
	urs_recipe_table_free(sampling->recipes);
	sampling->recipes = NULL;
	kfree(sampling->stack_ops);
	sampling->stack_ops = NULL;
	sampling->stack_op_count = 0;
}
