// SPDX-License-Identifier: GPL-2.0
#include "unwind/analyze/analyze.h"

#include "base/map.h"
#include "base/vec.h"
#include "unwind/analyze/path.h"

#define MAX_PATHS 256
#define FUNCTION_ALIGNMENT 16
#define MAX_PROLOGUE_INSTRUCTIONS 12
#define MAX_PROLOGUES 3
#define MAX_START_UP_INSTRUCTIONS 48

struct paths {
	URS_VEC(struct urs_path) list;
};

struct search {
	const struct urs_arch *arch;
	const struct urs_bytes *code;
	u64 goal; /* the address to reach, or 0 for any return */
	bool ignores_padding; /* continues past what looks like the function's end */
	struct urs_map visited;
	struct paths certain;
	/* Paths after a call or a computed jump, which may be in another function. */
	struct paths uncertain;
};

static void postpone(struct paths *paths, const struct urs_path *path, u64 ip)
{
	if (paths->list.count == MAX_PATHS)
		return;
	*urs_vec_push(&paths->list) = *path;
	urs_vec_last(&paths->list)->ip = ip;
}

static bool has_left_frame(const struct urs_arch *arch,
			   const struct urs_path *path)
{
	struct urs_symbolic_value sp = path->regs[arch->sp];

	return !sp.loaded &&
	       (sp.base == arch->sp ? sp.offset > 0 : sp.base == arch->fp);
}

/* Whether only padding lies between @ip and the next aligned function. */
static bool ends_function(const struct search *search, u64 ip)
{
	struct urs_instruction instruction;
	u64 end = ip;

	while (!search->ignores_padding && end % FUNCTION_ALIGNMENT) {
		urs_decode(search->arch, search->code, end, &instruction);
		if (!instruction.is_padding)
			return false;
		end += instruction.size;
	}
	return end != ip;
}

/* Follows one path to its end. True if that gives a row. */
static bool follow(struct search *search, struct urs_path *path,
		   struct urs_row *row)
{
	const struct urs_arch *arch = search->arch;
	struct urs_instruction instruction;

	while (search->visited.count < URS_ANALYZE_MAX_INSTRUCTIONS &&
	       !urs_map_get(&search->visited, path->ip)) {
		if (search->goal && path->ip == search->goal)
			return urs_path_row_from_entry(arch, path, row);
		urs_map_set(&search->visited, path->ip, 1);
		urs_decode(arch, search->code, path->ip, &instruction);
		urs_path_apply(path, &instruction);
		switch (instruction.flow) {
		case URS_FLOW_NEXT:
			break;
		case URS_FLOW_BRANCH:
			postpone(&search->certain, path, instruction.target);
			break;
		case URS_FLOW_JUMP:
			path->ip = instruction.target;
			break;
		case URS_FLOW_CALL:
			urs_path_skip_call(arch, path);
			if (path->ip == search->goal ||
			    !ends_function(search, path->ip))
				postpone(&search->uncertain, path, path->ip);
			return false;
		case URS_FLOW_COMPUTED:
			if (!search->goal && has_left_frame(arch, path))
				return urs_path_row_at_return(arch, path, row);
			/* One of a switch's cases, which share the frame. */
			postpone(&search->uncertain, path, path->ip);
			return false;
		case URS_FLOW_RETURN:
			return !search->goal &&
			       urs_path_row_at_return(arch, path, row);
		default:
			return false;
		}
	}
	return false;
}

static bool take_path(struct search *search, struct urs_path *path)
{
	struct paths *paths = search->certain.list.count ? &search->certain :
							   &search->uncertain;

	if (!paths->list.count)
		return false;
	*path = paths->list.items[--paths->list.count];
	return true;
}

static bool explore(struct search search, struct urs_path *path,
		    struct urs_row *row)
{
	bool found;

	do {
		found = follow(&search, path, row);
	} while (!found && take_path(&search, path));

