// SPDX-License-Identifier: GPL-2.0
#include "format/diff/chance.h"

#include <math.h>

#define DEVIATIONS 3.0

void urs_run_sizes_add(struct urs_run_sizes *sizes,
		       struct urs_observation whole, double size)
{
	sizes->count++;
	sizes->sum += size;
	sizes->largest = fmax(sizes->largest, whole.weight);
	sizes->squares += size * size;
	urs_observation_add(&sizes->whole, whole);
}

void urs_series_add(struct urs_series *series, struct urs_observation observed,
		    double size)
{
	urs_observation_add(&series->sum, observed);
	series->squares += observed.weight * observed.weight;
	series->products += observed.weight * size;
}

/* The quantile of Student's t that matches DEVIATIONS, rounded up. */
static double t_quantile(double degrees_of_freedom)
{
	static const double few[] = { 235.8, 19.21, 9.22, 6.62, 5.51,
				      4.91,  4.53,  4.28, 4.10, 3.96 };
	/* The slack keeps an exact 8 from becoming 7 by a rounding error. */
	double whole = fmax(floor(degrees_of_freedom + 1e-6), 1);

	if ((size_t)whole <= ARRAY_SIZE(few))
		return few[(size_t)whole - 1];
	return DEVIATIONS + 7.5 / whole + 21 / (whole * whole);
}

/* What one sample adds to the estimate. */
static double sample_step(const struct urs_series *series,
			  const struct urs_run_sizes *sizes)
{
	const struct urs_observation *seen =
		series->sum.weight > 0 ? &series->sum : &sizes->whole;

	return seen->variance / seen->weight / sizes->sum;
}

/*
 * The fastest runs are more alike than all, and another time the cut would fall
 * elsewhere. This is what that adds to the variance of a trimmed mean, relative
 * to the mean's square.
 */
static double variance_of_trimming(const struct urs_run_sizes *sizes)
{
	double count = sizes->count;
	double gap = sizes->largest / (sizes->whole.weight / count) - 1;

	return gap * gap / count * sizes->nr_left_out /
	       (count + sizes->nr_left_out);
}

/*
 * The variance of the estimate, from how the runs differ. Runs that happen to
 * have the same number of samples still leave the error of rounding to one.
 */
static double variance_of_runs(const struct urs_series *series,
			       const struct urs_run_sizes *sizes)
{
	double estimate = series->sum.weight / sizes->sum;
	double residuals = series->squares - 2 * estimate * series->products +
			   estimate * estimate * sizes->squares;
	double step = sample_step(series, sizes), count = sizes->count;

	return fmax(residuals / (sizes->sum * sizes->sum) * count / (count - 1),
		    count * step * step / 12) +
	       estimate * estimate * variance_of_trimming(sizes);
}

/*
 * A count of samples is about Poisson. If nothing changed, both sides have the
 * same mean; taking the larger estimate for it errs on the safe side.
 */
static double variance_of_sampling(const struct urs_series series[2],
				   const struct urs_run_sizes sizes[2],
				   int side)
{
	return fmax(series[0].sum.weight / sizes[0].sum,
		    series[1].sum.weight / sizes[1].sum) *
	       sample_step(&series[side], &sizes[side]);
}

/* Welch's t-test. */
static double margin_of_runs(const struct urs_series series[2],
			     const struct urs_run_sizes sizes[2])
{
	double variance = 0, divisor = 0;

	for (int side = 0; side < 2; side++) {
		double own = variance_of_runs(&series[side], &sizes[side]);

		variance += own;
		divisor += own * own / (sizes[side].count - 1);
	}
	if (variance <= 0)
		return 0;
	return t_quantile(variance * variance / divisor) * sqrt(variance);
}

/* The single run is taken to vary as much as a run of the other side does. */
static double margin_of_one_run(const struct urs_series series[2],
				const struct urs_run_sizes sizes[2], int single)
{
	u32 count = sizes[!single].count;
	double of_mean = variance_of_runs(&series[!single], &sizes[!single]);
	double sampling = variance_of_sampling(series, sizes, single);

	return fmax(t_quantile(count - 1) * sqrt(of_mean * (count + 1)),
		    DEVIATIONS * sqrt(of_mean + sampling));
}

double urs_chance_margin(const struct urs_series series[2],
			 const struct urs_run_sizes sizes[2])
{
	if (sizes[0].count > 1 && sizes[1].count > 1)
		return margin_of_runs(series, sizes);
	if (sizes[0].count > 1 || sizes[1].count > 1)
		return margin_of_one_run(series, sizes, sizes[0].count > 1);
	return DEVIATIONS * sqrt(variance_of_sampling(series, sizes, 0) +
				 variance_of_sampling(series, sizes, 1));
}
