// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample/check/self_test.h"

#include <stdio.h>

#include "base/clock.h"
#include "cmd/uregsample/check/known_loop.h"
#include "cmd/uregsample/check/workload.h"
#include "runtimes/runtimes.h"
#include "source/device/source.h"

/* A workload runs for a second, or longer if it has got too few samples. */
#define LEAST_TIME NSEC_PER_SEC
#define MOST_TIME (10 * NSEC_PER_SEC)
#define LEAST_SAMPLES 200
/* The module drops the user side of a sample that lands in a task switch. */
#define MOST_CUT_PERCENT 1

static const struct urs_workload_kind kinds[] = {
	{ "user code", urs_known_loop_computing, 20 },
	{ "system calls", urs_known_loop_calling_the_kernel, 20 },
	{ "deep thread", urs_known_loop_computing, 1000, true },
};

struct tally {
	u64 samples;
	u64 in_kernel;
	u64 verdicts[URS_VERDICT_COUNT];
	u64 lost;
	u64 unwind_ns;
	enum urs_end last_cut;
	struct urs_regs wrong; /* of the last such sample */
};

struct run {
	struct urs_workload workload;
	struct urs_source *source;
	struct urs_processes *processes;
	struct urs_unwind_context context;
	struct tally tally;
};

static void add_record(struct run *run, const struct urs_record *record)
{
	const struct urs_regs *regs = &record->sample.user.regs;
	struct tally *tally = &run->tally;
	struct urs_unwound_sample *sample;
	enum urs_verdict verdict;

	for (int i = 0; record->type == URS_RECORD_LOST && i < URS_LOSS_COUNT;
	     i++)
		tally->lost += record->lost[i];
	if (record->type != URS_RECORD_SAMPLE)
		return;
	sample = urs_unwound_sample_new(&run->context, record);
	verdict = urs_workload_judge(&run->workload, regs, sample);
	tally->samples++;
	tally->in_kernel += !!sample->nr_kernel_frames;
	tally->verdicts[verdict]++;
	if (verdict == URS_VERDICT_CUT)
		tally->last_cut = sample->end;
	if (verdict == URS_VERDICT_WRONG)
		tally->wrong = *regs;
	urs_unwound_sample_free(sample);
}

static int add_round(struct run *run, const struct urs_round *round)
{
	struct urs_ids gone = {};
	struct urs_record record;
	int found = 0;
	u64 start;

	urs_processes_update(run->processes, round, &gone);
	urs_vec_free(&gone.list);
	start = urs_clock_read(CLOCK_THREAD_CPUTIME_ID);
	for (u32 i = 0; i < round->nr_partitions && !found; i++)
		while ((found = urs_source_next_record(run->source, i,
						       &record)) > 0)
			add_record(run, &record);
	run->tally.unwind_ns += urs_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
	return found;
}

static int read_samples(struct run *run)
{
	struct urs_round round;
	int more;

	while ((more = urs_source_next_round(run->source, &round)) > 0) {
		u64 elapsed = round.time - run->source->start_time;
		int error = add_round(run, &round);

		if (error)
			return error;
		if (elapsed >= (run->tally.samples < LEAST_SAMPLES ?
					MOST_TIME :
					LEAST_TIME))
			urs_source_stop(run->source);
	}
	return more;
}

static void print_heading(const struct urs_event_info *event)
{
	printf("\nSelf-test, on %s:\n\n", event->name);
	printf("%-13s%8s%11s%7s%7s%7s%11s%11s\n", "workload", "samples",
	       "in kernel", "wrong", "cut", "lost", "module us", "unwind us");
}

static void print_registers(const struct urs_regs *regs)
{
	const char *const *names = urs_machines[regs->machine].reg_names;

	printf("  a wrong sample had:");
	for (unsigned int reg = 0; reg < URS_REGS_MAX; reg++)
		if (urs_regs_have(regs, reg) && names[reg])
			printf(" %s=%llx", names[reg], regs->value[reg]);
	putchar('\n');
}

/* Returns whether the workload has passed. */
static bool print_row(const struct run *run)
{
	const struct tally *tally = &run->tally;
	u64 wrong = tally->verdicts[URS_VERDICT_WRONG];
	u64 cut = tally->verdicts[URS_VERDICT_CUT];
	double per_sample =
		(double)(urs_max(tally->samples, 1) * NSEC_PER_USEC);

	printf("%-13s%8llu%11llu%7llu%7llu%7llu%11.1f%11.1f\n",
	       run->workload.kind->name, tally->samples, tally->in_kernel,
	       wrong, cut, tally->lost,
	       (double)urs_device_source_busy_ns(run->source) / per_sample,
	       (double)tally->unwind_ns / per_sample);
	if (wrong)
		print_registers(&tally->wrong);
	if (cut)
		printf("  a cut sample ended with: %s\n",
		       urs_end_describe(tally->last_cut)->text);
	if (!tally->samples)
		puts("  the event gave no samples");
	fflush(stdout);
	return tally->samples && !wrong && !tally->lost &&
	       cut * 100 <= tally->samples * MOST_CUT_PERCENT;
}

static int sample_workload(struct run *run, const struct urs_event_list *events)
{
	u32 pid = run->workload.pid;
	struct urs_source_config config = { URS_SOURCE_DEVICE, *events,
					    .pids.list = { &pid, 1 } };
	int error = urs_source_open_live(&config, &run->source);

	if (error)
		return error;
	if (run->workload.kind == kinds)
		print_heading(run->source->info.events);
	run->processes = urs_processes_new();
	run->context = (struct urs_unwind_context){
		&run->source->info, run->processes,
		urs_unwinder_new(URS_ENGINE_FAST, urs_runtimes),
		.runtimes = { urs_process_runtimes }
	};
	error = read_samples(run) ?: print_row(run);
	urs_runtime_unwinder_free(&run->context.runtimes);
	urs_unwinder_free(run->context.unwinder);
	urs_processes_free(run->processes);
	urs_source_free(run->source);
	return error;
}

int urs_self_test(const struct urs_event_list *events)
{
	bool passed = true;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct run run = {};
		int result = urs_workload_start(&kinds[i], &run.workload) ?:
				     sample_workload(&run, events);

		urs_workload_stop(&run.workload);
		if (result < 0)
			return result;
		passed &= result;
	}
	return passed;
}
