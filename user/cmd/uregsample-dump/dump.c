// SPDX-License-Identifier: GPL-2.0
#include "cmd/uregsample-dump/dump.h"

#include <errno.h>

#include "base/error.h"
#include "cmd/uregsample-dump/print.h"
#include "runtimes/runtimes.h"

struct partition_head {
	u32 partition;
	struct urs_record record;
};

struct dumper {
	struct urs_source *source;
	struct urs_processes *processes;
	struct urs_unwind_context context;
	struct urs_dump_printer printer;
	u64 samples_left;
	/* The next record of each partition that has one. */
	URS_VEC(struct partition_head) heads;
};

static void print(struct dumper *dumper, const struct urs_record *record)
{
	struct urs_unwound_sample *unwound = NULL;

	if (record->type == URS_RECORD_SAMPLE) {
		unwound = urs_unwound_sample_new(&dumper->context, record);
		dumper->samples_left--;
	}
	if (dumper->printer.json)
		urs_print_json(&dumper->printer, record, unwound);
	else
		urs_print_text(&dumper->printer, record, unwound);
	urs_unwound_sample_free(unwound);
}

static int advance(struct dumper *dumper, struct partition_head *head)
{
	int found = urs_source_next_record(dumper->source, head->partition,
					   &head->record);

	if (found <= 0)
		urs_vec_remove(&dumper->heads, head - dumper->heads.items, 1);
	return found < 0 ? found : 0;
}

static int dump_round(struct dumper *dumper, const struct urs_round *round)
{
	struct urs_ids gone = {};
	int error = 0;

	urs_processes_update(dumper->processes, round, &gone);
	urs_namer_refresh(dumper->printer.namer, &gone);
	urs_vec_free(&gone.list);
	for (u32 partition = 0; partition < round->nr_partitions && !error;
	     partition++) {
		struct partition_head *head = urs_vec_push(&dumper->heads);

		head->partition = partition;
		error = advance(dumper, head);
	}
	while (!error && dumper->heads.count && dumper->samples_left &&
	       !ferror(stdout)) {
		struct partition_head *oldest = dumper->heads.items;

		urs_vec_for_each(head, &dumper->heads)
			if (head->record.time < oldest->record.time)
				oldest = head;
		print(dumper, &oldest->record);
		error = advance(dumper, oldest);
	}
	return error;
}

static int dump_rounds(struct dumper *dumper)
{
	while (dumper->samples_left) {
		struct urs_round round;
		int result = urs_source_next_round(dumper->source, &round);

		if (result <= 0)
			return result;
		result = dump_round(dumper, &round);
		if (result)
			return result;
		if (fflush(stdout) || ferror(stdout))
			return errno == EPIPE ?
				       0 :
				       urs_fail_errno("standard output");
	}
	return 0;
}

int urs_dump(struct urs_source *source, const struct urs_dump_options *options)
{
	const struct urs_source_info *info = &source->info;
	struct urs_processes *processes = urs_processes_new();
	struct dumper dumper = {
		.source = source,
		.processes = processes,
		.context = { info,
			     processes,
			     urs_unwinder_new(options->unwinding.engine,
					      urs_runtimes),
			     { urs_process_runtimes },
			     .feedback.source = source },
		.printer = { info,
			     urs_namer_new(info, options->unwinding.no_inline,
					   0),
			     urs_profile_new(),
			     options->json ? urs_json_new(stdout, 0) : NULL },
		.samples_left = options->limit ?: UINT64_MAX,
	};
	int error = dump_rounds(&dumper);

	if (options->unwinding.engine == URS_ENGINE_CHECK)
		urs_report_check(
			urs_unwinder_check_counts(dumper.context.unwinder));
	urs_vec_free(&dumper.heads);
	urs_json_free(dumper.printer.json);
	urs_profile_free(dumper.printer.names);
	urs_namer_free(dumper.printer.namer);
	urs_runtime_unwinder_free(&dumper.context.runtimes);
	urs_unwinder_free(dumper.context.unwinder);
	urs_processes_free(processes);
	return error;
}
