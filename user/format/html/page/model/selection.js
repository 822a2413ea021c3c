// SPDX-License-Identifier: GPL-2.0
/* Adds up the samples that pass the filters, by stack and by thread. */
import { PARTS } from "./profile.js";
import { NO_NODE } from "./tree.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Thread} Thread */
/** @typedef {{from: number, to: number}} TimeRange in ns; `to` is outside it */

/**
 * @typedef {object} Selection
 * @property {Float64Array} weight by stack
 * @property {Float64Array} samples by stack
 * @property {Map<Thread, number[]>} byThread the weight of each part, also for the
 *	threads that are not chosen
 */

export const NO_PART = -1;

/**
 * The part of the measure that each stack adds to, or NO_PART.
 * @param {Profile} profile
 * @param {import("./profile.js").Measure} measure
 * @param {import("./tree.js").Tree} tree after the transforms
 */
export function partsOfStacks({ stacks: { series }, data }, measure, { leaf }) {
	const partOfSeries = new Int8Array(data.measures.length * PARTS).fill(NO_PART);
	const parts = new Int8Array(series.length);

	for (const part of measure.parts) partOfSeries[measure.index * PARTS + part] = part;
	for (let stack = 0; stack < parts.length; stack++)
		parts[stack] = leaf[stack] === NO_NODE ? NO_PART : partOfSeries[series[stack]];
	return parts;
}

/**
 * A wait counts with as much of it as lies in the range.
 * @param {Profile["rows"]} rows
 * @param {number[]} span
 * @param {Int8Array} parts by stack
 * @param {TimeRange} range
 * @param {Float64Array} byPart
 * @param {{weight: Float64Array, samples: Float64Array}} byStack
 */
function addRows(rows, [first, end], parts, { from, to }, byPart, { weight, samples }) {
	const {
		start: starts,
		length: lengths,
		stack: stacks,
		weight: weights,
		samples: counts,
	} = rows;

	for (let row = first; row < end; row++) {
		const stack = stacks[row];
		const part = parts[stack];

		if (part === NO_PART) continue;

		const start = starts[row];
		const stop = start + lengths[row];
		let share = 1;

		if (start < from || stop >= to) {
			if (start >= to) break;
			if (stop <= from) continue;
			share = (Math.min(stop, to) - Math.max(start, from)) / lengths[row];
		}
		byPart[part] += weights[row] * share;
		weight[stack] += weights[row] * share;
		samples[stack] += counts[row] > 1 ? counts[row] * share : counts[row];
	}
}

/**
 * @param {Profile} profile
 * @param {Int8Array} parts by stack
 * @param {Set<Thread>} threads
 * @param {TimeRange | null} range
 */
export function selectSamples(profile, parts, threads, range) {
	/** @type {Selection} */
	const selection = {
		weight: new Float64Array(parts.length),
		samples: new Float64Array(parts.length),
		byThread: new Map(),
	};
	const unwanted = {
		weight: new Float64Array(parts.length),
		samples: new Float64Array(parts.length),
	};
	const times = range || { from: 0, to: profile.data.duration + 1 };

	for (const thread of profile.threads) {
		const byPart = new Float64Array(PARTS);
		const byStack = threads.has(thread) ? selection : unwanted;

		for (const span of thread.spans)
			addRows(profile.rows, span, parts, times, byPart, byStack);
		selection.byThread.set(thread, Array.from(byPart));
	}
	return selection;
}

/**
 * The weight of the truncated stacks, by the frame that gives their reason.
 * @param {Profile} profile
 * @param {Selection} selection
 */
export function weightsOfCuts({ stacks }, { weight }) {
	/** @type {Map<number, number>} */
	const cuts = new Map();

	stacks.cut.forEach((frame, stack) => {
		if (frame && weight[stack]) cuts.set(frame, (cuts.get(frame) || 0) + weight[stack]);
	});
	return cuts;
}
