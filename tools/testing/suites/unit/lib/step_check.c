// SPDX-License-Identifier: GPL-2.0
#include "step_check.h"

#include <libgen.h>
#include <stdio.h>

#include "base/text.h"
#include "object/content.h"
#include "runtimes/runtimes.h"
#include "unwind/unwind.h"

#define MAX_REPORTS 12
#define RED_ZONE 128
/* For so many instructions, CFI may describe the frame that a jump is for. */
#define JUMP_LENGTH 40

enum verdict {
	RIGHT,
	INCOMPLETE,
	MISGUESSED,
	WRONG
};

/* A stack that counts as wrong, unless a jump soon makes it the true one. */
struct mismatch {
	u64 step;
	enum verdict verdict;
	struct addresses callers;
	char *report;
};

struct checker {
	struct urs_unwinder *unwinder;
	struct step_counts counts;
	URS_VEC(struct mismatch) mismatches;
	/* The outermost frames of a partial run: they must never change. */
	struct addresses base;
	unsigned int reports;
	FILE *report;
};

static void print_address(FILE *out, const struct urs_space *space, u64 ip)
{
	const struct urs_mapping *mapping = urs_space_find(space, ip);
	u64 address;

	if (mapping && mapping->object &&
	    urs_object_to_address(mapping->object,
				  urs_mapping_offset(mapping, ip), &address))
		fprintf(out, " %s+%#llx",
			urs_text_basename(urs_object_path(mapping->object)),
			address);
	else
		fprintf(out, " %#llx", ip);
}

static char *describe(const char *view, const struct stop *stop,
		      const struct urs_backtrace *found)
{
	char *text;
	size_t size;
	FILE *out = urs_need(open_memstream(&text, &size));

	fprintf(out, "# %s:\n#   true:", view);
	urs_vec_for_each(ip, &stop->truth.list)
		print_address(out, stop->space, *ip);
	fprintf(out, "%s\n#  found:", stop->is_partial ? " ..." : "");
	for (u32 i = 0; i < found->count; i++) {
		print_address(out, stop->space, found->frames[i].ip);
		fputs(found->frames[i].flags & URS_FRAME_GUESSED ? "?" : "",
		      out);
	}
	fprintf(out, " (%s)\n", urs_end_describe(found->end)->name);
	fclose(out);
	return text;
}

/* What lies beyond a partial truth must be a tail of the first stack seen. */
static bool continues_as_base(const struct checker *checker,
			      const struct urs_backtrace *found, size_t known)
{
	size_t extra = found->count - known, size = checker->base.list.count;

	if (extra >= size)
		return false;
	for (size_t i = 0; i < extra; i++)
		if (found->frames[known + i].ip !=
		    checker->base.list.items[size - extra + i])
			return false;
	return extra;
}

static enum verdict compare_with_truth(const struct checker *checker,
				       const struct stop *stop,
				       const struct urs_backtrace *found)
{
	size_t known = stop->truth.list.count;

	for (size_t i = 0; i < found->count; i++) {
		if (i < known ?
			    found->frames[i].ip == stop->truth.list.items[i] :
			    stop->is_partial)
			continue;
		return found->frames[i].flags & URS_FRAME_GUESSED ? MISGUESSED :
								    WRONG;
	}
	if (found->end != URS_END_ROOT)
		return INCOMPLETE;
	if (found->count < known ||
	    (stop->is_partial && !continues_as_base(checker, found, known)))
		return WRONG;
	return RIGHT;
}

static void count_mismatch(struct checker *checker,
			   const struct mismatch *mismatch)
{
	checker->counts.wrong += mismatch->verdict == WRONG;
	checker->counts.misguessed += mismatch->verdict == MISGUESSED;
	checker->counts.incomplete += mismatch->verdict == INCOMPLETE;
	/* A wrong frame is shown even after many lesser faults. */
	if (checker->reports++ < MAX_REPORTS ||
	    (mismatch->verdict == WRONG && checker->counts.wrong < MAX_REPORTS))
		fputs(mismatch->report, checker->report);
}

static bool matches_after_jump(const struct mismatch *mismatch,
			       const struct stop *stop)
{
	size_t count =
		urs_min(stop->truth.list.count, mismatch->callers.list.count);

	return stop->has_jumped && count &&
	       !memcmp(mismatch->callers.list.items, stop->truth.list.items,
		       count * sizeof(u64));
}

