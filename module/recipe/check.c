// SPDX-License-Identifier: GPL-2.0
#include "check.h"

#define VARIABLE (UREGSAMPLE_STACK_VARIABLES - 1)
/* The highest bit of a mask of registers. */
#define REGISTER_NUMBER 63

enum {
	HAS_OFFSET = 1,
	CAN_FAIL = 2,
	RECIPE_ONLY = 4,
	NOT_IN_RECIPE = 8,
};

/* The highest value of each field of an operation; 0 for one that is unused. */
static const struct operands {
	u8 x, a, b;
	u8 flags;
} operands[] = {
	[UREGSAMPLE_OP_REGISTER] = { VARIABLE, REGISTER_NUMBER, 0, CAN_FAIL },
	[UREGSAMPLE_OP_THREAD_POINTER] = { VARIABLE, 0, 0, 0 },
	[UREGSAMPLE_OP_LOAD] = { VARIABLE, VARIABLE, 0, HAS_OFFSET | CAN_FAIL },
	[UREGSAMPLE_OP_ADD] = { VARIABLE, VARIABLE, 0, HAS_OFFSET },
	[UREGSAMPLE_OP_BELOW] = { 0, VARIABLE, VARIABLE, CAN_FAIL },
	[UREGSAMPLE_OP_EQUAL] = { 0, VARIABLE, VARIABLE, CAN_FAIL },
	[UREGSAMPLE_OP_STACK] = { VARIABLE, VARIABLE, VARIABLE,
				  CAN_FAIL | NOT_IN_RECIPE },
	[UREGSAMPLE_OP_DATA] = { 0, VARIABLE, 0,
				 HAS_OFFSET | CAN_FAIL | NOT_IN_RECIPE },
	[UREGSAMPLE_OP_MULTIPLY_ADD] = { VARIABLE, VARIABLE, VARIABLE,
					 HAS_OFFSET },
	[UREGSAMPLE_OP_AND] = { VARIABLE, VARIABLE, 0, HAS_OFFSET },
	[UREGSAMPLE_OP_START_CODE] = { VARIABLE, 0, 0, HAS_OFFSET },
	[UREGSAMPLE_OP_HASH] = { VARIABLE, VARIABLE, VARIABLE,
				 HAS_OFFSET | CAN_FAIL | RECIPE_ONLY },
	[UREGSAMPLE_OP_EMIT] = { 0, VARIABLE, 0, HAS_OFFSET | RECIPE_ONLY },
	[UREGSAMPLE_OP_COPY] = { 0, VARIABLE, VARIABLE,
				 HAS_OFFSET | CAN_FAIL | RECIPE_ONLY },
	[UREGSAMPLE_OP_NAME] = { 0, VARIABLE, 0, CAN_FAIL | RECIPE_ONLY },
	[UREGSAMPLE_OP_END_NAME] = { 0, 0, 0, HAS_OFFSET | RECIPE_ONLY },
};

static bool has_valid_operands(const struct uregsample_stack_op *op,
			       const struct operands *most)
{
	if (op->x > most->x || op->a > most->a || op->b > most->b ||
	    (op->offset && !(most->flags & HAS_OFFSET)) ||
	    (op->size && op->code != UREGSAMPLE_OP_LOAD))
		return false;
	switch (op->code) {
	case UREGSAMPLE_OP_LOAD:
		return op->size <= 2 || op->size == 4 || op->size == 8;
	case UREGSAMPLE_OP_DATA:
		return op->offset > 0 &&
		       op->offset <= UREGSAMPLE_MAX_DATA_SIZE &&
		       op->offset % 8 == 0;
	case UREGSAMPLE_OP_END_NAME:
		return op->offset == 0 || op->offset == 1;
	default:
		return true;
	}
}

static const char *check_op(const struct uregsample_stack_op *op,
			    unsigned int index, unsigned int count,
			    bool is_recipe)
{
	const struct operands *most;

	if (op->code >= ARRAY_SIZE(operands))
		return "has an unknown code";
	most = &operands[array_index_nospec(op->code, ARRAY_SIZE(operands))];
	if (most->flags & (is_recipe ? NOT_IN_RECIPE : RECIPE_ONLY))
		return "is for the other kind of program";
	if (!has_valid_operands(op, most))
		return "has a bad operand";
	if (op->on_failure > count)
		return "has on_failure beyond the end";
	if (!is_recipe && op->on_failure <= index &&
	    (op->on_failure || (most->flags & CAN_FAIL)))
		return "does not jump forward";
	return NULL;
}

const char *urs_program_check(const struct uregsample_stack_op *ops,
			      unsigned int count, bool is_recipe,
			      unsigned int *index)
{
	for (*index = 0; *index < count; ++*index) {
		const char *fault =
			check_op(&ops[*index], *index, count, is_recipe);

		if (fault)
			return fault;
	}
	return NULL;
}
