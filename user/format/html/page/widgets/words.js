// SPDX-License-Identifier: GPL-2.0
/* Numbers and names as text. */

/** @type {[number, string][]} */
const TIME_UNITS = [
	[1e9, "s"],
	[1e6, "ms"],
	[1e3, "\u00b5s"],
	[1, "ns"],
];

/** @type {[number, string][]} */
const SIZE_UNITS = [
	[2 ** 40, "TiB"],
	[2 ** 30, "GiB"],
	[2 ** 20, "MiB"],
	[2 ** 10, "KiB"],
	[1, "B"],
];

const SCALED_UNITS = new Map([
	["ns", TIME_UNITS],
	["bytes", SIZE_UNITS],
]);

export const SEPARATOR = " \u00b7 ";

/**
 * A name without the arguments of its templates, which would push the method out of
 * view: "std::map<...>::find". Brackets that follow no word stay: "<T as Eq>::eq".
 * @param {string} name
 */
export function shortName(name) {
	const tokens = /\boperator(?:<=>|<<=?|>>=?|[<>]=?|->\*?)|->|[<>]/g;
	let short = "";
	let kept = 0;
	let depth = 0;

	for (let token = tokens.exec(name); token; token = tokens.exec(name)) {
		if (token[0] === "<" && depth) {
			depth++;
		} else if (
			token[0] === "<" &&
			/[\w>\])]$|< $/.test(name.slice(0, token.index).slice(-2))
		) {
			short += name.slice(kept, token.index);
			depth = 1;
		} else if (token[0] === ">" && depth && !--depth) {
			short += "<\u2026>";
			kept = token.index + 1;
		}
	}
	return depth ? name : short + name.slice(kept);
}

/** @param {number} count */
export function grouped(count) {
	return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} count
 * @param {string} noun in the plural
 */
export function counted(count, noun) {
	return `${grouped(count)} ${count === 1 ? noun.replace(/s$/, "") : noun}`;
}

/**
 * @param {number} value
 * @param {string} unit "ns", "bytes", or what is counted
 */
export function amount(value, unit) {
	const units = SCALED_UNITS.get(unit);

	if (!units) return counted(value, unit);

	const [size, name] =
		units.find(([least]) => value >= least) || (unit === "ns" ? units[0] : [1, "B"]);

	return `${Number((value / size).toFixed(value < 100 * size ? 2 : 1))} ${name}`;
}

/**
 * For a table, where the name of an event would not fit.
 * @param {number} value
 * @param {string} unit
 */
export function shortAmount(value, unit) {
	return SCALED_UNITS.has(unit) ? amount(value, unit) : grouped(value);
}

/**
 * @param {number} change
 * @param {string} unit
 */
export function signedAmount(change, unit) {
	return change ? `${change > 0 ? "+" : "-"}${shortAmount(Math.abs(change), unit)}` : "0";
}

/**
 * A share that is not nothing never shows as 0.0%.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
	const share = whole ? (100 * part) / whole : 0;

	if (share && share < 0.001) return "<0.001%";
	return `${share && share < 0.1 ? share.toPrecision(1) : share.toFixed(1)}%`;
}

/**
 * A time in seconds, with as many digits as tell times `step` apart.
 * @param {number} time in ns
 * @param {number} step in ns
 */
export function seconds(time, step) {
	return (time / 1e9).toFixed(Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(step)))));
}
