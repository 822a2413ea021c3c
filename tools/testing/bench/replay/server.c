// SPDX-License-Identifier: GPL-2.0
/*
 * A busy server, made of recorded programs. Each simulated thread repeats the
 * samples of a recorded one, from a random point on. Each process maps one of
 * many copies of its program's main binary, which the reader must load apart.
 */
#include <err.h>

#include "base/map.h"
#include "bench/replay/rounds.h"

#define CPUS 256
#define THREADS 5000
#define THREADS_OF_A_PROCESS 10
#define TICK_NS (NSEC_PER_SEC / 999)
#define TICKS_OF_A_SLICE 4
/* One time slice in so many goes to a thread from another CPU. */
#define SLICES_TO_A_MIGRATION 10
/* So many busy rings reach a watermark long before the reader's timeout. */
#define SERVER_ROUND_NS (20 * NSEC_PER_MSEC)
#define MIN_SAMPLES 20 /* of a recorded thread that is worth repeating */
#define FIRST_ID 100000

struct recorded_thread {
	URS_VEC(const struct stored_sample *) samples;
};

struct program {
	struct recording recording;
	URS_VEC(struct recorded_thread *) threads;
	const char *binary;
	const char *folder;
	u32 copies;
};

struct thread {
	const struct recorded_thread *recorded;
	size_t next;
};

static bool maps_binary(const struct program *program, u32 pid)
{
	urs_vec_for_each(stored, &program->recording.changes)
		if (stored->change.pid == pid &&
		    !strcmp(stored->path, program->binary))
			return true;
	return false;
}

static void load_program(struct program *program, char **words)
{
	struct urs_map by_tid = {};

	*program = (struct program){ .binary = words[1],
				     .folder = words[2],
				     .copies = strtoul(words[3], NULL, 10) };
	recording_load(words[0], &program->recording);
	urs_vec_for_each(sample, &program->recording.samples) {
		struct recorded_thread *thread =
			urs_map_get_pointer(&by_tid, sample->tid);

		if (!thread) {
			thread = urs_new(struct recorded_thread);
			urs_map_set_pointer(&by_tid, sample->tid, thread);
		}
		*urs_vec_push(&thread->samples) = sample;
		if (thread->samples.count == MIN_SAMPLES &&
		    maps_binary(program, sample->pid))
			*urs_vec_push(&program->threads) = thread;
	}
	if (!program->threads.count || !program->copies)
		errx(1, "%s: no thread runs %s", words[0], program->binary);
	urs_map_free(&by_tid);
}

static void start_process(struct round_writer *writer,
			  const struct program *program, u32 recorded_pid,
			  u32 pid, u32 copy)
{
	urs_vec_for_each(recorded, &program->recording.changes) {
		struct stored_change stored = *recorded;
		struct urs_change *change = &stored.change;

		if (change->pid != recorded_pid ||
		    change->type != URS_CHANGE_MAP)
			continue;
		change->pid = pid;
		change->tid = pid;
		change->time = 1;
		if (!strcmp(stored.path, program->binary)) {
			snprintf(stored.path, sizeof(stored.path), "%s/%u",
				 program->folder, copy);
			change->map.file = (struct urs_file_ref){
				.start = change->map.file.start,
				.end = change->map.file.end,
			};
		}
		round_add_change(writer, &stored);
	}
}

static void start_threads(struct round_writer *writer,
			  const struct program *programs, u32 count,
			  struct thread *threads)
{
	for (u32 i = 0; i < THREADS; i++) {
		u32 process = i / THREADS_OF_A_PROCESS, nth = process / count;
		const struct program *program = &programs[process % count];
		const struct recorded_thread *recorded =
			program->threads.items[nth % program->threads.count];

		threads[i] = (struct thread){ recorded, lrand48() };
		if (i % THREADS_OF_A_PROCESS == 0)
			start_process(writer, program,
				      recorded->samples.items[0]->pid,
				      FIRST_ID + i, nth % program->copies);
	}
}

static u32 schedule(u32 cpu)
{
	u32 any = lrand48() % THREADS, own = any / CPUS * CPUS + cpu;

	return lrand48() % SLICES_TO_A_MIGRATION && own < THREADS ? own : any;
}

static void take_sample(struct round_writer *writer, struct thread *threads,
			u32 index, u32 cpu, u64 time)
{
	struct thread *thread = &threads[index];
	const struct recorded_thread *recorded = thread->recorded;
	struct stored_sample sample =
		*recorded->samples
			 .items[thread->next++ % recorded->samples.count];

	sample.time = time;
	sample.cpu = cpu;
	sample.tid = FIRST_ID + index;
	sample.pid = sample.tid - index % THREADS_OF_A_PROCESS;
	round_add_sample(writer, &sample);
}

void server_simulate(FILE *file, u32 seconds, char **words, u32 count)
{
	struct program *programs = urs_alloc(count, sizeof(*programs));
	struct round_writer *writer = round_writer_new(file, CPUS);
	static struct thread threads[THREADS];
	u64 round_end = SERVER_ROUND_NS;
	u32 running[CPUS];

	if (!count)
		errx(2, "the server has no program");
	for (size_t i = 0; i < count; i++)
		load_program(&programs[i], &words[4 * i]);
	start_threads(writer, programs, count, threads);
	for (u64 tick = 0; round_end <= seconds * NSEC_PER_SEC; tick++) {
		u64 time = (tick + 1) * TICK_NS;

		for (u32 cpu = 0; cpu < CPUS; cpu++) {
			if (!tick || (tick + cpu) % TICKS_OF_A_SLICE == 0)
				running[cpu] = schedule(cpu);
			take_sample(writer, threads, running[cpu], cpu,
				    time - lrand48() % TICK_NS / 2);
		}
		if (time >= round_end) {
			round_write(writer, time);
			round_end += SERVER_ROUND_NS;
		}
	}
}
