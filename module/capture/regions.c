// SPDX-License-Identifier: GPL-2.0
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "capture/regions.h"
#include "capture/stack_top.h"
#include "recipe/table.h"

/* user_memory.c has room to defer the freeing of one batch of held pages. */
static_assert(URS_RUN_PAGES <= URS_USER_PAGES_BATCH);

static bool add_region(struct urs_regions *regions, unsigned long sp,
		       unsigned long top, u16 flags)
{
	if (regions->count == UREGSAMPLE_MAX_WINDOWS)
		return false;
	regions->items[regions->count++] =
		(struct urs_region){ sp, top, flags };
	return true;
}

/* The stack that the task runs on, and the one that a signal interrupted. */
static void add_live_stacks(struct urs_regions *regions)
{
	struct task_struct *task = regions->task;
	unsigned long base = untagged_addr(task->sas_ss_sp);
	unsigned long size = task->sas_ss_size;
	unsigned long sp = regions->user->sp;

	if (sp > base && sp - base <= size && size < TASK_SIZE_MAX) {
		add_region(regions, sp, base + size,
			   UREGSAMPLE_WINDOW_ALTSTACK);
		sp = urs_arch_signal_sp(regions->user, base, size);
		if (!sp)
			return;
	}
	add_region(regions, sp, urs_stack_top(task, regions->user, sp), 0);
}

static bool is_covered(const struct urs_regions *regions, unsigned long address)
{
	unsigned int i;

	for (i = 0; i < regions->count; i++) {
		const struct urs_region *region = &regions->items[i];

		if (!(region->flags & UREGSAMPLE_WINDOW_DATA) &&
		    address >= region->sp &&
		    address <
			    (region->top ?: region->sp + URS_UNKNOWN_TOP_SIZE))
			return true;
	}
	return false;
}

static bool add_stack(struct urs_regions *regions, unsigned long low,
		      unsigned long high, unsigned long sp)
{
	unsigned int i;

	if (high > TASK_SIZE_MAX)
		return false;
	if (!high)
		return regions->count < UREGSAMPLE_MAX_WINDOWS &&
		       sp >= PAGE_SIZE && !is_covered(regions, sp) &&
		       add_region(regions, sp,
				  urs_stack_top(regions->task, regions->user,
						sp),
				  UREGSAMPLE_WINDOW_EXTRA);
	for (i = 0; i < regions->count; i++) {
		struct urs_region *region = &regions->items[i];

		if ((region->flags & UREGSAMPLE_WINDOW_EXTRA) ||
		    region->sp < low || region->sp >= high)
			continue;
		/* The kernel's own knowledge of a top goes first. */
		if (!region->flags && !urs_main_stack_top(region->sp))
			region->top = high;
		return true;
	}
	return sp >= low && sp < high &&
	       add_region(regions, sp, high, UREGSAMPLE_WINDOW_EXTRA);
}

static bool add_data(struct urs_regions *regions, unsigned long start,
		     size_t size)
{
	return IS_ALIGNED(start, sizeof(u64)) && start >= PAGE_SIZE &&
	       start < TASK_SIZE_MAX &&
	       add_region(regions, start, start + size,
			  UREGSAMPLE_WINDOW_EXTRA | UREGSAMPLE_WINDOW_DATA);
}

static bool get_register(const struct urs_reg_set *regs, unsigned int number,
			 u64 *result)
{
	if (number >= URS_MAX_REGS || !(regs->mask & BIT_ULL(number)))
		return false;
	*result = regs->value[array_index_nospec(number, URS_MAX_REGS)];
	return true;
}

static const void *map_page(struct urs_run *run, unsigned int slot, u64 address)
{
	struct urs_regions *regions =
		container_of(run, struct urs_regions, run);
	struct urs_user_pages *pages = &regions->pages[slot];

	if (address < PAGE_SIZE || address >= TASK_SIZE_MAX)
		return NULL;
	urs_user_pages_release(pages);
	regions->held |= BIT(slot);
	urs_user_pages_init(pages, address + URS_RUN_PAGE);
	return urs_user_pages_map(pages, address);
}

