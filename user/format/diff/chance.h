/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_FORMAT_DIFF_CHANCE_H
#define URS_FORMAT_DIFF_CHANCE_H

#include "base/types.h"

/*
 * How large a difference between two sides can be by chance alone. Each run
 * has a size: 1, its length, or its total weight. A side's estimate is the sum
 * of the weights over the sum of the sizes.
 */

/* A weight in one run, or in part of it. */
struct urs_observation {
	double weight;
	double variance; /* that sampling gives it; 0 if it was measured exactly */
};

/* Sums over the runs of one side. Start with all zeroes. */
struct urs_run_sizes {
	u32 count;
	double sum;
	double squares;
	struct urs_observation whole; /* all samples of all runs */
	double largest; /* the total weight of the slowest run */
	u32 nr_left_out; /* runs that were slower still */
};

/* Sums of one quantity over those runs. A run that lacks it need not be added. */
struct urs_series {
	struct urs_observation sum;
	double squares;
	double products; /* of the weight and the run's size */
};

static inline void urs_observation_add(struct urs_observation *sum,
				       struct urs_observation more)
{
	sum->weight += more.weight;
	sum->variance += more.variance;
}

void urs_run_sizes_add(struct urs_run_sizes *sizes,
		       struct urs_observation whole, double size);
void urs_series_add(struct urs_series *series, struct urs_observation observed,
		    double size);

/*
 * The margin that the difference of the two estimates exceeds by chance once in
 * 370 times, which is three standard deviations of a normal distribution.
 */
double urs_chance_margin(const struct urs_series series[2],
			 const struct urs_run_sizes sizes[2]);

#endif
