// SPDX-License-Identifier: GPL-2.0
/* Unwind rows for Go code. */
#include "runtimes/go/rows.h"

#include "base/text.h"
#include "runtimes/go/layout.h"
#include "unwind/analyze/analyze.h"

/* What a signal handler pushes for a call that it fakes, if there is a link register. */
#define FAKED_CALL_SIZE 16

bool urs_go_is_named(const struct urs_go_function *function, const char *name)
{
	return urs_text_starts_with(function->name, "runtime.") &&
	       !strcmp(function->name + strlen("runtime."), name);
}

void urs_go_set_frame(const struct urs_arch *arch, s32 size,
		      struct urs_row *row)
{
	const struct urs_go_machine *machine = urs_go_machine(arch->machine);

	urs_row_init(row, URS_ROW_RULES);
	if (arch->link != URS_NO_REG) {
		row->return_reg = arch->link;
		row->cfa = urs_rule_register(arch->sp, size);
		if (size)
			urs_row_set(row, arch->link, URS_RULE_SAVED, -size);
		return;
	}
	row->return_reg = arch->ip;
	row->cfa = urs_rule_register(arch->sp, size + arch->word_size);
	urs_row_set(row, arch->ip, URS_RULE_SAVED, -arch->word_size);
	if (size && machine && machine->saves_fp)
		urs_row_set(row, arch->fp, URS_RULE_SAVED,
			    -2 * arch->word_size);
}

/* A signal handler fakes a call, to preempt a goroutine or to make it panic. */
static void set_faked_call(const struct urs_arch *arch, s32 size,
			   struct urs_row *row)
{
	row->is_signal_frame = true;
	if (arch->link == URS_NO_REG)
		return;
	/* It has also pushed the link register. */
	row->return_reg = arch->ip;
	row->cfa.value += FAKED_CALL_SIZE;
	urs_row_set(row, arch->link, URS_RULE_SAVED, -FAKED_CALL_SIZE);
	urs_row_set(row, arch->ip, URS_RULE_SAVED, -FAKED_CALL_SIZE - size);
	if (!size)
		row->rules[arch->ip] = urs_rule_register(arch->link, 0);
}

static bool is_sp_based(const struct urs_arch *arch, const struct urs_row *row)
{
	return row->kind == URS_ROW_RULES && row->cfa.reg == arch->sp;
}

/* The entry is exact, and the runtime's assembly regular, so this is no guess. */
static void analyze(const struct urs_go_table *table,
		    const struct urs_go_function *function, u64 ip,
		    bool is_return, struct urs_row *row)
{
	struct urs_analysis analysis = {
		.arch = table->arch,
		.code = &table->code,
		.ip = ip,
		.after_call = is_return,
		.function = function->code,
		.prefers_sp = true,
	};
	const struct urs_go_machine *machine =
		urs_go_machine(table->arch->machine);
	struct urs_row tail;

	urs_row_init(row, URS_ROW_MISSING);
	urs_analyze_from_entry(&analysis, row);
	/*
	 * A call of the vDSO switches stacks on only one of two paths that then
	 * join, so the register that keeps the old pointer is all that holds.
	 */
	if (urs_analyze_to_return(&analysis, &tail) &&
	    ((machine && tail.cfa.reg == machine->vdso_sp &&
	      tail.cfa.kind == URS_RULE_REGISTER) ||
	     (!is_sp_based(table->arch, row) && tail.proved &&
	      is_sp_based(table->arch, &tail))))
		*row = tail;
	row->guessed = false;
	row->end = URS_END_OTHER_STACK;
}

/* In a function that sets the stack pointer, the table's sizes hold only in part. */
static void set_switching_row(const struct urs_go_table *table,
			      const struct urs_go_function *function, u64 ip,
			      bool is_return, s32 size, struct urs_row *row)
{
	analyze(table, function, ip, is_return, row);
	row->in_clone = urs_go_is_named(function, "clone");
	if (is_sp_based(table->arch, row))
		return;
	if (urs_go_is_named(function, "mcall") ||
	    urs_go_is_named(function, "clone") ||
	    !strcmp(function->name, "gogo")) {
		/* These start afresh on the other stack, and never return. */
		urs_row_init(row, URS_ROW_ROOT);
	} else if (urs_go_is_named(function, "systemstack") ||
		   urs_go_is_named(function, "cgocallback") ||
		   urs_go_is_named(function, "asmcgocall") ||
		   urs_go_is_named(function, "morestack")) {
		urs_row_init(row, URS_ROW_RUNTIME);
		row->runtime = &table->base;
		row->address = ip - is_return;
	}
}

/*
 * Assembly may grow its frame after it has saved the link register, which is
 * then no longer at the stack pointer. The table has only the frame's size.
 */
static void find_saved_link(const struct urs_go_table *table,
			    const struct urs_go_function *function, u64 ip,
			    bool is_return, struct urs_row *row)
{
	struct urs_row analyzed;

	analyze(table, function, ip, is_return, &analyzed);
	if (is_sp_based(table->arch, &analyzed) &&
	    analyzed.cfa.value == row->cfa.value)
		*row = analyzed;
}

static bool is_root(const struct urs_go_function *function)
{
	/* sigtramp is outermost for Go, but the kernel's signal frame lies above. */
	if (function->flags & URS_GO_OUTERMOST)
		return !urs_text_starts_with(function->name,
					     "runtime.sigtramp");
	/* A program's entry jumps to a root, but a library's is called. */
	return urs_text_starts_with(function->name, "_rt0_") &&
	       !strstr(function->name, "_lib");
}

bool urs_go_find_row(const struct urs_go_table *table, u64 ip, bool is_return,
		     struct urs_row *row)
{
	struct urs_go_function function;
	s32 size;

	if (!urs_go_find_function(table, ip - is_return, &function) ||
	    !urs_go_frame_size(table, &function, ip - is_return, &size))
		return false;
	if (is_root(&function)) {
		urs_row_init(row, URS_ROW_ROOT);
	} else if (!strcmp(function.name, URS_GO_ENTRY_FROM_C)) {
		/* The table does not say where it saves the registers of C. */
		analyze(table, &function, ip, is_return, row);
	} else if (function.flags & URS_GO_WRITES_SP) {
		set_switching_row(table, &function, ip, is_return, size, row);
	} else {
		urs_go_set_frame(table->arch, size, row);
		if (urs_go_is_named(&function, "asyncPreempt") ||
		    urs_go_is_named(&function, "sigpanic"))
			set_faked_call(table->arch, size, row);
		else if (size && (function.flags & URS_GO_ASSEMBLY) &&
			 table->arch->link != URS_NO_REG)
			find_saved_link(table, &function, ip, is_return, row);
	}
	return true;
}
