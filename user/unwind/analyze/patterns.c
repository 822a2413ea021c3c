// SPDX-License-Identifier: GPL-2.0
#include "unwind/analyze/patterns.h"

#include "unwind/analyze/search.h"

#define MAX_START_UP_INSTRUCTIONS 48
#define MAX_EXIT_INSTRUCTIONS 16
#define MAX_EMPTY_INSTRUCTIONS 4
#define MAX_REACH_INSTRUCTIONS 1024
#define MAX_UNWINDER_SIZE (8 * KIB)

static void decode(const struct urs_analysis *analysis, u64 address,
		   struct urs_instruction *instruction)
{
	urs_decode(analysis->arch, analysis->code, address, instruction);
}

/*
 * Start-up code runs straight through, and makes a call. The entry of a
 * library is often just the first of its ordinary functions, which return with
 * the stack pointer that they came with.
 */
bool urs_code_is_start_up(const struct urs_analysis *analysis, u64 entry)
{
	u64 address = analysis->ip - analysis->after_call;
	struct urs_instruction instruction = {};
	bool has_called = false, contains = false;
	struct urs_path path;
	s32 change;

	urs_path_init(&path, analysis->arch, entry);
	for (int i = 0; i < MAX_START_UP_INSTRUCTIONS; i++) {
		bool after_call = instruction.flow == URS_FLOW_CALL;

		if (after_call && instruction.target == path.ip)
			break;
		decode(analysis, path.ip, &instruction);
		if (after_call && instruction.is_padding)
			break;
		contains = contains || address - path.ip < instruction.size;
		urs_path_apply(&path, &instruction);
		if (instruction.flow == URS_FLOW_BRANCH ||
		    ((instruction.flow == URS_FLOW_RETURN ||
		      instruction.flow == URS_FLOW_TAIL_CALL) &&
		     urs_path_sp_change(&path, &change)))
			return false;
		/* With no frame, a call overwrites the only return address. */
		if (instruction.flow == URS_FLOW_CALL && contains &&
		    analysis->arch->link != URS_NO_REG &&
		    urs_path_sp_change(&path, &change) && !change)
			return true;
		if (instruction.flow == URS_FLOW_CALL)
			has_called = true;
		else if (instruction.flow == URS_FLOW_JUMP && !has_called)
			path.ip = instruction.target;
		else if (instruction.flow != URS_FLOW_NEXT)
			break;
	}
	return has_called && contains;
}

bool urs_code_starts_coroutine(const struct urs_analysis *analysis)
{
	struct urs_instruction instruction = {};
	struct urs_path path;
	struct urs_row row;
	s32 change;

	if (!analysis->after_call || !analysis->function.start)
		return false;
	urs_path_init(&path, analysis->arch, analysis->function.start);
	for (int i = 0;
	     i < MAX_EXIT_INSTRUCTIONS && instruction.flow == URS_FLOW_NEXT;
	     i++) {
		decode(analysis, path.ip, &instruction);
		urs_path_apply(&path, &instruction);
	}
	return instruction.flow == URS_FLOW_CALL && !instruction.target &&
	       path.ip == analysis->ip && urs_path_sp_change(&path, &change) &&
	       change >= 0 && !urs_analyze_to_return(analysis, &row);
}

bool urs_code_never_returns(const struct urs_analysis *analysis)
{
	struct urs_instruction instruction = {};
	u64 address = analysis->ip;
	struct urs_row row;

	for (int i = 0;
	     i < MAX_EXIT_INSTRUCTIONS && (instruction.flow == URS_FLOW_NEXT ||
					   instruction.flow == URS_FLOW_BRANCH);
	     i++) {
		decode(analysis, address, &instruction);
		address += instruction.size;
	}
	return instruction.flow == URS_FLOW_CALL &&
	       !urs_analyze_to_return(analysis, &row);
}

static bool is_empty_function(const struct urs_analysis *analysis, u64 address)
{
	struct urs_instruction instruction;

	for (int i = 0; i < MAX_EMPTY_INSTRUCTIONS; i++) {
		decode(analysis, address, &instruction);
		if (instruction.flow != URS_FLOW_NEXT ||
		    instruction.nr_effects || instruction.clobbered)
			break;
		address += instruction.size;
	}
	return instruction.flow == URS_FLOW_RETURN;
}

/*
 * libgcc makes one call that overwrites the registers, then calls an empty
 * function for debuggers to stop at, and then jumps to the handler.
 */
bool urs_code_installs_handler(const struct urs_analysis *analysis)
{
	struct urs_range function = analysis->function;
	struct urs_instruction instruction;
	u64 after_last_call = 0, start = 0;

	if (function.end - function.start > MAX_UNWINDER_SIZE)
		return false;
	for (u64 address = function.start; address < function.end;
	     address += instruction.size) {
		decode(analysis, address, &instruction);
		if (!instruction.size)
			return false;
		if (start && start <= analysis->ip && analysis->ip <= address)
			return true;
		if (instruction.flow == URS_FLOW_CALL) {
			if (instruction.target &&
			    is_empty_function(analysis, instruction.target))
				start = after_last_call;
			after_last_call = address + instruction.size;
		} else if (instruction.flow == URS_FLOW_RETURN ||
			   instruction.flow == URS_FLOW_COMPUTED ||
			   (instruction.flow == URS_FLOW_JUMP &&
			    instruction.target < start)) {
			start = 0;
		}
	}
	return false;
}

static bool note_exit(struct urs_path *path, enum urs_flow flow, void *data)
{
	struct urs_reach *reach = data;
	s32 change;

	if (flow == URS_FLOW_TAIL_CALL) {
		reach->calls_other_file = true;
	} else if (flow != URS_FLOW_RETURN) {
		reach->jumps_anywhere = true;
		if (!urs_path_sp_change(path, &change) || change > 0)
			change = 0;
		reach->min_frame_size =
			urs_min(reach->min_frame_size, (u32)-change);
	}
	return false;
}

void urs_code_reach(const struct urs_analysis *analysis,
		    struct urs_reach *reach)
{
	struct urs_search search = {
		.code = analysis->code,
		.max_instructions = MAX_REACH_INSTRUCTIONS,
		.function_end = analysis->function.end,
		.at_exit = note_exit,
		.data = reach,
	};
	struct urs_path path;

	*reach = (struct urs_reach){ .min_frame_size = UINT32_MAX };
	urs_path_init(&path, analysis->arch, analysis->ip);
	urs_search_run(&search, &path);
	reach->code = search.covered;
	if (search.gave_up) {
		reach->jumps_anywhere = true;
		reach->min_frame_size = 0;
	}
}