	urs_map_free(&search.visited);
	urs_vec_free(&search.certain.list);
	urs_vec_free(&search.uncertain.list);
	return found;
}

/* Whether the code at @entry allocates stack space before its first branch. */
static bool has_prologue(const struct urs_arch *arch,
			 const struct urs_bytes *code, u64 entry)
{
	struct urs_instruction instruction;
	struct urs_path path;

	urs_path_init(&path, entry);
	for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS; i++) {
		urs_decode(arch, code, path.ip, &instruction);
		if (instruction.flow != URS_FLOW_NEXT)
			break;
		urs_path_apply(&path, &instruction);
		if (path.regs[arch->sp].base != arch->sp ||
		    path.regs[arch->sp].offset < 0)
			return true;
	}
	return false;
}

/* Whether @entry comes after padding, or after a jump, call or return. */
static bool follows_end(const struct urs_arch *arch,
			const struct urs_bytes *code, u64 entry)
{
	struct urs_instruction last;

	for (u64 size = 1; size < FUNCTION_ALIGNMENT; size++) {
		urs_decode(arch, code, entry - size, &last);
		if (last.size == size &&
		    (last.is_padding || (last.flow != URS_FLOW_NEXT &&
					 last.flow != URS_FLOW_BRANCH)))
			return true;
	}
	return entry == code->address;
}

/* For a function that never returns: searches backwards for its entry. */
static bool analyze_from_entry(const struct urs_arch *arch,
			       const struct urs_bytes *code, u64 ip,
			       bool after_call, struct urs_row *row)
{
	u64 step = arch->entry_alignment;
	u64 entry = (ip - after_call) & -step;
	struct urs_path path;

	for (int tries = 0;
	     tries < MAX_PROLOGUES && ip - entry < URS_ANALYZE_MAX_LOOK_BACK;
	     entry -= step) {
		if (!has_prologue(arch, code, entry) ||
		    !follows_end(arch, code, entry))
			continue;
		urs_path_init(&path, entry);
		if (explore((struct search){ arch, code, ip }, &path, row))
			return true;
		tries++;
	}
	return false;
}

static bool analyze_to_return(struct search search, u64 ip, bool after_call,
			      struct urs_row *row)
{
	struct urs_path path;

	if (after_call && ends_function(&search, ip))
		return false;
	urs_path_init(&path, ip);
	if (after_call)
		urs_path_skip_call(search.arch, &path);
	return explore(search, &path, row);
}

bool urs_analyze_row(const struct urs_arch *arch, const struct urs_bytes *code,
		     u64 ip, bool after_call, struct urs_row *row)
{
	struct search strict = { arch, code },
		      lenient = { arch, code, .ignores_padding = true };

	/* Padding after a call may also be there to align a loop. */
	return analyze_to_return(strict, ip, after_call, row) ||
	       analyze_from_entry(arch, code, ip, after_call, row) ||
	       analyze_to_return(lenient, ip, after_call, row);
}

/*
 * Start-up code runs straight through, and makes a call. The entry of a
 * library is often just the first of its ordinary functions.
 */
bool urs_analyze_is_start_up(const struct urs_arch *arch,
			     const struct urs_bytes *code, u64 entry,
			     u64 address)
{
	struct urs_instruction instruction = {};
	bool has_called = false;
	u64 end = entry;

	for (int i = 0; i < MAX_START_UP_INSTRUCTIONS; i++) {
		bool after_call = instruction.flow == URS_FLOW_CALL;

		if (after_call && instruction.target == end)
			break;
		urs_decode(arch, code, end, &instruction);
		if (after_call && instruction.is_padding)
			break;
		if (instruction.flow == URS_FLOW_RETURN ||
		    instruction.flow == URS_FLOW_BRANCH)
			return false;
		end += instruction.size;
		if (instruction.flow == URS_FLOW_CALL)
			has_called = true;
		else if (instruction.flow != URS_FLOW_NEXT)
			break;
	}
	return has_called && address >= entry && address < end;
}
