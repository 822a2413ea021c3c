// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: write PERF.DATA
 *        write CAPTURE MAPS
 *        write SECONDS {PERF.DATA BINARY FOLDER COPIES}...
 *
 * Prints what the module's rings would have held for the samples of
 * "perf record --call-graph dwarf,65528 --sample-cpu", for a raw capture, or for a
 * simulated server. FOLDER holds copies of BINARY, named 0, 1, and so on.
 */
#include <err.h>

#include "bench/replay/rounds.h"

static void replay_as_recorded(const char *path)
{
	struct round_writer *writer;
	struct recording recording;
	size_t change = 0, sample = 0;
	u32 cpus = 0;

	recording_load(path, &recording);
	urs_vec_for_each(each, &recording.samples)
		cpus = urs_max(cpus, each->cpu + 1);
	writer = round_writer_new(stdout, cpus);
	while (sample < recording.samples.count) {
		u64 end = recording.samples.items[sample].time + ROUND_NS;

		while (change < recording.changes.count &&
		       recording.changes.items[change].change.time <= end)
			round_add_change(writer,
					 &recording.changes.items[change++]);
		while (sample < recording.samples.count &&
		       recording.samples.items[sample].time <= end)
			round_add_sample(writer,
					 &recording.samples.items[sample++]);
		round_write(writer, end);
	}
}

int main(int argc, char **argv)
{
	if (argc == 2)
		replay_as_recorded(argv[1]);
	else if (argc == 3)
		capture_replay(stdout, argv[1], argv[2]);
	else if (argc > 2 && argc % 4 == 2)
		server_simulate(stdout, strtoul(argv[1], NULL, 10), &argv[2],
				argc / 4);
	else
		errx(2, "the source's first comment has the usage");
	if (fflush(stdout))
		err(1, "cannot write");
	return 0;
}
