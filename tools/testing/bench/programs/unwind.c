// SPDX-License-Identifier: GPL-2.0
/* unwind PERF.DATA: what a frame costs, as one line of JSON. */
#include <elfutils/libdw.h>
#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "maps/processes.h"
#include "object/content.h"
#include "runtimes/runtimes.h"
#include "unwind/find_row.h"
#include "unwind/unwind.h"

#define MAX_SAMPLES 20000
#define MAX_STACK_BYTES (512 * MIB)
/* Samples between two readings of the clock. Their stacks fit in the L2. */
#define BATCH 16
#define WARM_RUNS 5
#define PEER_RUNS 3

struct sample {
	u32 tid;
	struct urs_space *space;
	struct urs_user_state state;
};

struct samples {
	URS_VEC(struct sample) list;
	u64 stack_bytes;
};

struct run {
	u64 nanoseconds;
	u64 frames;
	u64 complete;
};

struct addresses {
	URS_VEC(struct urs_code_address) list;
};

static u64 now(void)
{
	return urs_clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static void keep(struct samples *samples, const struct urs_processes *processes,
		 const struct urs_record *record)
{
	const struct urs_window *window = record->sample.user.windows;
	struct urs_task_view view;
	struct sample *sample;

	if (record->type != URS_RECORD_SAMPLE || record->sample.no_user ||
	    record->sample.user.nr_windows != 1 || window->nr_holes ||
	    samples->list.count == MAX_SAMPLES ||
	    samples->stack_bytes > MAX_STACK_BYTES)
		return;
	urs_processes_find(processes, record->pid, record->tid, record->time,
			   &view);
	sample = urs_vec_push(&samples->list);
	*sample = (struct sample){ record->tid, urs_space_ref(view.space),
				   record->sample.user };
	sample->state.windows[0].bytes =
		urs_memdup(window->bytes, window->size);
	samples->stack_bytes += window->size;
}

static int load(const char *path, struct samples *samples)
{
	struct urs_processes *processes = urs_processes_new();
	int fd = open(path, O_RDONLY), result;
	struct urs_source *source;
	struct urs_record record;
	struct urs_ids gone = {};
	struct urs_round round;
	char start[16];

	if (fd < 0 || urs_read_all(fd, start, sizeof(start)) != sizeof(start))
		return urs_fail_errno("%s", path);
	result = urs_source_open_file(fd, path, start, sizeof(start), &source);
	if (result)
		return result;
	while ((result = urs_source_next_round(source, &round)) > 0) {
		urs_processes_update(processes, &round, &gone);
		for (u32 partition = 0; partition < round.nr_partitions;
		     partition++)
			while (urs_source_next_record(source, partition,
						      &record) > 0)
				keep(samples, processes, &record);
	}
	urs_vec_free(&gone.list);
	urs_source_free(source);
	if (!result && !samples->list.count)
		return urs_fail(-ENODATA, "%s: no samples with user stacks",
				path);
	return result;
}

static void touch(const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i += URS_CACHE_LINE)
		__asm__ volatile("" : : "r"(((const u8 *)bytes)[i]));
}

/* A sample from the module has just been written by the decoder. */
static void bring_into_cache(const struct sample *sample)
{
	const struct urs_window *window = sample->state.windows;

	touch(sample, sizeof(*sample));
	touch(window->bytes, window->size);
}

static void run_batch(struct urs_unwinder *unwinder, const struct sample *batch,
		      size_t count, struct run *run)
{
	struct urs_backtrace backtrace;

	for (size_t i = 0; i < count; i++) {
		urs_unwind(unwinder, batch[i].space, &batch[i].state,
			   &backtrace);
		run->frames += backtrace.count;
		run->complete += backtrace.end == URS_END_ROOT;
	}
}

static struct run run_cold(struct urs_unwinder *unwinder,
			   const struct samples *samples)
{
	struct run run = {};
	u64 start = now();

	run_batch(unwinder, samples->list.items, samples->list.count, &run);
	run.nanoseconds = now() - start;
	return run;
}

/*
 * Every run takes each sample once, in the recording's order. A batch counts
 * with its best time, which leaves out what else the machine was doing.
 */
static double cost_of_frame(struct urs_unwinder *unwinder,
			    const struct samples *samples, bool cached_stacks,
			    int runs)
{
	size_t batches = (samples->list.count + BATCH - 1) / BATCH;
	urs_autofree u64 *best = urs_alloc(batches, sizeof(*best));
	struct run run = {};

	for (size_t turn = 0; turn < batches * runs; turn++) {
		size_t index = turn % batches, first = index * BATCH;
		size_t count = urs_min(BATCH, samples->list.count - first);
		u64 start, time;

		for (size_t i = 0; cached_stacks && i < count; i++)
			bring_into_cache(&samples->list.items[first + i]);
		start = urs_clock_now();
		run_batch(unwinder, &samples->list.items[first], count, &run);
		time = urs_clock_now() - start;
		best[index] = turn < batches ? time :
					       urs_min(best[index], time);
	}
	for (size_t i = 0; i < batches; i++)
		run.nanoseconds += best[i];
	return (double)run.nanoseconds * runs / (double)run.frames;
}

