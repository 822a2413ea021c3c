// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: recipe_cost PID FREQUENCY
 *
 * Samples a Python process by turns with and without its recipe, and prints the
 * module's counters for each turn as a line of JSON.
 */
#include <err.h>
#include <sys/ioctl.h>

#include "base/error.h"
#include "runtimes/python/prepare.h"
#include "runtimes/runtimes.h"
#include "source/device/recipes.h"
#include "source/source.h"

#define TURNS 10
/* The first samples of a ring have whole stacks and all the names. */
#define WARM_UP_SAMPLES 30
#define SAMPLES 150

/* Returns how many of the samples had a walk that was done. */
static u64 read_samples(struct urs_source *source, u64 count)
{
	u64 samples = 0, walks = 0;

	while (samples < count) {
		struct urs_record record;
		struct urs_round round;

		if (urs_source_next_round(source, &round) <= 0)
			errx(1, "%s", urs_error_text());
		for (u32 i = 0; i < round.nr_partitions; i++) {
			while (urs_source_next_record(source, i, &record) > 0) {
				if (record.type != URS_RECORD_SAMPLE)
					continue;
				samples++;
				walks += record.sample.user.walk.end ==
					 URS_RECIPE_DONE;
			}
		}
	}
	return walks;
}

static struct uregsample_stats stats_of(const struct urs_source *source)
{
	struct uregsample_stats stats = { sizeof(stats) };

	if (ioctl(source->info.recipes->sessions.items[0], UREGSAMPLE_IOC_STATS,
		  &stats))
		err(1, "STATS");
	return stats;
}

static void take_turn(const struct urs_source_config *config)
{
	struct uregsample_stats before, after;
	struct urs_source *source;
	u64 walks;

	if (urs_source_open_live(config, &source))
		errx(1, "%s", urs_error_text());
	read_samples(source, WARM_UP_SAMPLES);
	before = stats_of(source);
	walks = read_samples(source, SAMPLES);
	after = stats_of(source);
	printf("{\"walks\": %llu, \"samples\": %llu, \"bytes\": %llu, \"ns\": %llu}\n",
	       walks, after.delivered - before.delivered,
	       after.ring_bytes - before.ring_bytes,
	       after.busy_ns - before.busy_ns);
	urs_source_free(source);
}

int main(int argc, char **argv)
{
	struct urs_source_config config = { URS_SOURCE_DEVICE };
	u32 pid;

	if (argc != 3)
		errx(2, "usage: recipe_cost PID FREQUENCY");
	pid = strtoul(argv[1], NULL, 10);
	config.pids.list.items = &pid;
	config.pids.list.count = 1;
	config.frequency = strtoul(argv[2], NULL, 10);
	urs_runtimes_configure(&config, NULL);
	for (int turn = 0; turn < TURNS; turn++) {
		config.prepare = turn % 2 ? urs_python_prepare : NULL;
		take_turn(&config);
	}
	return 0;
}
