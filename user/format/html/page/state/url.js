// SPDX-License-Identifier: GPL-2.0
/* All that the user has chosen, and its form in the URL's fragment. */
import { TRANSFORMERS } from "../model/transforms.js";

/** @typedef {import("../model/profile.js").Profile} Profile */
/** @typedef {import("../model/selection.js").TimeRange} TimeRange */
/** @typedef {import("../model/transforms.js").Transform} Transform */

/**
 * @typedef {object} State
 * @property {string} tab
 * @property {number} measure
 * @property {string[]} threads each "p" and a pid, or "t" and a tid; none for all
 * @property {TimeRange | null} range the samples that count
 * @property {TimeRange | null} window what the timeline shows
 * @property {Transform[]} filters
 * @property {boolean} inverted
 * @property {number[]} zoom a path of frames
 * @property {number} func the selected function, or 0
 * @property {number[]} box the path of the selected box, if it was chosen in the graph
 * @property {number[]} line the selected source and line, or nothing
 * @property {string} search
 * @property {string} sort a column of the functions, with "-" for the other order
 * @property {string} threadSort
 * @property {string} timeline
 * @property {string} theme
 */

/**
 * Reading "" gives the default, and so does any text that makes no sense.
 * @template T
 * @typedef {{read(text: string, profile: Profile): T, write(value: T): string}} Field
 */

export const NS_PER_SECOND = 1e9;

/**
 * @param {string} text
 * @param {number} limit
 */
function readIndex(text, limit) {
	return /^\d+$/.test(text) && Number(text) < limit ? Number(text) : 0;
}

/**
 * @param {string} text
 * @param {Profile} profile
 */
function readFunction(text, { functionOf }) {
	return functionOf[readIndex(text, functionOf.length)];
}

/**
 * @param {string[]} choices the first is the default
 * @returns {Field<string>}
 */
function choiceField(...choices) {
	return {
		read: text => (choices.includes(text) ? text : choices[0]),
		write: value => (value === choices[0] ? "" : value),
	};
}

/** @type {Field<string>} */
const TEXT_FIELD = { read: text => text, write: value => value };

/** @type {Field<number[]>} */
const NUMBERS_FIELD = {
	read: text => (/^\d+(,\d+)*$/.test(text) ? text.split(",").map(Number) : []),
	write: numbers => numbers.join(),
};

/** @type {Field<TimeRange | null>} */
const RANGE_FIELD = {
	read(text, { data, hasTimes }) {
		const [from, to] = text
			.split(",")
			.map(part => Math.round(Number(part) * NS_PER_SECOND));
		const range = { from: Math.max(from, 0), to: Math.min(to, data.duration) };

		return range.from < range.to && hasTimes ? range : null;
	},
	write: range => (range ? `${range.from / NS_PER_SECOND},${range.to / NS_PER_SECOND}` : ""),
};

/** @type {{[Key in keyof State]: Field<State[Key]>}} */
const FIELDS = {
	tab: choiceField("flame", "functions", "callers", "source"),
	measure: {
		read: (text, { measures }) => readIndex(text, measures.length),
		write: index => String(index || ""),
	},
	threads: {
		read: text => text.split(",").filter(key => /^[pt]\d+$/.test(key)),
		write: keys => keys.join(),
	},
	range: RANGE_FIELD,
	window: RANGE_FIELD,
	filters: {
		read: (text, profile) =>
			/** @type {Transform[]} */ (
				text
					.split(",")
					.map(item => item.split(":"))
					.map(([kind, func]) => ({
						kind,
						func: readFunction(func, profile),
					}))
					.filter(
						({ kind, func }) =>
							func &&
							Object.keys(TRANSFORMERS).includes(kind)
					)
			),
		write: filters => filters.map(({ kind, func }) => `${kind}:${func}`).join(),
	},
	inverted: { read: text => text === "1", write: value => (value ? "1" : "") },
	zoom: NUMBERS_FIELD,
	func: { read: readFunction, write: func => String(func || "") },
	box: NUMBERS_FIELD,
	line: NUMBERS_FIELD,
	search: TEXT_FIELD,
	sort: TEXT_FIELD,
	threadSort: TEXT_FIELD,
	timeline: choiceField("short", "tall", "off"),
	theme: choiceField("auto", "light", "dark"),
};

/** @type {[keyof State, Field<any>][]} */
const FIELD_LIST = /** @type {any} */ (Object.entries(FIELDS));

/** @param {State} state */
export function writeFragment(state) {
	const pairs = FIELD_LIST.map(([key, field]) => [key, field.write(state[key])]);

	return new URLSearchParams(pairs.filter(([, text]) => text))
		.toString()
		.replace(/%2C/g, ",")
		.replace(/%3A/g, ":");
}

/**
 * @param {string} fragment without the "#"
 * @param {Profile} profile
 * @param {State} [old] gives the values that are the same, so that what was
 *	computed from them stays valid
 * @returns {State}
 */
export function readFragment(fragment, profile, old) {
	const texts = new URLSearchParams(fragment);

	return /** @type {any} */ (
		Object.fromEntries(
			FIELD_LIST.map(([key, field]) => {
				const value = field.read(texts.get(key) || "", profile);

				return [
					key,
					old && field.write(old[key]) === field.write(value)
						? old[key]
						: value,
				];
			})
		)
	);
}
