// SPDX-License-Identifier: GPL-2.0
#include "unwind/unwind.h"

#include <errno.h>

#include "base/error.h"
#include "unwind/libunwind_engine.h"
#include "unwind/walk/walk.h"

/* Only the first differences are printed, but all are counted. */
#define MAX_REPORTS 10

struct urs_unwinder {
	enum urs_engine engine;
	struct urs_walker walker;
	struct urs_walker *without_reuse; /* for URS_ENGINE_CHECK */
	struct urs_libunwind *libunwind;
	struct urs_frame_list libunwind_frames;
	struct urs_check_counts counts;
};

int urs_engine_parse(const char *text, enum urs_engine *engine)
{
	static const char *const names[] = {
		[URS_ENGINE_FAST] = "fast",
		[URS_ENGINE_LIBUNWIND] = "libunwind",
		[URS_ENGINE_CHECK] = "check",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(text, names[i])) {
			*engine = i;
			return 0;
		}
	}
	return urs_fail(-EINVAL,
			"'%s' is not an unwinder: use fast, libunwind or check",
			text);
}

struct urs_unwinder *urs_unwinder_new(enum urs_engine engine,
				      const struct urs_runtime *const *runtimes)
{
	struct urs_unwinder *unwinder = urs_new(struct urs_unwinder);

	unwinder->engine = engine;
	unwinder->walker.cache.runtimes = runtimes;
	if (engine != URS_ENGINE_FAST)
		unwinder->libunwind = urs_libunwind_new();
	if (engine == URS_ENGINE_CHECK) {
		unwinder->without_reuse = urs_new(struct urs_walker);
		unwinder->without_reuse->cache.runtimes = runtimes;
		unwinder->without_reuse->reuse.disabled = true;
	}
	return unwinder;
}

void urs_unwinder_free(struct urs_unwinder *unwinder)
{
	if (!unwinder)
		return;
	urs_walker_free(&unwinder->walker);
	if (unwinder->without_reuse)
		urs_walker_free(unwinder->without_reuse);
	free(unwinder->without_reuse);
	urs_libunwind_free(unwinder->libunwind);
	urs_vec_free(&unwinder->libunwind_frames.list);
	free(unwinder);
}

void urs_unwinder_set_stepper(struct urs_unwinder *unwinder,
			      struct urs_stepper *stepper)
{
	unwinder->walker.stepper = stepper;
}

static struct urs_backtrace backtrace_of(const struct urs_frame_list *frames,
					 enum urs_end end)
{
	return (struct urs_backtrace){ frames->list.items, frames->list.count,
				       end };
}

static struct urs_backtrace run_libunwind(struct urs_unwinder *unwinder,
					  const struct urs_space *space,
					  const struct urs_user_state *state)
{
	struct urs_frame_list *frames = &unwinder->libunwind_frames;
	enum urs_end end =
		urs_libunwind_walk(unwinder->libunwind, space, state, frames);

	return backtrace_of(frames, end);
}

static char *describe_frame(const struct urs_space *space,
			    const struct urs_backtrace *backtrace, u32 index)
{
	const struct urs_mapping *mapping;
	const struct urs_frame *frame;

	if (index == backtrace->count)
		return urs_strdup("the root");
	frame = &backtrace->frames[index];
	mapping = &space->mappings[frame->mapping];
	if (!mapping->object)
		return urs_format("%#llx", frame->ip);
	return urs_format("%s+%#llx", urs_object_path(mapping->object),
			  urs_mapping_offset(mapping, frame->ip));
}

static void report_difference(const struct urs_space *space,
			      const struct urs_backtrace *ours,
			      const struct urs_backtrace *theirs, u32 index)
{
	urs_autofree char *callee = describe_frame(space, ours, index - 1);
	urs_autofree char *fast = describe_frame(space, ours, index);
	urs_autofree char *other = describe_frame(space, theirs, index);

	urs_warn(
		"the unwinders differ at frame %u, after %s: fast has %s, libunwind %s",
		index, callee, fast, other);
}

/* A runtime's stepper has state, and cannot be asked twice. */
static bool reuse_changes(struct urs_unwinder *unwinder,
			  const struct urs_space *space,
			  const struct urs_user_state *state,
			  const struct urs_backtrace *ours)
{
	struct urs_walker *walker = unwinder->without_reuse;

	return !unwinder->walker.stepper &&
	       (urs_walk(walker, space, state) != ours->end ||
		walker->frames.list.count != ours->count ||
		(ours->count &&
		 memcmp(walker->frames.list.items, ours->frames,
			ours->count * sizeof(*ours->frames)) != 0));
}

static void check(struct urs_unwinder *unwinder, const struct urs_space *space,
		  const struct urs_user_state *state,
		  const struct urs_backtrace *ours)
{
	struct urs_backtrace theirs = run_libunwind(unwinder, space, state);
	u32 shared = urs_min(ours->count, theirs.count), same = 1;

	if (reuse_changes(unwinder, space, state, ours)) {
		unwinder->counts.compared++;
		if (++unwinder->counts.different <= MAX_REPORTS)
			urs_warn(
				"reusing the last sample's frames has changed a stack");
		return;
	}
	if (ours->end != URS_END_ROOT || theirs.end != URS_END_ROOT)
		return;
	unwinder->counts.compared++;
	while (same < shared && ours->frames[same].ip == theirs.frames[same].ip)
		same++;
	if (same == ours->count && same == theirs.count)
		return;
	if (++unwinder->counts.different <= MAX_REPORTS)
		report_difference(space, ours, &theirs, same);
}

void urs_unwind(struct urs_unwinder *unwinder, const struct urs_space *space,
		const struct urs_user_state *state,
		struct urs_backtrace *backtrace)
{
	enum urs_end end;

	if (unwinder->engine == URS_ENGINE_LIBUNWIND) {
		*backtrace = run_libunwind(unwinder, space, state);
		return;
	}
	end = urs_walk(&unwinder->walker, space, state);
	*backtrace = backtrace_of(&unwinder->walker.frames, end);
	if (unwinder->engine == URS_ENGINE_CHECK)
		check(unwinder, space, state, backtrace);
}

struct urs_check_counts
urs_unwinder_check_counts(const struct urs_unwinder *unwinder)
{
	return unwinder->counts;
}
