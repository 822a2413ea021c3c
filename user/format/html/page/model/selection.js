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
 * @param {Selection | null} selection
 */
function addRows(rows, [first, end], parts, { from, to }, byPart, selection) {
	for (let row = first; row < end && rows.start[row] < to; row++) {
		const start = rows.start[row];
		const length = rows.length[row];
		const stack = rows.stack[row];
		const part = parts[stack];
		let weight = rows.weight[row];
		let samples = rows.samples[row];

		if (start < from || start + length > to) {
			const inside = Math.min(start + length, to) - Math.max(start, from);

			if (inside <= 0) continue;
			weight = (weight * inside) / length;
			samples = samples > 1 ? (samples * inside) / length : samples;
		}
		if (part === NO_PART) continue;
		byPart[part] += weight;
		if (selection) {
			selection.weight[stack] += weight;
			selection.samples[stack] += samples;
		}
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
	const times = range || { from: 0, to: profile.data.duration };

	for (const thread of profile.threads) {
		const byPart = new Float64Array(PARTS);

		for (const span of thread.spans)
			addRows(
				profile.rows,
				span,
				parts,
				times,
				byPart,
				threads.has(thread) ? selection : null
			);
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
