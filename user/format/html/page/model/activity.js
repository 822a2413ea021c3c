// SPDX-License-Identifier: GPL-2.0
/* Weights over time, for the timeline, and the spikes in them. */
import { PART } from "./profile.js";
import { NO_PART } from "./selection.js";

/** @typedef {import("./selection.js").TimeRange} TimeRange */

/**
 * @typedef {object} ActivityQuery
 * @property {import("./profile.js").Profile} profile
 * @property {Int8Array} parts by stack
 * @property {boolean} isTime
 * @property {TimeRange} range
 * @property {number} buckets
 * @property {Map<object, {rows: number, values: Float64Array}>} known by thread; starts empty
 */

/**
 * @typedef {object} Activity
 * @property {Float64Array[]} parts running, runnable and blocked weight, by bucket
 * @property {number} rows how many went into it
 */

const PARTS_OF_TIME = [PART.MAIN, PART.RUNNABLE, PART.BLOCKED];
const SPIKES_MAX = 5;
/** Anything longer, as a share of the range, is a phase and easy to select by hand. */
const SPIKE_SHARE_MAX = 0.02;
const SPIKE_FINE_BUCKETS = 120;

/**
 * Adds each row's weight evenly to the buckets that it covers.
 * @param {ActivityQuery} query
 * @param {number[]} span
 * @param {Float64Array} values the buckets of each part in turn
 * @returns {number} how many rows that was
 */
function spreadRows(query, [first, end], values) {
	const { profile, parts, isTime, range, buckets } = query;
	const { start: starts, length: lengths, stack: stacks, weight: weights } = profile.rows;
	const { from } = range;
	const scale = buckets / (range.to - from);
	let count = 0;

	for (let row = first; row < end; row++) {
		const part = parts[stacks[row]];

		if (part === NO_PART) continue;

		const weight = weights[row];
		const stop = starts[row] + lengths[row];
		/* A clock's sample stands for the time before it. */
		const start = isTime && lengths[row] === 0 ? stop - weight : starts[row];
		const left = ((start > 0 ? start : 0) - from) * scale;
		const right = (stop - from) * scale;

		if (left >= buckets || right < 0) continue;

		const bucket = left > 0 ? left | 0 : 0;

		count++;
		if (left >= 0 && right <= bucket + 1) values[part * buckets + bucket] += weight;
		else
			for (let at = bucket; at < right && at < buckets; at++)
				values[part * buckets + at] +=
					(weight * (Math.min(right, at + 1) - Math.max(left, at))) /
					(right - left);
	}
	return count;
}

/**
 * Adds one thread. The query keeps the sums of threads with more rows than buckets, which both
 * the overview and their tracks need.
 * @param {ActivityQuery} query
 * @param {import("./profile.js").Thread} thread
 * @param {Float64Array} values
 * @returns {number} how many rows that was
 */
function addThread(query, thread, values) {
	const spread = (/** @type {Float64Array} */ into) =>
		thread.spans.reduce((rows, span) => rows + spreadRows(query, span, into), 0);
	let known = query.known.get(thread);

	if (thread.spans.every(([first, end]) => end - first < values.length))
		return spread(values);
	if (!known) {
		const own = new Float64Array(values.length);

		query.known.set(thread, (known = { rows: spread(own), values: own }));
	}
	for (let at = 0; at < values.length; at++) values[at] += known.values[at];
	return known.rows;
}

/**
 * @param {ActivityQuery} query
 * @param {Iterable<import("./profile.js").Thread>} threads
 * @param {boolean} withBlocked
 * @returns {Activity}
 */
export function sumActivity(query, threads, withBlocked) {
	const { buckets } = query;
	const values = new Float64Array(PARTS_OF_TIME.length * buckets);
	const parts = PARTS_OF_TIME.map(part =>
		values.subarray(part * buckets, (part + 1) * buckets)
	);
	let rows = 0;

	for (const thread of threads) rows += addThread(query, thread, values);
	if (!withBlocked) parts[PART.BLOCKED].fill(0);
	return { parts, rows };
}

/**
 * The same query for only some of the stacks.
 * @param {ActivityQuery} query
 * @param {Uint8Array} isKept by stack
 * @returns {ActivityQuery}
 */
export function onlyStacks(query, isKept) {
	const parts = query.parts.slice();

	for (let stack = 0; stack < parts.length; stack++)
		if (!isKept[stack]) parts[stack] = NO_PART;
	return { ...query, parts, known: new Map() };
}

/**
 * The sum of the parts, by bucket.
 * @param {Activity} activity
 */
export function heights({ parts }) {
	return parts[0].map((value, at) => value + parts[1][at] + parts[2][at]);
}

/** @param {Float64Array} values */
function median(values) {
	return values.slice().sort()[values.length >> 1];
}

/**
 * In buckets. `level` lies halfway between the usual height and the spike's.
 * @typedef {{first: number, end: number, level: number, excess: number}} Spike
 */

/**
 * The few short runs of buckets that stand far above their surroundings.
 * @param {Activity} activity
 * @returns {Spike[]}
 */
export function findSpikes(activity) {
	const values = heights(activity);
	const longest = Math.ceil(SPIKE_SHARE_MAX * values.length);
	const usual = values.map((_, at) =>
		median(values.subarray(Math.max(0, at - 2 * longest), at + 2 * longest + 1))
	);
	const excesses = values.map((value, at) => value - usual[at]);
	const sample = values.reduce((sum, value) => sum + value, 0) / activity.rows;
	const least = Math.max(
		8 * median(excesses.map(Math.abs)),
		5 * sample,
		Math.max(...values) / 6
	);
	const runs = [];

	for (let first = 0, end = 0; first < values.length; first = ++end) {
		let excess = 0;

		for (; excesses[end] > least; end++) excess += excesses[end];
		if (excess && end - first <= longest)
			runs.push({
				first,
				end,
				excess,
				level: usual[first] + excess / (end - first) / 2,
			});
	}
	runs.sort((a, b) => b.excess - a.excess);

	/* Among many runs of one size, none is a spike. */
	const common = runs.length > SPIKES_MAX ? runs[SPIKES_MAX].excess : 0;

	return runs.filter(run => run.excess > 3 * common).sort((a, b) => a.first - b.first);
}

/**
 * Where a spike starts and ends, more exactly than its buckets say: the stretch
 * around them that lies most above the spike's level.
 * @param {ActivityQuery} query
 * @param {(query: ActivityQuery) => Activity} sum
 * @param {Spike} spike
 * @returns {TimeRange}
 */
export function rangeOfSpike(query, sum, spike) {
	const bucket = (query.range.to - query.range.from) / query.buckets;
	const from = query.range.from + Math.max(0, spike.first - 1) * bucket;
	const to = query.range.from + Math.min(query.buckets, spike.end + 1) * bucket;
	const step = (to - from) / SPIKE_FINE_BUCKETS;
	const values = heights(
		sum({
			...query,
			range: { from, to },
			buckets: SPIKE_FINE_BUCKETS,
			known: new Map(),
		})
	);
	let best = { first: 0, end: values.length, excess: 0 };
	let first = 0;
	let excess = 0;

	values.forEach((value, at) => {
		excess += value - (spike.level * step) / bucket;
		if (excess > best.excess) best = { first, end: at + 1, excess };
		if (excess < 0) [first, excess] = [at + 1, 0];
	});
	return { from: from + best.first * step, to: from + best.end * step };
}
