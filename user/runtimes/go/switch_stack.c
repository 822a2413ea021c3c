// SPDX-License-Identifier: GPL-2.0
/* The steps between a goroutine's stack and that of its thread, g0. */
#include "runtimes/go/switch_stack.h"

#include "runtimes/go/layout.h"
#include "runtimes/go/rows.h"

/* A saved pc in this function marks a stack pointer that was saved to leave for g0. */
#define LEFT_GOROUTINE "runtime.systemstack_switch"

/* Where the goroutine left its own stack. */
struct goroutine {
	u64 sp;
	u64 pc;
	u64 link;
};

static u64 word_at(const struct urs_window *window, u64 offset)
{
	u64 word;

	memcpy(&word, window->bytes + offset, sizeof(word));
	return word;
}

/* The stack program has copied the start of its g, which points to itself. */
static bool find_goroutine(const struct urs_user_state *state,
			   struct goroutine *goroutine)
{
	for (u32 i = 0; i < state->nr_windows; i++) {
		const struct urs_window *g = &state->windows[i];

		if (g->size != GO_G_COPIED_SIZE || g->nr_holes ||
		    word_at(g, GO_G_SCHED_G) != g->start)
			continue;
		goroutine->sp = word_at(g, GO_G_SCHED_SP);
		goroutine->pc = word_at(g, GO_G_SCHED_PC);
		goroutine->link = word_at(g, GO_G_SCHED_LINK_1_25) ?:
					  word_at(g, GO_G_SCHED_LINK_1_19);
		return goroutine->sp >= word_at(g, GO_G_STACK_LOW) &&
		       goroutine->sp < word_at(g, GO_G_STACK_HIGH);
	}
	return false;
}

/* The function at an address of the process, if that is in this table's file. */
static bool find_function(const struct urs_go_table *table,
			  const struct urs_runtime_step *step, u64 address,
			  struct urs_go_function *function)
{
	u64 bias = urs_frame_address(urs_vec_last(&step->frames->list)) -
		   step->address;

	return urs_go_find_function(table, address - bias, function);
}

static bool is_in(const struct urs_go_table *table,
		  const struct urs_runtime_step *step, u64 address,
		  const char *name)
{
	struct urs_go_function function;

	return find_function(table, step, address, &function) &&
	       !strcmp(function.name, name);
}

/* The outermost frame so far, besides the last, of the function @name; or NULL. */
static const struct urs_frame *find_callee(const struct urs_go_table *table,
					   const struct urs_runtime_step *step,
					   const char *name)
{
	const struct urs_frame *last = urs_vec_last(&step->frames->list);

	for (const struct urs_frame *frame = last;
	     frame-- != step->frames->list.items;)
		if (frame->mapping == last->mapping &&
		    is_in(table, step, urs_frame_address(frame), name))
			return frame;
	return NULL;
}

static void set_register(struct urs_regs *regs, u8 reg, u64 value)
{
	regs->value[reg] = value;
	regs->valid |= BIT_ULL(reg);
}

/* The caller is the function that ran out of stack, and has no frame yet. */
static void leave_morestack(const struct urs_go_table *table,
			    struct urs_runtime_step *step)
{
	const struct urs_arch *arch = table->arch;
	struct urs_regs *regs = &step->state->regs;
	struct goroutine goroutine;

	/* To preempt the goroutine, the thread lets go of it and runs the scheduler. */
	if (find_callee(table, step, "runtime.schedule") ||
	    !find_goroutine(step->state->state, &goroutine)) {
		if (find_callee(table, step, "runtime.goschedImpl") ||
		    find_callee(table, step, "runtime.preemptPark"))
			urs_row_init(&step->row, URS_ROW_ROOT);
		return;
	}
	set_register(regs, arch->sp, goroutine.sp);
	set_register(regs, arch->result, goroutine.pc);
	if (arch->link != URS_NO_REG)
		set_register(regs, arch->link, goroutine.link);
	urs_row_init(&step->row, URS_ROW_RULES);
	step->row.return_reg = arch->result;
	step->row.cfa = urs_rule_register(arch->sp, 0);
}

static bool read_word(const struct urs_runtime_step *step, u64 address,
		      u64 *word)
{
	return !urs_memory_read(step->state->state, address, sizeof(*word),
				word);
}

/* Whether the frame of @size bytes at @sp returns to the function @name. */
static bool returns_to(const struct urs_go_table *table,
		       const struct urs_runtime_step *step, u64 sp, s32 size,
		       const char *name)
{
	u64 address;

	return read_word(step,
			 sp + (table->arch->link == URS_NO_REG ? size : 0),
			 &address) &&
	       is_in(table, step, address, name);
}