/* With no @stop, the run is over. */
static void resolve_mismatches(struct checker *checker, const struct stop *stop)
{
	size_t kept = 0;

	urs_vec_for_each(mismatch, &checker->mismatches) {
		bool is_excused = stop && matches_after_jump(mismatch, stop);

		if (stop && !is_excused &&
		    checker->counts.steps - mismatch->step < JUMP_LENGTH) {
			checker->mismatches.items[kept++] = *mismatch;
			continue;
		}
		if (!is_excused)
			count_mismatch(checker, mismatch);
		urs_vec_free(&mismatch->callers.list);
		free(mismatch->report);
	}
	checker->mismatches.count = kept;
}

static void note_mismatch(struct checker *checker, const char *view,
			  const struct stop *stop,
			  const struct urs_backtrace *found)
{
	struct mismatch mismatch = { checker->counts.steps,
				     compare_with_truth(checker, stop, found) };

	if (mismatch.verdict == RIGHT)
		return;
	mismatch.report = describe(view, stop, found);
	for (u32 i = 1; i < found->count; i++)
		*urs_vec_push(&mismatch.callers.list) = found->frames[i].ip;
	*urs_vec_push(&checker->mismatches) = mismatch;
}

static bool has_guess(const struct urs_backtrace *found)
{
	for (u32 i = 0; i < found->count; i++)
		if (found->frames[i].flags & URS_FRAME_GUESSED)
			return true;
	return false;
}

/* As perf_event_open() samples it. */
static void check_without_red_zone(struct checker *checker,
				   const struct stop *stop)
{
	struct urs_user_state state = stop->state;
	struct urs_backtrace found;

	if (state.windows[0].start + RED_ZONE !=
	    state.regs.value[urs_machines[state.regs.machine].sp])
		return;
	state.windows[0].start += RED_ZONE;
	state.windows[0].bytes += RED_ZONE;
	state.windows[0].size -= RED_ZONE;
	urs_unwind(checker->unwinder, stop->space, &state, &found);
	if (compare_with_truth(checker, stop, &found) == INCOMPLETE)
		checker->counts.needs_red_zone++;
	else
		note_mismatch(checker, "without the red zone", stop, &found);
}

/* As the module samples it, in the kernel. */
static void check_in_syscall(struct checker *checker, const struct stop *stop)
{
	struct urs_user_state state = stop->state;
	struct urs_backtrace found;

	state.in_syscall = true;
	if (state.regs.machine == URS_MACHINE_X86_64)
		state.regs.valid &=
			~(BIT_ULL(URS_X86_CX) | BIT_ULL(URS_X86_R11));
	state.regs.valid &= ~BIT_ULL(0);
	urs_unwind(checker->unwinder, stop->space, &state, &found);
	note_mismatch(checker, "in the system call", stop, &found);
}

static void check_stop(const struct stop *stop, void *data)
{
	struct checker *checker = data;
	struct urs_backtrace found;
	bool is_right;

	resolve_mismatches(checker, stop);
	urs_unwind(checker->unwinder, stop->space, &stop->state, &found);
	for (u32 i = 0; !checker->counts.steps && i < found.count; i++)
		*urs_vec_push(&checker->base.list) = found.frames[i].ip;
	checker->counts.steps++;
	checker->counts.guessed += has_guess(&found);
	is_right = compare_with_truth(checker, stop, &found) == RIGHT;
	note_mismatch(checker, "with every register", stop, &found);
	if (is_right)
		check_without_red_zone(checker, stop);
	if (is_right && stop->follows_syscall)
		check_in_syscall(checker, stop);
}

struct step_counts step_check(struct stepper_options options)
{
	struct checker checker = { urs_unwinder_new(URS_ENGINE_CHECK,
						    urs_runtimes) };
	struct urs_check_counts engines;
	size_t size;

	options.visit = check_stop;
	options.data = &checker;
	checker.report =
		urs_need(open_memstream(&checker.counts.report, &size));
	checker.counts.status = stepper_run(&options);
	resolve_mismatches(&checker, NULL);
	fclose(checker.report);
	engines = urs_unwinder_check_counts(checker.unwinder);
	checker.counts.compared = engines.compared;
	checker.counts.different = engines.different;

	urs_unwinder_free(checker.unwinder);
	urs_vec_free(&checker.mismatches);
	urs_vec_free(&checker.base.list);
	return checker.counts;
}

char *stacks_program(const char *build)
{
	urs_autofree char *self = urs_need(realpath("/proc/self/exe", NULL));
	const char *folder = getenv("URS_BUILD");

	return urs_format("%s/programs/stacks/%s",
			  folder ? folder : dirname(dirname(self)), build);
}