static void list_addresses(struct urs_unwinder *unwinder,
			   const struct samples *samples,
			   struct addresses *addresses)
{
	struct urs_backtrace backtrace;
	struct urs_map seen = {};

	urs_vec_for_each(sample, &samples->list) {
		urs_unwind(unwinder, sample->space, &sample->state, &backtrace);
		for (u32 i = 0; backtrace.count > 1 && i < backtrace.count;
		     i++) {
			const struct urs_frame *frame = &backtrace.frames[i];
			const struct urs_mapping *mapping =
				&sample->space->mappings[frame->mapping];

			if (!mapping->object || urs_map_get(&seen, frame->ip))
				continue;
			urs_map_set(&seen, frame->ip, 1);
			*urs_vec_push(&addresses->list) =
				(struct urs_code_address){
					urs_arch_of(sample->state.regs.machine),
					mapping, frame->ip,
					frame->flags & URS_FRAME_RETURN
				};
		}
	}
	urs_map_free(&seen);
}

/* The least that a step needs: the CFA, the return address and the frame pointer. */
static void ask_libdw(struct urs_map *handles,
		      const struct urs_code_address *code)
{
	struct urs_object *object = code->mapping->object;
	Dwarf_CFI *cfi = urs_map_get_pointer(handles, urs_object_id(object));
	int fp_column = code->arch->link == URS_NO_REG ? 6 : 29;
	Dwarf_Op space[3], *ops;
	Dwarf_Frame *frame;
	u64 address;
	size_t count;

	if (!cfi) {
		struct urs_elf *elf = urs_object_open(object);

		cfi = elf ? dwarf_getcfi_elf(elf->elf) : NULL;
		urs_map_set_pointer(handles, urs_object_id(object), cfi);
	}
	if (!cfi ||
	    !urs_object_to_address(object,
				   urs_mapping_offset(code->mapping, code->ip),
				   &address) ||
	    dwarf_cfi_addrframe(cfi, address - code->is_return, &frame))
		return;
	dwarf_frame_cfa(frame, &ops, &count);
	dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL),
			     space, &ops, &count);
	dwarf_frame_register(frame, fp_column, space, &ops, &count);
	free(frame);
}

static void measure_rows(struct urs_json *json,
			 const struct addresses *addresses)
{
	double count = (double)addresses->list.count;
	u64 ours = UINT64_MAX, theirs = UINT64_MAX;

	for (int i = 0; i < PEER_RUNS; i++) {
		struct urs_map handles = {};
		struct urs_row row;
		u64 start = now();

		urs_vec_for_each(code, &addresses->list)
			urs_find_row(urs_runtimes, code, &row);
		ours = urs_min(ours, now() - start);
		start = now();
		urs_vec_for_each(code, &addresses->list)
			ask_libdw(&handles, code);
		theirs = urs_min(theirs, now() - start);
		urs_map_free(&handles);
	}
	urs_json_u64(json, "distinct_addresses", addresses->list.count);
	urs_json_double(json, "row_ns", (double)ours / count);
	urs_json_double(json, "libdw_row_ns", (double)theirs / count);
}

static void measure(struct urs_json *json, const struct samples *samples)
{
	struct urs_unwinder *fast =
		urs_unwinder_new(URS_ENGINE_FAST, urs_runtimes);
	struct urs_unwinder *peer =
		urs_unwinder_new(URS_ENGINE_LIBUNWIND, urs_runtimes);
	struct run cold = run_cold(fast, samples);
	double ours = cost_of_frame(fast, samples, true, WARM_RUNS);
	double theirs = cost_of_frame(peer, samples, true, PEER_RUNS);
	struct addresses addresses = {};

	urs_json_u64(json, "samples", samples->list.count);
	urs_json_u64(json, "complete", cold.complete);
	urs_json_u64(json, "frames", cold.frames);
	urs_json_double(json, "cold_ms",
			(double)cold.nanoseconds / NSEC_PER_MSEC);
	urs_json_double(json, "frame_ns", ours);
	urs_json_double(json, "frame_ns_uncached_stack",
			cost_of_frame(fast, samples, false, WARM_RUNS));
	urs_json_double(json, "libunwind_frame_ns", theirs);
	urs_json_double(json, "times_faster", theirs / ours);
	list_addresses(fast, samples, &addresses);
	measure_rows(json, &addresses);
	urs_vec_free(&addresses.list);
	urs_unwinder_free(peer);
	urs_unwinder_free(fast);
}

int main(int argc, char **argv)
{
	static struct samples samples;
	struct urs_json *json;

	if (argc != 2) {
		urs_note("usage: unwind PERF.DATA");
		return URS_EXIT_USAGE;
	}
	if (load(argv[1], &samples)) {
		urs_print_error();
		return URS_EXIT_FAILURE;
	}
	json = urs_json_new(stdout, 0);
	urs_json_open_object(json, NULL);
	urs_json_string(json, "benchmark", "unwind");
	measure(json, &samples);
	urs_json_close_object(json);
	urs_json_end_line(json);
	urs_json_free(json);
	return 0;
}
