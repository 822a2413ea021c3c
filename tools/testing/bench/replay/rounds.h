/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_BENCH_REPLAY_ROUNDS_H
#define URS_BENCH_REPLAY_ROUNDS_H

#include <stdio.h>

#include "base/clock.h"
#include "base/vec.h"
#include "model/record.h"

/*
 * A replay file is a series of rounds, as the live source would have read them.
 * Each is this header, its changes, the end of each ring's bytes as a size_t,
 * and those bytes.
 */
struct round_header {
	u64 time;
	u32 nr_changes;
	u32 nr_rings;
};

struct stored_change {
	struct urs_change change;
	char path[256]; /* of a mapping; "" for anonymous memory */
};

#define ROUND_NS (100 * NSEC_PER_MSEC)

/* A sample that owns its kernel chain and its stack. */
struct stored_sample {
	u64 time;
	u64 period;
	u32 pid;
	u32 tid;
	u32 cpu;
	u32 chain_length;
	u64 *chain;
	struct urs_regs regs;
	u64 stack_start;
	u64 stack_size;
	u8 *stack;
};

/* All of a perf.data file, in time order. */
struct recording {
	URS_VEC(struct stored_change) changes;
	URS_VEC(struct stored_sample) samples;
};

void recording_load(const char *path, struct recording *recording);

struct round_writer;
struct uregsample_header;

struct round_writer *round_writer_new(FILE *file, u32 nr_rings);
void round_add_change(struct round_writer *writer,
		      const struct stored_change *change);
/* Encodes @sample into its CPU's ring, with the module's encoder. */
void round_add_sample(struct round_writer *writer,
		      const struct stored_sample *sample);
/* Adds one that the module has encoded. */
void round_add_record(struct round_writer *writer,
		      const struct uregsample_header *record);
void round_write(struct round_writer *writer, u64 time);

/* @maps is a copy of /proc/PID/maps, for the one process in the capture. */
void capture_replay(FILE *file, const char *path, const char *maps);

/* @words has four for each program: PERF.DATA BINARY FOLDER COPIES. */
void server_simulate(FILE *file, u32 seconds, char **words, u32 count);

#endif
