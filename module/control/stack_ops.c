// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "arch/arch.h"
#include "base/error.h"
#include "control/stack_ops.h"

#define VARIABLE (UREGSAMPLE_STACK_VARIABLES - 1)

/* The highest value of each field of an operation; 0 for one that is unused. */
static const struct operands {
	u8 x, a, b;
	bool has_offset;
} operands[] = {
	[UREGSAMPLE_OP_REGISTER] = { VARIABLE, URS_MAX_REGS - 1, 0, false },
	[UREGSAMPLE_OP_THREAD_POINTER] = { VARIABLE, 0, 0, false },
	[UREGSAMPLE_OP_LOAD] = { VARIABLE, VARIABLE, 0, true },
	[UREGSAMPLE_OP_ADD] = { VARIABLE, VARIABLE, 0, true },
	[UREGSAMPLE_OP_BELOW] = { 0, VARIABLE, VARIABLE, false },
	[UREGSAMPLE_OP_EQUAL] = { 0, VARIABLE, VARIABLE, false },
	[UREGSAMPLE_OP_STACK] = { VARIABLE, VARIABLE, VARIABLE, false },
	[UREGSAMPLE_OP_DATA] = { 0, VARIABLE, 0, true },
};

static bool has_valid_operands(const struct uregsample_stack_op *op)
{
	const struct operands *most;

	if (op->code >= ARRAY_SIZE(operands))
		return false;
	most = &operands[array_index_nospec(op->code, ARRAY_SIZE(operands))];
	if (op->x > most->x || op->a > most->a || op->b > most->b ||
	    (op->offset && !most->has_offset))
		return false;
	return op->code != UREGSAMPLE_OP_DATA ||
	       (op->offset > 0 && op->offset <= UREGSAMPLE_MAX_DATA_SIZE &&
		op->offset % sizeof(u64) == 0);
}

static int check_ops(const struct uregsample_stack_op *ops, unsigned int count,
		     struct uregsample_error *error)
{
	unsigned int i;

	for (i = 0; i < count; i++) {
		const struct uregsample_stack_op *op = &ops[i];
		bool cannot_fail = op->code == UREGSAMPLE_OP_THREAD_POINTER ||
				   op->code == UREGSAMPLE_OP_ADD;

		if (!has_valid_operands(op))
			return urs_refuse(
				error, -EINVAL,
				"stack_ops: operation %u has a bad code or operand",
				i);
		if (cannot_fail && !op->on_failure)
			continue;
		if (op->on_failure <= i || op->on_failure > count)
			return urs_refuse(
				error, -EINVAL,
				"stack_ops: on_failure of operation %u is not from %u to %u",
				i, i + 1, count);
	}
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
	ops = memdup_user(u64_to_user_ptr(config->stack_ops),
			  count * sizeof(*ops));
	if (PTR_ERR_OR_ZERO(ops) == -EFAULT)
		return urs_refuse(error, -EFAULT, "stack_ops: bad address");
	if (IS_ERR(ops))
		return PTR_ERR(ops);
	sampling->stack_ops = ops;
	sampling->stack_op_count = count;
	return check_ops(ops, count, error);
}

void urs_stack_ops_free(struct urs_sampling *sampling)
{
	kfree(sampling->stack_ops);
	sampling->stack_ops = NULL;
	sampling->stack_op_count = 0;
}
