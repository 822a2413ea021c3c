// SPDX-License-Identifier: GPL-2.0
#include "unwind/analyze/analyze.h"

#include "unwind/analyze/path_row.h"
#include "unwind/analyze/search.h"

#define MAX_PROLOGUE_INSTRUCTIONS 12
#define MAX_PROLOGUES 3

static bool has_left_frame(const struct urs_path *path)
{
	const struct urs_arch *arch = path->arch;
	s32 change;

	if (urs_path_sp_change(path, &change))
		return change > 0;
	return urs_value_distance(path->regs[arch->sp],
				  urs_initial_value(arch->fp), &change);
}

static bool make_row_at_exit(struct urs_path *path, enum urs_flow flow,
			     void *data)
{
	struct urs_row *row = data;

	if ((flow == URS_FLOW_COMPUTED && !has_left_frame(path)) ||
	    !urs_path_row_at_return(path, row))
		return false;
	row->proved = !path->is_uncertain && flow != URS_FLOW_POINTER_JUMP;
	return true;
}

static bool find_return(const struct urs_analysis *analysis,
			bool ignores_padding, struct urs_row *row)
{
	struct urs_search search = {
		.code = analysis->code,
		.max_instructions = URS_ANALYZE_MAX_INSTRUCTIONS,
		.function_end = analysis->function.end,
		.ignores_padding = ignores_padding,
		.at_exit = make_row_at_exit,
		.data = row,
	};
	struct urs_path path;

	urs_path_init(&path, analysis->arch, analysis->ip);
	if (analysis->after_call) {
		if (!urs_search_may_continue(&search, &path))
			return false;
		urs_path_skip_call(&path);
	}
	return urs_search_run(&search, &path);
}

bool urs_analyze_to_return(const struct urs_analysis *analysis,
			   struct urs_row *row)
{
	return find_return(analysis, false, row);
}

static bool find_path_from(const struct urs_analysis *analysis, u64 entry,
			   struct urs_path *path)
{
	struct urs_search search = {
		.code = analysis->code,
		.max_instructions = URS_ANALYZE_MAX_INSTRUCTIONS,
		.goal = analysis->ip,
		.function_end = analysis->function.end,
	};

	urs_path_init(path, analysis->arch, entry);
	return urs_search_run(&search, path);
}

bool urs_analyze_from_entry(const struct urs_analysis *analysis,
			    struct urs_row *row)
{
	struct urs_path path;
	struct urs_row found;

	if (!find_path_from(analysis, analysis->function.start, &path) ||
	    !urs_path_row_from_entry(&path, analysis->prefers_sp, &found))
		return false;
	*row = found;
	return true;
}

/* Whether the code at @entry allocates stack space before its first branch. */
static bool has_prologue(const struct urs_analysis *analysis, u64 entry)
{
	struct urs_instruction instruction;
	struct urs_path path;
	s32 change;

	urs_path_init(&path, analysis->arch, entry);
	for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS; i++) {
		urs_decode(analysis->arch, analysis->code, path.ip,
			   &instruction);
		if (instruction.flow != URS_FLOW_NEXT)
			break;
		urs_path_apply(&path, &instruction);
		if (!urs_path_sp_change(&path, &change) || change < 0)
			return true;
	}
	return false;
}

/* Whether @entry comes after padding, or after a jump, call or return. */
static bool follows_end(const struct urs_analysis *analysis, u64 entry)
{
	struct urs_instruction last;

	for (u64 size = 1; size < URS_FUNCTION_ALIGNMENT; size++) {
		urs_decode(analysis->arch, analysis->code, entry - size, &last);
		if (last.size == size &&
		    (last.is_padding || (last.flow != URS_FLOW_NEXT &&
					 last.flow != URS_FLOW_BRANCH)))
			return true;
	}
	return entry == analysis->code->address;
}

/* Without a symbol, looks backwards for what may be the function's entry. */
static bool find_entry_path(const struct urs_analysis *analysis,
			    struct urs_path *path)
{
	u64 step = analysis->arch->entry_alignment, ip = analysis->ip;
	u64 entry = (ip - analysis->after_call) & -step;

	if (analysis->function.start)
		return find_path_from(analysis, analysis->function.start, path);
	for (int tries = 0;
	     tries < MAX_PROLOGUES && ip - entry < URS_ANALYZE_MAX_LOOK_BACK;
	     entry -= step) {
		if (!has_prologue(analysis, entry) ||
		    !follows_end(analysis, entry))
			continue;
		if (find_path_from(analysis, entry, path))
			return true;
		tries++;
	}
	return false;
}

bool urs_analyze_row(const struct urs_analysis *analysis, struct urs_row *row)
{
	bool returns = find_return(analysis, false, row);
	bool has_symbol = analysis->function.start;
	struct urs_row from_entry;
	struct urs_path path;

	if (returns && row->proved && !has_symbol)
		return true;
	/* Padding after a call may also be there to align a loop. */
	if (!find_entry_path(analysis, &path) ||
	    !urs_path_row_from_entry(&path, analysis->prefers_sp, &from_entry))
		return returns ||
		       (!has_symbol && find_return(analysis, true, row));

	if (returns && urs_path_confirms_row(&path, row)) {
		row->proved = true;
		return true;
	}
	/* They differ if the code switches stacks, or one path is not a real one. */
	if (!returns || (has_symbol && !(row->proved && path.is_uncertain)))
		*row = from_entry;
	row->proved = false;
	return true;
}
