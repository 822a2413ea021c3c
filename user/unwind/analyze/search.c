// SPDX-License-Identifier: GPL-2.0
#include "unwind/analyze/search.h"

#include "base/map.h"
#include "base/vec.h"

#define MAX_PENDING_PATHS 1024

struct paths {
	URS_VEC(struct urs_path) list;
};

struct worklist {
	struct urs_search *search;
	struct urs_map visited;
	struct paths certain;
	/* Paths after a call or a computed jump, which may be in another function. */
	struct paths uncertain;
};

static void postpone(struct worklist *work, struct paths *paths,
		     const struct urs_path *path)
{
	if (urs_map_get(&work->visited, path->ip))
		return;
	if (paths->list.count < MAX_PENDING_PATHS)
		*urs_vec_push(&paths->list) = *path;
	else
		work->search->gave_up = true;
}

bool urs_search_may_continue(const struct urs_search *search,
			     const struct urs_path *path)
{
	struct urs_instruction instruction;
	u64 end = path->ip;

	if (search->function_end)
		return path->ip != search->function_end;
	/* Padding up to an aligned address suggests that a function starts there. */
	while (!search->ignores_padding && end % URS_FUNCTION_ALIGNMENT) {
		urs_decode(path->arch, search->code, end, &instruction);
		if (!instruction.is_padding)
			return true;
		end += instruction.size;
	}
	return end == path->ip;
}

/* Heading for the goal, or forwards, skips the loops of a large function. */
static void branch(struct worklist *work, struct urs_path *path, u64 target)
{
	u64 goal = work->search->goal, next = path->ip;
	bool takes = goal ? target <= goal && (target > next || next > goal) :
			    target > next;

	path->ip = takes ? next : target;
	postpone(work, &work->certain, path);
	path->ip = takes ? target : next;
}

static bool visit(struct worklist *work, u64 ip)
{
	struct urs_search *search = work->search;

	if (urs_map_get(&work->visited, ip))
		return false;
	if (work->visited.count >= search->max_instructions) {
		search->gave_up = true;
		return false;
	}
	urs_map_set(&work->visited, ip, 1);
	search->covered.start = urs_min(search->covered.start, ip);
	search->covered.end = urs_max(search->covered.end, ip + 1);
	return true;
}

static bool leave(struct urs_search *search, struct urs_path *path,
		  enum urs_flow flow)
{
	return search->at_exit && search->at_exit(path, flow, search->data);
}

/* Follows one path to its end. True if that ends the search. */
static bool follow(struct worklist *work, struct urs_path *path)
{
	struct urs_search *search = work->search;
	struct urs_instruction instruction;

	while (!search->goal || path->ip != search->goal) {
		if (!visit(work, path->ip))
			return false;
		urs_decode(path->arch, search->code, path->ip, &instruction);
		urs_path_apply(path, &instruction);
		switch (instruction.flow) {
		case URS_FLOW_NEXT:
			break;
		case URS_FLOW_BRANCH:
			branch(work, path, instruction.target);
			break;
		case URS_FLOW_JUMP:
			path->ip = instruction.target;
			break;
		case URS_FLOW_CALL:
			urs_path_skip_call(path);
			if (path->ip == search->goal ||
			    urs_search_may_continue(search, path))
				postpone(work, &work->uncertain, path);
			return false;
		case URS_FLOW_COMPUTED:
			path->is_uncertain = true;
			if (leave(search, path, instruction.flow))
				return true;
			/* One of a switch's cases, which share the frame. */
			if (path->ip != search->function_end)
				postpone(work, &work->uncertain, path);
			return false;
		case URS_FLOW_STOP:
			return false;
		default:
			return leave(search, path, instruction.flow);
		}
	}
	return true;
}

static bool take_path(struct worklist *work, struct urs_path *path)
{
	struct paths *paths = work->certain.list.count ? &work->certain :
							 &work->uncertain;

	if (!paths->list.count)
		return false;
	*path = paths->list.items[--paths->list.count];
	return true;
}

bool urs_search_run(struct urs_search *search, struct urs_path *path)
{
	struct worklist work = { search };
	bool found;

	search->covered = (struct urs_range){ path->ip, path->ip };
	do {
		found = follow(&work, path);
	} while (!found && take_path(&work, path));

	urs_map_free(&work.visited);
	urs_vec_free(&work.certain.list);
	urs_vec_free(&work.uncertain.list);
	return found;
}