static void drop_held_pages(struct urs_regions *regions)
{
	for (; regions->held; regions->held &= regions->held - 1)
		urs_user_pages_release(&regions->pages[__ffs(regions->held)]);
}

static bool execute(struct urs_run *run, const struct uregsample_stack_op *op,
		    u64 *x, u64 a, u64 b)
{
	struct urs_regions *regions =
		container_of(run, struct urs_regions, run);

	switch (op->code) {
	case UREGSAMPLE_OP_REGISTER:
		return get_register(&regions->user->regs, op->a, x);
	case UREGSAMPLE_OP_THREAD_POINTER:
		*x = urs_arch_thread_pointer(regions->task, regions->user);
		return true;
	case UREGSAMPLE_OP_START_CODE:
		*x = READ_ONCE(current->mm->start_code) + op->offset;
		return true;
	case UREGSAMPLE_OP_STACK:
		/* The search for a top holds pages too. */
		urs_run_forget_pages(run);
		drop_held_pages(regions);
		return add_stack(regions, untagged_addr(a), untagged_addr(b),
				 untagged_addr(*x));
	case UREGSAMPLE_OP_DATA:
		return add_data(regions, untagged_addr(a), op->offset);
	default:
		return false;
	}
}

static enum uregsample_walk_end
run_program(struct urs_regions *regions, const struct uregsample_stack_op *ops,
	    unsigned int count, u32 steps, struct urs_walk_writer *writer)
{
	static const struct urs_run_ops run_ops = { map_page, execute };
	struct urs_run *run = &regions->run;
	enum uregsample_walk_end end;

	run->ops = &run_ops;
	run->writer = writer;
	run->arguments_start = READ_ONCE(current->mm->start_stack);
	run->arguments_end = READ_ONCE(current->mm->env_end);
	end = urs_run_program(run, ops, count, steps);
	drop_held_pages(regions);
	return end;
}

/* Differs after a fork, an exec, the reuse of a pid, or a change of recipe. */
static u64 owner_of_keys(const struct task_struct *task,
			 const struct urs_recipe *recipe)
{
	const struct task_struct *leader = READ_ONCE(task->group_leader);
	u64 hash = urs_hash_word(recipe->hash, task->tgid);

	hash = urs_hash_word(hash, leader->start_time);
	return urs_hash_word(hash, task->self_exec_id);
}

static void run_recipe(struct urs_regions *regions,
		       const struct urs_sampling *sampling,
		       struct urs_walk_writer *writer)
{
	/* Pairs with prepare_for_recipes(). */
	struct urs_recipe_table *table = smp_load_acquire(&sampling->recipes);
	struct urs_recipe *recipe;

	if (!table)
		return;
	rcu_read_lock();
	recipe = urs_recipe_table_use(table, current->mm);
	if (recipe) {
		enum uregsample_walk_end end;

		urs_walk_begin(writer, owner_of_keys(regions->task, recipe));
		end = run_program(regions, recipe->ops, recipe->count,
				  sampling->info.stack_size, writer);
		regions->walk_size = urs_walk_finish(writer, end);
	}
	rcu_read_unlock();
}

void urs_regions_find(struct urs_regions *regions,
		      const struct urs_sampling *sampling,
		      struct task_struct *task,
		      const struct urs_user_regs *user,
		      struct urs_walk_writer *walks)
{
	regions->count = 0;
	regions->walk_size = 0;
	regions->task = task;
	regions->user = user;
	add_live_stacks(regions);
	if (user->abi != UREGSAMPLE_ABI_64)
		return;
	if (sampling->stack_op_count)
		run_program(regions, sampling->stack_ops,
			    sampling->stack_op_count, UREGSAMPLE_MAX_STEPS,
			    NULL);
	if (walks)
		run_recipe(regions, sampling, walks);
}