/* The innermost callback's frame on g0's stack, from the stack program; or 0. */
static u64 innermost_callback(const struct urs_user_state *state)
{
	for (u32 i = 0; i < state->nr_windows; i++) {
		const struct urs_window *part = &state->windows[i];

		if (part->size == GO_G0_COPIED_SIZE && !part->nr_holes)
			return word_at(part,
				       GO_G_SCHED_SP - GO_G0_COPIED_START);
	}
	return 0;
}

/* The frames on g0's stack form a list. Takes the first that the walk has not passed. */
static bool find_callback_on_g0(const struct urs_go_table *table,
				const struct urs_runtime_step *step, s32 size,
				u64 *sp)
{
	const struct urs_go_machine *machine =
		urs_go_machine(table->arch->machine);
	const struct urs_frame *passed =
		find_callee(table, step, URS_GO_ENTRY_FROM_C);
	u64 outer;

	/* A panic takes frames off that list, and leaves the goroutine's. */
	if (!machine || find_callee(table, step, "runtime.gopanic"))
		return false;
	for (*sp = innermost_callback(step->state->state);
	     passed && *sp < passed->cfa; *sp = outer)
		if (!read_word(step, *sp + machine->outer_callback, &outer) ||
		    outer <= *sp)
			return false;
	return returns_to(table, step, *sp, size, URS_GO_ENTRY_FROM_C);
}

/*
 * cgocallback has a frame on g0's stack, which returns to C, and opens one of the
 * same size on the goroutine's. That one seems to return to where the goroutine
 * left for C, which is the way on if g0's stack was not copied.
 */
static void leave_callback(const struct urs_go_table *table,
			   struct urs_runtime_step *step, s32 size)
{
	struct urs_regs *regs = &step->state->regs;
	u64 sp = regs->value[table->arch->sp];

	urs_go_set_frame(table->arch, size, &step->row);
	if (returns_to(table, step, sp, size, URS_GO_ENTRY_FROM_C))
		return;
	if (find_callback_on_g0(table, step, size, &sp))
		set_register(regs, table->arch->sp, sp);
	else
		step->row.is_signal_frame = true;
}

/* In a callback, the goroutine left for C just above its frame of cgocallback. */
static bool find_sp_above_callback(const struct urs_go_table *table,
				   const struct urs_runtime_step *step, u64 *sp)
{
	const struct urs_frame *frame =
		find_callee(table, step, "runtime.cgocallback");
	const struct urs_frame *last = urs_vec_last(&step->frames->list);
	const struct urs_arch *arch = table->arch;
	struct urs_go_function function;
	u64 address;
	s32 size;

	if (!frame)
		return false;
	address = step->address + urs_frame_address(frame) -
		  urs_frame_address(last);
	*sp = frame == step->frames->list.items ?
		      step->state->state->regs.value[arch->sp] :
		      frame[-1].cfa;
	if (!urs_go_find_function(table, address, &function) ||
	    !urs_go_frame_size(table, &function, address, &size) ||
	    !returns_to(table, step, *sp, size, LEFT_GOROUTINE))
		return false;
	*sp += size + (arch->link == URS_NO_REG ? arch->word_size : 0);
	return true;
}

/* For systemstack and asmcgocall, whose frames are on the goroutine's stack. */
static void leave_g0(const struct urs_go_table *table,
		     struct urs_runtime_step *step, s32 size)
{
	struct goroutine goroutine;

	if (!find_sp_above_callback(table, step, &goroutine.sp) &&
	    !(find_goroutine(step->state->state, &goroutine) &&
	      is_in(table, step, goroutine.pc, LEFT_GOROUTINE)))
		return;
	set_register(&step->state->regs, table->arch->sp, goroutine.sp);
	urs_go_set_frame(table->arch, size, &step->row);
}

void urs_go_switch_stack(const struct urs_go_table *table,
			 struct urs_runtime_step *step)
{
	struct urs_go_function function;
	s32 size;

	urs_row_init(&step->row, URS_ROW_MISSING);
	step->row.end = URS_END_OTHER_STACK;
	if (!urs_go_find_function(table, step->address, &function) ||
	    !urs_go_frame_size(table, &function, step->address, &size))
		return;
	if (urs_go_is_named(&function, "morestack"))
		leave_morestack(table, step);
	else if (urs_go_is_named(&function, "cgocallback"))
		leave_callback(table, step, size);
	else
		leave_g0(table, step, size);
}
